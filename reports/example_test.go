package reports

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain/llvmtest"
)

// Outside the tests, only the table of formats names these.
const (
	CSV      Format = "csv"
	Benchfmt Format = "benchfmt"
	Lit      Format = "lit"
)

// An experiment is made-up measurements of two commits, with words wherever a user's can be.
type experiment struct {
	words       string
	inputs      []measure.Input
	measured    [2]map[string]measure.Measurement
	diagnostics measure.Diagnostics
	rules       compare.Rules
	rounds      map[string][]measure.Round
	metric      measure.Metric
}

func newExperiment(words string) *experiment {
	return &experiment{
		metric: measure.Instructions,
		words:  words, measured: [2]map[string]measure.Measurement{{}, {}},
		diagnostics: measure.Diagnostics{Profiles: map[string][2]measure.Profile{}, Passes: map[string][2][]measure.PassCost{}, OutputChecks: map[string]*measure.OutputCheck{}},
	}
}

// succeeded is a run whose output has so many IR instructions.
func (e *experiment) succeeded(count, ir int64) measure.Measurement {
	return measure.Measurement{
		Status: measure.OK, Instructions: &count, IRBefore: new(int64(90)), IRAfter: &ir, OutputSize: new(ir * 800), OutputHash: new(fmt.Sprint(ir)),
		PeakMemory: new(20<<20 + ir<<12), Allocations: new(count / 2000),
		Statistics: map[string]int64{"dse." + e.words: 80 - ir, "gvn.NumGVNLoad": 4}, Opcodes: map[string]int64{"store": ir - 1, "ret": 1},
	}
}

// add returns the file's hash.
func (e *experiment) add(benchmark, name string, from, to measure.Measurement) string {
	hash := fmt.Sprint(len(e.inputs))
	e.inputs = append(e.inputs, measure.Input{Benchmark: benchmark, Name: name, Hash: hash})
	e.measured[0][hash], e.measured[1][hash] = from, to
	return hash
}

func (e *experiment) checkOutput(hash string, diff measure.Diff) {
	e.diagnostics.OutputChecks[hash] = &measure.OutputCheck{
		OutputHashes: [2]string{*e.measured[0][hash].OutputHash, *e.measured[1][hash].OutputHash}, Diff: &diff,
		Remarks: [2]map[string]int64{{"licm " + e.words: 2}, {"inline": 3}},
	}
}

// compare has a commit that does not build between the two.
func (e *experiment) compare(t testing.TB, pipelines ...string) *compare.Comparison {
	results := &measure.Results{Each: true, Corpus: e.words, Metric: e.metric}
	var ends [2]*measure.Side
	for i, name := range []string{"old", "new"} {
		ends[i] = &measure.Side{Name: name + e.words, Commit: strings.Repeat(fmt.Sprint("a", i), 20), Subject: e.words}
		for _, pipeline := range pipelines {
			ends[i].Sets = append(ends[i].Sets, &measure.ResultSet{
				Pipeline: measure.Pipeline{Name: pipeline}, Corpus: measure.Corpus{Limits: measure.DefaultLimits},
				Toolchain: measure.Toolchain{Fingerprint: name, Version: "LLVM version 19.1.7", HasStatistics: true},
				Counter:   "translate", Inputs: e.inputs, ByInput: e.measured[i],
			})
		}
	}
	broken := &measure.Side{Name: "broken", Subject: e.words, Problem: errors.New("no build"), BuildLog: "/logs/" + e.words}
	results.Sides = []*measure.Side{ends[0], broken, ends[1]}
	for _, name := range pipelines {
		pair := &measure.Pair{From: ends[0].Set(name), To: ends[1].Set(name), Diagnostics: e.diagnostics, Rounds: e.rounds}
		results.Pairs = append(results.Pairs, pair)
	}
	c, err := compare.New(results, e.rules)
	llvmtest.Must(t, err)
	c.Command = "tracker run --from old --to " + e.words
	return c
}

func function(name string, code, instructions, calls int64) measure.FunctionCost {
	var f measure.FunctionCost
	f.Symbol, f.Instructions, f.Calls, f.Files = measure.Symbol{Name: name, Code: uint64(code)}, uint64(instructions), uint64(calls), 1
	return f
}

