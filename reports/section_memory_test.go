package reports

import (
	"fmt"
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/measure"
)

func TestTheHeadlineSaysWhichMetricRose(t *testing.T) {
	for count, headline := range map[int64]string{
		100e9: "Regression: O3 takes 50.00% more peak memory.\nGate",
		101e9: "Regression: O3 takes 1.00% more instructions.\nMemory: O3 takes 50.00% more peak memory.\n",
		99e9:  "Mixed: O3 takes 50.00% more peak memory, but O3 takes 1.00% fewer instructions overall.\nGate",
	} {
		e := newExperiment("")
		from, to := e.succeeded(100e9, 80), e.succeeded(count, 80)
		from.PeakMemory, to.PeakMemory = new(int64(100<<20)), new(int64(150<<20))
		e.add("lua", "vm.c", from, to)
		c := e.compare(t, "O3")
		c.DecideGate(e.rules, compare.Addendum{})
		holds(t, unwrapped(rendered(t, Text, c)), headline, `stat = "peak-memory"`, "100.0MiB → 150.0MiB")
		holds(t, rendered(t, CSV, c), "O3,memory-file,lua,vm.c,peak-memory,104857600,157286400,50.000000")
	}
}

func TestNativeRunsAreInTheHeadlineAndSayWhenTheyAreTooFew(t *testing.T) {
	e := newExperiment("")
	rounds := map[string][]measure.Round{}
	for file := range 32 {
		hash := e.add("lua", fmt.Sprint(file), e.succeeded(1e9, 80), e.succeeded(1e9, 80))
		for round := range int64(6) {
			rounds[hash] = append(rounds[hash], measure.Round{
				{WallTime: 100 + round, TaskClock: 100 + round, MaxRSS: 1000 + round},
				{WallTime: 105 - round, TaskClock: 105 - round, MaxRSS: 2000 + round},
			})
		}
	}
	e.rounds = rounds
	holds(t, rendered(t, Text, e.compare(t, "O3")), "\nNative runs: O3 takes 99.75% more max-rss (p=0.002 n=6).\n")
	e.metric, _ = measure.MetricNamed("max-rss")
	c := e.compare(t, "O3")
	for _, report := range []string{unwrapped(rendered(t, Text, c)), verbose(t, c)} {
		holds(t, report, "no change in one of 32 files can be told from noise; that takes --samples 7")
		if strings.Contains(report, "No file changed") {
			t.Error(report)
		}
	}
}
