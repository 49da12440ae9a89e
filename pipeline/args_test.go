package pipeline

import (
	"slices"
	"strings"
	"testing"

	"tracker/corpus"
	"tracker/pipeline/toolchain/llvmtest"
)

func builtInNamed(name string) Pipeline { return builtIn[slices.Index(Names(), name)] }

func TestRelativePathsMeanWhatTheyDoInTheShell(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, name := range []string{"config.h", "native", "flags", "a.profdata", "out.yaml"} {
		llvmtest.Write(t, ".", name, "")
	}
	for given, want := range map[string]string{
		"-Iinc -I ../up -isystem sys -I/usr/x -I=in": "-I$/inc -I $/../up -isystem $/sys -I/usr/x -I=in",
		"-include config.h -include vector":          "-include $/config.h -include vector",
		"-DNAME=config.h -D config.h -DX config.h":   "-DNAME=config.h -D config.h -DX $/config.h",
		"-march=native @flags -x native":             "-march=native @$/flags -x native",
		"-fprofile-use=a.profdata -o out.yaml":       "-fprofile-use=$/a.profdata -o out.yaml",
		"-Wp,-Icfg,-I,more,-DX=config.h -Wa,-Iasm":   "-Wp,-I$/cfg,-I,$/more,-DX=config.h -Wa,-I$/asm",
		"-Xclang -I -Xclang cfg -include flags":      "-Xclang -I -Xclang $/cfg -include $/flags",
		"-Xpreprocessor -I -Xpreprocessor cfg":       "-Xpreprocessor -I -Xpreprocessor $/cfg",
		"-iprefix ./ -iwithprefix config.h":          "-iprefix $/./ -iwithprefix config.h",
		"--embed-dir=data -isystem-after sys":        "--embed-dir=$/data -isystem-after $/sys",
		"-foptimization-record-file=out.yaml":        "-foptimization-record-file=out.yaml",
	} {
		got := strings.Join(builtInNamed("clang").With(strings.Fields(given)).Args, " ")
		if got != strings.ReplaceAll(want, "$", dir) {
			t.Errorf("%s became %s", given, got)
		}
	}
}

func TestResponseFilesAreSplitAsLLVMSplitsThem(t *testing.T) {
	t.Chdir(t.TempDir())
	llvmtest.Write(t, ".", "outer", "-O0\r\n@inner @absent")
	llvmtest.Write(t, ".", "inner", `-DA="b c" '-DD=\'é\'' -Ie\ f`)
	llvmtest.Write(t, ".", "loop", "@loop")
	want := []string{"-O0", "-DA=b c", "-DD='é'", "-Ie f", "@absent", "@loop"}
	if got := ExpandResponseFiles([]string{"@outer", "@loop"}); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestABuildsOutputsAreKeptFromItsFolders(t *testing.T) {
	for given, want := range map[string]string{
		"-MMD -MP -MF build/dep.d -o build/p.o":             "-MMD -MP -MF tmp/dep.d",
		"-oout.o -Wp,-MD,/build/p.d -objcmt-migrate-all":    "-Wp,-MD,tmp/p.d -objcmt-migrate-all",
		"-ox -MJdb/p.json -mllvm -opt-bisect-limit=1 -MF -": "-MJtmp/p.json -mllvm -opt-bisect-limit=1 -MF -",
	} {
		args, overrides := builtInNamed("clang").With(strings.Fields(given)).ownArgs()
		if strings.Join(args, " ") != want || len(overrides) != 2 {
			t.Errorf("%s became %q, with the notes %q", given, args, overrides)
		}
	}
}

func TestAPipelineIsNamedForTheLevelThatRuns(t *testing.T) {
	for _, test := range []struct{ pipeline, from, to, want string }{
		{"clang-O3", "-O1", "-O1", "clang-O1"},
		{"clang-O3", "-g", "-O2 -Os", "clang-O3-vs-Os"},
		{"clang-O0-g", "-O2", "-O2", "clang-O2-g"},
		{"llc-O2", "-O=0", "-O0", "llc-O0"},
		{"clang-O3", "-O3", "-Wall", "clang-O3"},
		{"clang", "-O1", "-O1", "clang"},
		{"O3", "-passes=default<O1>", "-passes default<O1>", "default<O1>"},
		{"O3", "", "--passes=gvn", "default<O3>-vs-gvn"},
		{"dse", "-passes=gvn", "-passes=gvn", "gvn-prepared-for-dse"},
		{"dse", "-passes=dse", "", "dse"},
	} {
		p := builtInNamed(test.pipeline).Between(new(corpus.Corpus), strings.Fields(test.from), strings.Fields(test.to))
		if p.Name != test.want {
			t.Errorf("%+v: got %s", test, p.Name)
		}
	}
}

func TestTheTargetFollowsTheFlagsAndThenTheIR(t *testing.T) {
	c := corpus.Of(corpus.InMemory("", "a.ll", "target triple = \"riscv64\"\n"))
	for command, want := range map[string]string{
		"llc": "riscv64", "llc -mtriple aarch64": "aarch64", "O3": "", "clang-O1 -target arm --target=ppc": "ppc",
		"clang --target=ppc -fsyntax-only": "",
	} {
		words := strings.Fields(command)
		if got := builtInNamed(words[0]).With(words[1:]).Target(c); got != want {
			t.Errorf("%s: got %q", command, got)
		}
	}
}

func TestAToolOfTheUsersIsCheckedWhereItIsDefined(t *testing.T) {
	mlir := []string{"*.mlir"}
	for want, d := range map[string]Definition{
		"does not say which files": {Tool: "mlir-opt"},
		"with no folder or":        {Tool: "../bin/mlir-opt", Files: mlir},
		"a base and a tool":        {Tool: "mlir-opt", Base: "O2", Files: mlir},
		"patterns of names":        {Tool: "mlir-opt", Files: []string{"test/*.mlir"}},
		"only opt takes":           {Tool: "mlir-opt", Files: mlir, Passes: "cse"},
		"go with a tool":           {Base: "O2", Files: mlir},
	} {
		if _, err := d.pipeline("mine"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", d, err, want)
		}
	}
}
