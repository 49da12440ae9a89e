package cluster

import (
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tracker/bench"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestAnOutcomeKeepsZeroApartFromAbsent(t *testing.T) {
	sent := bench.Outcome{
		Measurement: measure.Measurement{Status: measure.OK, SizeBSS: new(int64(0)), Transient: true, Statistics: map[string]int64{}},
		Functions:   []measure.Function{{Symbol: measure.Symbol{Name: "f\xff", Code: 1<<64 - 1}, Calls: 2}},
		Passes:      []measure.PassCost{{Name: "DSEPass", Requested: 1}},
		Heap:        &measure.HeapProfile{Held: &measure.CallTree{Nodes: []measure.CallNode{{Self: 1}}}, Running: []measure.Symbol{{Name: "f"}}},
		OutputCheck: &measure.OutputCheck{Diff: &measure.Diff{}},
	}
	encoded, err := encodeOutcome(sent)
	llvmtest.Must(t, err)
	if got, err := decodeOutcome(encoded); err != nil || !reflect.DeepEqual(got, sent) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEachTaskIsInOneJobAndALinkWithItsFiles(t *testing.T) {
	input := rapid.Custom(func(t *rapid.T) bench.Task {
		return bench.Task{Input: measure.Input{
			Benchmark: fmt.Sprint(rapid.IntRange(0, 20).Draw(t, "benchmark")),
			Size:      rapid.Int64Range(0, 1<<20).Draw(t, "size"),
			IsLink:    rapid.IntRange(0, 100).Draw(t, "link") == 50,
		}}
	})
	rapid.Check(t, func(t *rapid.T) {
		tasks := rapid.SliceOfN(input, 1, 500).Draw(t, "tasks")
		jobs, jobOf := divide(tasks), map[int]int{}
		for j, items := range jobs {
			for _, item := range items {
				jobOf[item] = j
			}
		}
		if len(jobOf) != len(tasks) || len(slices.Concat(jobs...)) != len(tasks) {
			t.Fatalf("%d tasks became %v", len(tasks), jobs)
		}
		for link := range tasks {
			for file := range tasks {
				if tasks[link].Input.IsLink && (tasks[link].Input.Benchmark == tasks[file].Input.Benchmark) != (jobOf[link] == jobOf[file]) {
					t.Fatalf("the link %d and the file %d are in %v", link, file, jobs)
				}
			}
		}
	})
}

func TestJobsShrinkTowardsTheEnd(t *testing.T) {
	jobs := divide(slices.Repeat([]bench.Task{{Input: measure.Input{Size: 1000}}}, 10_000))
	if len(jobs[0]) != maxJobTasks || len(jobs[len(jobs)-200]) != 1 {
		t.Errorf("the first of %d jobs has %d tasks, and the last %d", len(jobs), len(jobs[0]), len(jobs[len(jobs)-1]))
	}
}

func TestOnlyLoopbackMayGoWithoutTLS(t *testing.T) {
	for text, want := range map[string]bool{
		"localhost": true, "nats://127.0.0.1:1": true, "[::1]:1": true,
		"tls://localhost": false, "nats://192.0.2.1": false, "localhost.example": false, "0.0.0.0:1": false,
	} {
		if u, err := parseURL(text); err != nil || mayBePlain(u) != want {
			t.Errorf("%s gave %v, %v", text, u, err)
		}
	}
}

func TestNoFormatShowsAToken(t *testing.T) {
	access := Access{Token: Token{new("hidden")}}
	if shown := fmt.Sprintf("%v %+v %#v", access, &access, access.Token); strings.Contains(shown, "hidden") {
		t.Error(shown)
	}
}

func FuzzParseURL(f *testing.F) {
	for _, seed := range []string{"host:1", "nats://secret@host", "tls://host/?secret", "a,b", "ws://host"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		u, err := parseURL(text)
		if err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("the error repeats the URL: %v", err)
		}
		if err == nil && strings.TrimSuffix(u.String(), "/") != (&url.URL{Scheme: u.Scheme, Host: u.Host}).String() {
			t.Errorf("%q passed with more than a host", text)
		}
	})
}
