package web

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"tracker/measure"
	"tracker/pipeline/toolchain"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
)

// The eventful history is short, and something happens at nearly every commit. Each is named by its tag.
var (
	eventfulMain = []string{
		"first", "plain",
		"new-pass",    // NewPass first runs, and OldPass last ran before it
		"crash",       // the largest file of json crashes
		"timeout",     // so does the only file of regex time out
		"fixed",       // neither fails
		"broken",      // it does not build
		"slow",        // numeric and SlowPass take longer
		"loses",       // a file of numeric loses definitions
		"regains",     // it has them again
		"half-break",  // O3 has new build settings, under which the commit before was measured too
		"break",       // both pipelines have new build settings
		"after-break", // nothing happens
		"last",        // a file of numeric crashes under O3
	}
	eventfulTopic = []string{"topic-1", "topic-2"} // a branch from fixed
	// These follow the topic, and are on no branch.
	eventfulSide = []string{
		"side-crash",        // the largest file of json crashes
		"side-fixed-slowly", // it runs again, and takes longer
		"side-loses",        // the file of regex loses definitions, and half its cost
		"side-hoards",       // it takes twice the memory
	}

	eventfulInputs = []measure.Input{
		{Benchmark: "json", Name: "parse.c"}, {Benchmark: "json", Name: "write.c"},
		{Benchmark: "numeric", Name: "linear.c"}, {Benchmark: "numeric", Name: "<b>sparse.c"},
		{Benchmark: "regex", Name: "search.c"},
	}
)

const (
	buildError = "lib/Scalar/DSE.cpp:2135:3: error: 'Missing' was not declared in this scope"
	assertion  = "opt: DSE.cpp:12: Assertion `Blocks < 40' failed."
)

// An eventfulCommit is a tag with its position on main. That of a commit of the topic is where it branched off.
type eventfulCommit struct {
	tag      string
	position int
	id       int64
}

func eventfulHash(tag string) string { return measure.Hash(tag)[:40] }

func (c eventfulCommit) since(tag string) bool { return c.position >= slices.Index(eventfulMain, tag) }

func (c eventfulCommit) measurement(pipeline string, file int) measure.Measurement {
	m := measure.Measurement{Status: measure.Crash, Message: assertion + "\nkilled by SIGABRT", Method: measure.WithPeakMemory}
	switch {
	case file == 0 && (c.tag == "crash" || c.tag == "timeout" || c.tag == "side-crash"), file == 3 && c.tag == "last" && pipeline == "O3":
		return m
	case file == 4 && c.tag == "timeout":
		m.Status, m.Message = measure.Timeout, "stopped after 60s"
		return m
	}
	size := int64(7 - file)
	instructions, definitions := size*300_000_000+c.id*(7919+int64(file)*1013), int64(10)
	if pipeline == "O3" {
		instructions *= 2
	}
	side, peak := slices.Index(eventfulSide, c.tag), size<<24+c.id*4096
	if file == 2 && c.since("slow") || c.tag == "topic-2" || side >= 0 {
		instructions += instructions / 25
	}
	if file == 2 && c.tag == "loses" {
		instructions, definitions = instructions-1_000_000, 9
	}
	if file == 0 && side >= 1 {
		instructions += instructions * 31 / 100
	}
	if file == 4 && side >= 2 {
		instructions, definitions = instructions/2, 9
	}
	if file == 4 && side >= 3 {
		peak *= 2
	}
	return measure.Measurement{
		Status: measure.OK, Method: measure.WithPeakMemory, Instructions: &instructions, Definitions: &definitions,
		PeakMemory: &peak, OutputSize: new(size*5003 + definitions*101 + c.id),
	}
}

func (c eventfulCommit) passes() map[string]int64 {
	sums := map[string]int64{"SlowPass": 2e9 + c.id*1000}
	for i := range 14 {
		sums[fmt.Sprint("SteadyPass", i)] = 5e8 + c.id*7919%5000
	}
	if c.since("slow") {
		sums["SlowPass"] += 12e7
	}
	if c.since("new-pass") {
		sums["NewPass"] = 2e7
	} else {
		sums["OldPass"] = 2e7
	}
	return sums
}

