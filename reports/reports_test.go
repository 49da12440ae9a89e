package reports

import (
	"flag"
	"os"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"tracker/analysis/compare"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

func TestFormatsMatchTheirGoldenFiles(t *testing.T) {
	c := example(t, "Words")
	for extension, got := range map[string]string{
		"txt": rendered(t, Text, c), "verbose.txt": verbose(t, c), "md": rendered(t, Markdown, c), "json": rendered(t, JSON, c),
		"csv": rendered(t, CSV, c), "bench": rendered(t, Benchfmt, c), "lit.json": rendered(t, Lit, c),
	} {
		path := "testdata/example." + extension
		if *update {
			llvmtest.Must(t, os.WriteFile(path, []byte(got), 0o666))
		}
		want, err := os.ReadFile(path)
		llvmtest.Must(t, err)
		if got != string(want) {
			t.Errorf("the report differs from %s; if it should, run with -update:\n%s", path, got)
		}
	}
}

func TestTheReportLeadsWithTheVerdict(t *testing.T) {
	// Each count is of one benchmark, against 1,000 million on the old side.
	counted := func(counts ...int64) *experiment {
		e := newExperiment("")
		for i, count := range counts {
			e.add(string(rune('a'+i)), "f.c", e.succeeded(1000e6, 80), e.succeeded(count, 80))
		}
		return e
	}
	lenient := counted(1010e6)
	lenient.rules.Overrides = compare.Overrides{Geomean: new(2.0), Benchmark: new(2.0), File: new(2.0), FileInstructions: new(int64(0))}
	accepted := slowdown("")
	accepted.rules.Accept = []compare.Acceptance{{Reason: "It finds more dead stores", UpTo: new(float64(2))}}
	fixed, broken := counted(1000e6), newExperiment("")
	timeout := measure.Measurement{Status: measure.Timeout, Message: "no end after 60s"}
	fixed.add("b", "g.c", timeout, fixed.succeeded(1e6, 80))
	broken.add("b", "g.c", timeout, timeout)

	for want, e := range map[string]*experiment{
		"Unchanged: O3 has the same geomean of instructions on both sides.\nGate: passed.":                                                                                counted(1000e6),
		"Unchanged: O3 takes 0.020% more instructions, which is within noise (±":                                                                                          counted(1000.2e6),
		"Slightly slower: O3 takes 1.00% more instructions; real, and below the limit of 2%.\nGate":                                                                       lenient,
		"Improvement: O3 takes 2.00% fewer instructions.":                                                                                                                 counted(980e6),
		"Mixed: a takes 1.00% more instructions under O3, but O3 takes 4.66% fewer instructions overall.":                                                                 counted(1010e6, 900e6),
		"Regression: O3 takes 0.50% more instructions.\nCause: the pass DSEPass (100% of the change, on the files traced)":                                                slowdown(""),
		"Gate: passed, with 2 accepted regressions.\nAccepted for geomean under O3 (+0.50%) and 1 other regression: \"It":                                                 accepted,
		"Improvement: b/g.c no longer times out under O3.":                                                                                                                fixed,
		"Unknown: no benchmark has a figure on both sides under O3.\nFailing on both sides: b/g.c (timeout). Message: no end after 60s\nGate: undecided, because no file": broken,
	} {
		c := e.compare(t, "O3")
		c.DecideGate(compare.Rules{}, compare.Addendum{})
		lead, _, _ := strings.Cut(unwrapped(rendered(t, Text, c)), "\n\n")
		holds(t, lead, want)
		verdict := headlineOf(c).verdict
		holds(t, rendered(t, Markdown, c), verdict+": ")
		holds(t, renderedPage(t, Navigation{}, c), ">"+verdict+"<")
	}
}

func TestAFailureIsNamedByWhatSaysMost(t *testing.T) {
	const dump = "PLEASE submit a bug report to LLVM\nStack dump:\n1.\tRunning pass \"dse\"\n #0 0x00007f12 abort\nopt(+0x87a7cf)[0x3a7ba7cf] run\n"
	for message, want := range map[string]string{
		dump + "killed by SIGABRT in run":                              "killed by SIGABRT in run",
		"out of luck\n" + dump + "killed by SIGABRT":                   "out of luck",
		"LLVM ERROR: no memory\nat all\n" + dump + "killed by SIGABRT": "LLVM ERROR: no memory",
		"opt: a.ll:1:2: error: expected type\n  ret x\n      ^":        "opt: a.ll:1:2: error: expected type",

		measure.WithStopSite("late; wait", "dse: f", []string{"  std::system_error::what"}): "late, last seen in dse: f",
	} {
		if got := errorLine(message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNoFormatPassesOnWhatATerminalObeys(t *testing.T) {
	c := example(t, "\x1b[2J\r\u202e\x00\x9b")
	all := renderedPage(t, Navigation{}, c) + verbose(t, c)
	for _, format := range []Format{Text, Markdown, CSV, Benchfmt, Lit} {
		all += rendered(t, format, c)
	}
	if i := strings.IndexAny(all, "\x1b\r\u202e\x00"); i >= 0 || !utf8.ValidString(all) {
		t.Errorf("something is not escaped: %.200q", all[max(i-100, 0):])
	}
}

func TestANameNeverHoldsAControlCharacter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if line := OneLine(string(rapid.SliceOf(rapid.Byte()).Draw(t, "name"))); strings.ContainsFunc(line, unicode.IsControl) {
			t.Fatalf("got %q", line)
		}
	})
}

func TestALongNameKeepsItsEnds(t *testing.T) {
	for name, want := range map[string]string{
		"llvm::DenseMap<llvm::Value*>::grow":                                "llvm::DenseMap<llvm::Value*>::grow",
		"llvm::DenseMap<llvm::Value*, llvm::Use*>::grow":                    "llvm::DenseMap<Value*, Use*>::grow",
		"llvm::DenseMap<std::pair<unsigned long, unsigned long> >::grow":    "llvm::DenseMap<std::pair<…> >::grow",
		"llvm::Stream<unsigned long, unsigned long, double>::operator<<":    "llvm::Stream<…>::operator<<",
		"llvm::Handle<unsigned long, unsigned long, double>::operator->":    "llvm::Handle<…>::operator->",
		"a_file_whose_name_is_too_long_by_far/for_any_table_of_this_kind.c": "a_file_whose_name_is…able_of_this_kind.c",
	} {
		if got := shortName(name, 40); got != want {
			t.Errorf("%s became %s, want %s", name, got, want)
		}
	}
}

func FuzzShortName(f *testing.F) {
	f.Add("llvm::Stream<std::pair<int, int> >::operator<< <é>", uint8(9))
	f.Fuzz(func(t *testing.T, name string, width uint8) {
		if short := shortName(OneLine(name), int(width)+1); utf8.RuneCountInString(short) > int(width)+1 || !utf8.ValidString(short) {
			t.Errorf("got %q", short)
		}
	})
}
