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
		"-foptimization-record-file=out.yaml":        "-foptimization-record-file=out.yaml",
	} {
		got := strings.Join(builtInNamed("clang").With(strings.Fields(given)).Args, " ")
		if got != strings.ReplaceAll(want, "$", dir) {
			t.Errorf("%s became %s", given, got)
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