// recipes name the series in which the commit was measured.
func (c eventfulCommit) recipes(pipeline string) []string {
	switch {
	case c.since("break"):
		return []string{"third"}
	case pipeline == "O3" && c.tag == "regains":
		return []string{"first", "second"}
	case pipeline == "O3" && c.tag == "half-break":
		return []string{"second"}
	}
	return []string{"first"}
}

// save records the commit under a pipeline. Only O3 is traced.
func (c eventfulCommit) save(t *testing.T, data *store.Store, pipeline string) {
	if c.tag == "broken" {
		log := strings.Repeat("g++ -O2 -c lib/Scalar/Other.cpp\n", 40) + buildError + strings.Repeat("\nmake: waiting for jobs", 19)
		llvmtest.Must(t, data.SaveFailedCommit(measure.FailedCommit{Commit: c.id, Pipeline: pipeline, Reason: "the build failed", Log: log}))
		return
	}
	set := measure.ResultSet{
		Key:    measure.Key{Toolchain: measure.Hash(c.tag), Invocation: "opt -" + pipeline, Counter: "translate/test"},
		Inputs: slices.Clone(eventfulInputs), ByInput: map[string]measure.Measurement{},
	}
	for file := range set.Inputs {
		in, m := &set.Inputs[file], c.measurement(pipeline, file)
		in.Hash = measure.Hash(in.Name)
		m.Input = in.Hash
		set.ByInput[in.Hash] = m
		llvmtest.Must(t, data.SaveMeasurement(set.Key, in.Benchmark, in.Name, m))
	}
	sums := map[string]measure.Sums{}
	for _, name := range eventfulMetrics {
		sums[name] = must(measure.MetricNamed(name)).Sums(set.Inputs, set.ByInput)
	}
	point, _ := set.Point()
	listing := store.Listing{Corpus: "eventful", Content: must(json.Marshal(struct{ Inputs []measure.Input }{set.Inputs}))}
	definition := fmt.Appendf(nil, `{"Pipeline": {"Name": %q, "Tool": %q}, "Counter": "translate", "Explains": true}`, pipeline, toolchain.Opt)
	for _, recipe := range c.recipes(pipeline) {
		series := measure.SeriesKey{Pipeline: pipeline, Counter: set.Key.Counter, Invocation: set.Key.Invocation, Recipe: recipe, Listing: "all"}
		key := measure.PointKey{SeriesID: must(data.SaveSeries(series, listing, definition)), Commit: c.id}
		llvmtest.Must(t, data.SavePoint(key, set.Key, point.Failed, []byte(`{"Fingerprint": "`+set.Key.Toolchain+`"}`), sums))
		if pipeline == "O3" {
			llvmtest.Must(t, data.SavePassSums(key, measure.PassesAndAnalyses, c.passes()))
		}
	}
}

// One of each way in which files add up.
var eventfulMetrics = []string{"instructions", "peak-memory", "size-file"}

func eventfulFolder(t *testing.T) string {
	dir := t.TempDir()
	data := must(store.Open(dir))
	defer data.Close()
	parent := ""
	for i, tag := range slices.Concat(eventfulMain, eventfulTopic, eventfulSide) {
		c := eventfulCommit{tag, i, int64(i + 1)}
		if i >= len(eventfulMain) {
			c.position = slices.Index(eventfulMain, "fixed")
		}
		if tag == eventfulTopic[0] {
			parent = "fixed"
		}
		llvmtest.Must(t, data.SaveCommits([]measure.Commit{{
			Hash: eventfulHash(tag), Parent: eventfulHash(parent), Date: 1700000000 + 86400*c.id, Tag: tag,
			Subject: "[Area] The commit " + tag + ", with a subject of the usual length",
		}}))
		c.save(t, data, "O0")
		c.save(t, data, "O3")
		parent = tag
	}
	llvmtest.Must(t, data.SaveBranches([]store.Branch{{Name: "main", Tip: eventfulHash("last")}, {Name: "topic", Tip: eventfulHash("topic-2")}}))
	return dir
}
