package pipeline

import (
	_ "embed"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracker/corpus"
	"tracker/corpus/stress"
	"tracker/pipeline/toolchain"
	"tracker/pipeline/toolchain/llvmtest"
)

//go:embed testdata/shapes.ll
var shapes string

func onBothReleases(t *testing.T, test func(t *testing.T, print func(ir string) string)) {
	oldest, newest := llvmtest.Releases(t)
	for _, release := range []llvmtest.Release{oldest, newest} {
		t.Run(release.Name, func(t *testing.T) {
			test(t, func(ir string) string { return llvmtest.Run(t, ir, release.Opt, "-S") })
		})
	}
}

func TestSizeAttributesReachEveryDefinitionButOptnone(t *testing.T) {
	onBothReleases(t, func(t *testing.T, print func(string) string) {
		var edited strings.Builder
		llvmtest.Must(t, addAttributes(strings.NewReader(print(shapes)), &edited, "minsize optsize"))
		if text := print(edited.String()); strings.Count(text, "; Function Attrs: minsize optsize\ndefine") != 2 {
			t.Errorf("want the attributes on two functions:\n%s", text)
		}
	})
}

func TestStatisticsSumDuplicatesAndSkipTimers(t *testing.T) {
	got := Statistics("warning: x\n{\n\t\"dse.NumFastStores\": 2,\n\t\"a.N\": 1,\n\t\"time.pass.wall\": 1.5e-03,\n\t\"a.N\": 4\n}\n")
	if want := map[string]int64{"dse.NumFastStores": 2, "a.N": 5}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestComplaintKeepsTheCauseOfADeepCrash(t *testing.T) {
	cause := "LLVM ERROR: no\n1.\tRunning pass \"dse\""
	frames := strings.Repeat(" #7 0x00007f00deadbeef f()\n12 libLLVM.so.19.1 0x00007f00deadbeef\n", 200)
	if got := Complaint(cause + "\n" + frames); !strings.HasPrefix(got, cause+"\n #7") {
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

func TestObjectSizesAreThoseOfSizeAndTheHashIgnoresTheProducer(t *testing.T) {
	const source = "int zeros[300]; long set[] = {1, 2, 3}; const char *greet(void) { return \"hello\"; }"
	clang := llvmtest.WithTools(t, "clang").Tool("clang")
	read := func(source, producer string) (Object, string) {
		path := filepath.Join(t.TempDir(), "a.o")
		ir := llvmtest.Run(t, source, clang, "-g", "-O1", "-S", "-emit-llvm", "-x", "c", "-", "-o", "-")
		llvmtest.Run(t, strings.ReplaceAll(ir, "clang version ", producer), clang, "-c", "-x", "ir", "-", "-o", path)
		file, err := os.Open(path)
		llvmtest.Must(t, err)
		defer file.Close()
		object, err := ReadObject(file)
		llvmtest.Must(t, err)
		return object, strings.Join(strings.Fields(llvmtest.Run(t, "", "size", path))[6:9], " ")
	}
	object, sizes := read(source, "clang version 1")
	if got := fmt.Sprint(object.Text, object.Data, object.BSS); got != sizes || object.BSS != 1200 {
		t.Errorf("got %s, and size prints %s", got, sizes)
	}
	if other, _ := read(source, "clang version 9"); other != object {
		t.Error("the producer changed the hash")
	}
	if other, _ := read(strings.Replace(source, "hello", "howdy", 1), "clang version 1"); other.Hash == object.Hash {
		t.Error("another string left the hash as it was")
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
