package main

import (
	"reflect"
	"strings"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestNativeSamplesAreKeptAndToppedUp(t *testing.T) {
	u := newUser(t)
	oldest, newest := llvmtest.Releases(t)
	flags := []string{"--corpus=ir", "--passes=dse", "--stat=max-rss"}
	run := append([]string{"run", "--from", oldest.Name, "--to", newest.Name}, flags...)
	_, warnings := u.comparison(append(run, "--samples=2")...)
	contains(t, warnings, "fewer than 4 samples")

	c, _ := u.comparison(run...)
	p := c.Pipelines[0]
	if c.Metric != "max-rss" || *p.GeomeanTo < 10<<20 || *p.GeomeanTo > 1<<30 || p.GeomeanTest.Samples != 6 || len(p.Native) != 3 || *p.Native[0].From <= 0 {
		t.Errorf("got %+v", p)
	}
	again, progress := u.comparison(run...)
	if !reflect.DeepEqual(again, c) || strings.Contains(progress, "Measuring") {
		t.Errorf("a repeated run sampled again: %s", progress)
	}
	if reversed, _ := u.comparison(append([]string{"compare", newest.Name, oldest.Name}, flags...)...); *reversed.Pipelines[0].GeomeanFrom != *p.GeomeanTo {
		t.Errorf("reversed: %+v", reversed.Pipelines[0])
	}

	report, _ := u.expect(0, u.onNewest("--passes=dse", "--samples=4", "--html=page.html", "--verbose")...)
	contains(t, report, "Instructions", "Native runs, geomean", "task-clock", "n=4")
	contains(t, u.read("page.html"), "Native runs", "MiB")
	_, message := u.expect(2, "compare", oldest.Name, oldest.Name, "--corpus=ir", "--passes=dse", "--stat=wall-time")
	contains(t, message, "have not been timed")
}

func TestStatsThatWouldNotBeMeasuredAreRefusedFirst(t *testing.T) {
	u := newUser(t)
	for stat, want := range map[string]string{"cycles": "--counter perf", "size-text": "writes bitcode", "speed": "choose from instructions"} {
		_, message := u.expect(2, u.onNewest("--stat", stat)...)
		contains(t, message, want)
	}
}