// slowdown is a regression of the geomean, with a cause and a changed output.
func slowdown(words string) *experiment {
	e := newExperiment(words)
	big := e.add("lua", words, e.succeeded(60_000e6, 80), e.succeeded(60_600e6, 70))
	e.add("zlib-19", "inflate.c", e.succeeded(900e6, 80), e.succeeded(900.1e6, 80))
	e.checkOutput(big, measure.Diff{Functions: []string{words}, Text: "@@ -1,2 +1 @@\n-  store " + words + "\n   ret void\n"})
	costs := func(dse int64) []measure.PassCost {
		return []measure.PassCost{{Name: "DSEPass" + words, Instructions: dse}, {Name: "AAManager", Analysis: true, Instructions: 50e6}}
	}
	e.diagnostics.Passes[big] = [2][]measure.PassCost{costs(2000e6), costs(2600e6)}
	run := "llvm::DSEPass::run<" + words + ">"
	e.diagnostics.Profiles["lua"] = [2]measure.Profile{
		{function(run, 1, 1000e6, 10), function("malloc", 3, 59_000e6, 1000)},
		{function(run, 2, 1500e6, 10), function("malloc", 3, 59_100e6, 1010)},
	}
	e.diagnostics.Profiles["zlib-19"] = [2]measure.Profile{{function("free", 4, 900e6, 5)}, {function("free", 4, 900.1e6, 5)}}
	e.diagnostics.ChangedFunctions = &[]measure.Symbol{{Name: run, Code: 2}, {Name: "cold" + words, Code: 5}}
	return e
}

// example has something for every part of a report.
func example(t testing.TB, words string) *compare.Comparison {
	e := slowdown(words)
	e.add(words, "b.c", e.succeeded(31e6, 5), measure.Measurement{Status: measure.Crash, Message: "LLVM ERROR: " + words + "\nkilled by SIGABRT"})
	e.rules.Accept = []compare.Acceptance{{Reason: "It finds " + words, UpTo: new(2.0), Benchmark: "lua"}, {Reason: words, UpTo: new(float64(0.001))}}
	c := e.compare(t, "O3")
	c.DecideGate(compare.Rules{}, compare.Addendum{})
	return c
}

// large is the size of CTMark, with every output changed and every list at its longest.
func large(t testing.TB, pipelines ...string) *compare.Comparison {
	e := newExperiment("words")
	diff := strings.Repeat("-  %1 = load <4 x i32>, ptr %\"a\"\n+  %2 = load <4 x i32>, ptr %\"b\"\n", pipeline.DiffLimit/66)
	var profile [2]measure.Profile
	for i := range int64(632) {
		from, to := e.succeeded(100e6+i*i*1e4, 80), e.succeeded(100e6+i*i*1e4+(i%9-3)*2e6, 70)
		from.Statistics[fmt.Sprint("instcombine.NumCombined", i)] = i
		hash := e.add(fmt.Sprint("benchmark", i/64), fmt.Sprintf("CPP_7zip_Archive_Common_File%d.cpp", i), from, to)
		e.checkOutput(hash, measure.Diff{Functions: []string{"_ZN4llvm3fooEv"}, Text: diff, Truncated: true})
		pass := fmt.Sprint("SomeLongNamedPass", i%200)
		e.diagnostics.Passes[hash] = [2][]measure.PassCost{{{Name: pass, Instructions: 5e7}}, {{Name: pass, Instructions: 9e7}}}
		for j := range 3 {
			name := fmt.Sprintf("llvm::DenseMap<%s>::grow%d_%d", strings.Repeat("llvm::SmallVector<llvm::Value*, 4u>, ", 10), i, j)
			profile[0], profile[1] = append(profile[0], function(name, 1, 1e8, 9)), append(profile[1], function(name, 2, 2e8, 9))
		}
	}
	e.diagnostics.Profiles["benchmark0"] = profile
	return e.compare(t, pipelines...)
}

func rendered(t testing.TB, format Format, c *compare.Comparison) string {
	var out strings.Builder
	llvmtest.Must(t, format.Write(&out, c))
	return out.String()
}

func verbose(t testing.TB, c *compare.Comparison) string {
	var out strings.Builder
	llvmtest.Must(t, Style{Text, true}.Write(&out, c))
	return out.String()
}

func renderedPage(t testing.TB, n Navigation, c *compare.Comparison) string {
	var out strings.Builder
	llvmtest.Must(t, n.WriteHTML(&out, c))
	return out.String()
}

func holds(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%.6000s", want, text)
		}
	}
}
