package pipeline

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"tracker/corpus"
	"tracker/corpus/stress"
	"tracker/pipeline/toolchain"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestStatisticsSumDuplicatesAndSkipTimers(t *testing.T) {
	got := Statistics("warning: x\n{\n\t\"dse.NumFastStores\": 2,\n\t\"a.N\": 1,\n\t\"time.pass.wall\": 1.5e-03,\n\t\"a.N\": 4\n}\n")
	if want := map[string]int64{"dse.NumFastStores": 2, "a.N": 5}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestComplaintKeepsTheCauseOfADeepCrash(t *testing.T) {
	cause := "LLVM ERROR: no\n1.\tRunning pass \"dse\""
	frames := strings.Repeat(" #7 0x00007f00deadbeef f()\n12 libLLVM.so.19.1 0x00007f00deadbeef\n", 200)
	if got := StderrSummary(cause + "\n" + frames); !strings.HasPrefix(got, cause+"\n #7") {
		t.Errorf("got %q", got)
	}
}

func TestOnlyALaterProducerIsTooNew(t *testing.T) {
	for complaint, want := range map[string]bool{
		"Unknown attribute kind (91) (Producer: 'LLVM22.1.8' Reader: 'LLVM 15.0.6')": true,
		"Invalid record (Producer: 'LLVM9.0.1' Reader: 'LLVM 15.0.6')":               false,
		"expected instruction opcode":                                                false,
	} {
		if _, _, got := TooNew(complaint); got != want {
			t.Errorf("%s: got %v", complaint, got)
		}
	}
}

func TestSelectKeepsCommasAndDropsRepeats(t *testing.T) {
	selected, err := Select([]string{"Oz", "Oz"}, []string{"dse,gvn"}, nil)
	llvmtest.Must(t, err)
	if len(selected) != 2 || selected[0].SizeAttributes != "minsize optsize" || selected[1].Passes != "dse,gvn" {
		t.Errorf("got %+v", selected)
	}
	paths := selected[1].With([]string{"-load-pass-plugin=/a.so", "-load", "/b=c.so", "@/args", "-n=1", "-include/h.h", "-Wl,-T,/s.ld,-z"}).NamedPaths()
	if !slices.Equal(paths, []string{"/a.so", "/b=c.so", "/args", "/h.h", "/s.ld,-z", "/s.ld"}) {
		t.Errorf("named paths: %q", paths)
	}
}

func TestAPassAndThePipelineOfItsNameAreBothRun(t *testing.T) {
	selected, err := Select([]string{"dse"}, []string{"dse"}, nil)
	llvmtest.Must(t, err)
	if len(selected) != 2 || selected[0].Name == selected[1].Name || selected[1].OptimizeFirst != "" {
		t.Errorf("got %+v", selected)
	}
}

func TestTheStressCorpusBringsItsPipelinesUnlessOneIsNamed(t *testing.T) {
	c, err := corpus.Load(corpus.Stress, nil)
	llvmtest.Must(t, err)
	inputsOf := func(names ...string) map[string][]string {
		selected, err := SelectFor(c, names, nil, nil)
		llvmtest.Must(t, err)
		benchmarks := map[string][]string{}
		for _, p := range selected {
			inputs, err := p.Inputs(c)
			llvmtest.Must(t, err)
			for _, in := range inputs {
				benchmarks[p.Name] = append(benchmarks[p.Name], in.Benchmark)
			}
		}
		return benchmarks
	}
	if own := inputsOf(); len(own) != 6 || !slices.Equal(own["newgvn"], []string{"phi-ring", "phi-ring-control"}) {
		t.Errorf("by default: %q", own)
	}
	if named := inputsOf("O2"); len(named) != 1 || len(named["O2"]) != len(c.Files) {
		t.Errorf("with O2: %q", named)
	}
}

func TestEachFamilyReachesItsPassAsItWasMade(t *testing.T) {
	oldest, newest := llvmtest.Releases(t)
	for _, family := range stress.Families() {
		selected, err := Select([]string{family.Pipeline}, nil, nil)
		llvmtest.Must(t, err)
		p := selected[0]
		if p.OptimizeFirst == "" {
			continue
		}
		for _, release := range []llvmtest.Release{oldest, newest} {
			made := family.IR(12)
			prepared := llvmtest.Run(t, made, release.Opt, "-S", "-passes="+p.OptimizeFirst)
			for _, opcode := range []string{"store ", "load ", " phi ", "call "} {
				if before, after := strings.Count(made, opcode), strings.Count(prepared, opcode); before != after {
					t.Errorf("%s on %s: %d of %q became %d", family.Name, release.Name, before, opcode, after)
				}
			}
			llvmtest.Run(t, prepared, append([]string{release.Opt, "-disable-output", "-passes=" + p.Passes}, p.Args...)...)
		}
	}
}

func TestVerifyEachIsNotOverridden(t *testing.T) {
	for arg, disabled := range map[string]bool{"-verify-each": false, "--verify-each=true": false, "-verify-each=0": true} {
		args := Pipeline{Tool: toolchain.Opt, Args: []string{arg}}.countedArgs(new(toolchain.Toolchain))
		if slices.Contains(args, "-disable-verify") != disabled {
			t.Errorf("under %s opt gets %q", arg, args)
		}
	}
}

func TestFaultyDefinitionsAreNamed(t *testing.T) {
	for want, definition := range map[string]Definition{
		"unknown base":  {Base: "O9"},
		"only opt":      {Base: "clang-O3", Passes: "dse"},
		"does not link": {Base: "clang-O3", LinkArgs: []string{"--icf=all"}},
		"runs nothing":  {Plugins: []string{"a.so"}},
	} {
		if _, err := Select(nil, nil, map[string]Definition{"mine": definition}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", definition, err, want)
		}
	}
}

func FuzzStderr(f *testing.F) {
	f.Add("{\n\t\"dse.NumFastStores\": 5,\n\t\"time.a.wall\": 1.5e-3\n}\n", uint32(7))
	f.Add("(Producer: 'LLVM22.1' Reader: 'LLVM 15.0')\n #0 0x1 f\nlibc.so.6(+0x1)[0x1]\nopt(+0x2)[0x2] llvm::f\n", uint32(0))
	f.Fuzz(func(t *testing.T, stderr string, value uint32) {
		more := Statistics(stderr + fmt.Sprintf("\n\t\"a.B\": %d,\n", value))
		if got := more["a.B"] - Statistics(stderr)["a.B"]; got != int64(value) {
			t.Errorf("a statistic of %d was read as %d", value, got)
		}
		complaint := StderrSummary(stderr + "\nLLVM ERROR: last\n")
		if !utf8.ValidString(complaint) || len(complaint) > 10_000 || !strings.HasSuffix(complaint, "LLVM ERROR: last") {
			t.Errorf("got %q", complaint)
		}
		if site := crashSite(complaint); !strings.Contains(complaint, site) {
			t.Errorf("%q is not in the complaint", site)
		}
		if producer, reader, tooNew := TooNew(complaint); tooNew && producer <= reader {
			t.Errorf("%d is no newer than %d", producer, reader)
		}
	})
}

func TestAnInvalidObjectIsTheToolsFailure(t *testing.T) {
	_, err := ReadObject(strings.NewReader("\x7fELF"))
	if _, failed := errors.AsType[*Failure](err); !failed {
		t.Errorf("got %v", err)
	}
}
