package main

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracker/corpus/starter"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestEmbeddedBitcodeMatchesSources(t *testing.T) {
	sum, err := digest(filepath.Join("..", sourceDir))
	llvmtest.Must(t, err)
	if recorded, _ := os.ReadFile(filepath.Join("..", digestFile)); !bytes.Equal(sum, recorded) {
		t.Error("the sources have changed; run go generate ./corpus/starter")
	}
}

func TestEmbeddedBitcodeIsReadyToOptimize(t *testing.T) {
	benchmarks := map[string]bool{}
	for name, text := range disassemble(t, starter.Files()) {
		benchmark, _, _ := strings.Cut(name, "/")
		benchmarks[benchmark] = true
		for _, wanted := range []string{
			`source_filename = "` + strings.TrimSuffix(name, ".bc") + `"`,
			`target triple = "x86_64-unknown-linux-gnu"`,
			"!tbaa",
			"llvm.lifetime.start",
		} {
			if !strings.Contains(text, wanted) {
				t.Errorf("%s lacks %s", name, wanted)
			}
		}
		// local_unnamed_addr appears once the optimizer has run.
		for _, unwanted := range []string{"optnone", "!dbg", "local_unnamed_addr"} {
			if strings.Contains(text, unwanted) {
				t.Errorf("%s contains %s", name, unwanted)
			}
		}
	}
	if len(benchmarks) < 6 {
		t.Errorf("got %d benchmarks, want at least 6", len(benchmarks))
	}
}

func TestGenerateReplacesOutputOnlyOnSuccess(t *testing.T) {
	sources, output := t.TempDir(), t.TempDir()
	llvmtest.Write(t, output, "old/stale.c.bc", "")
	for _, test := range []struct {
		source string
		fails  bool
		want   string
	}{
		{source: "int answer(void) {", fails: true, want: "old/stale.c.bc"},
		{source: "int answer(void) { return 42; }", want: "new/answer.c.bc"},
	} {
		llvmtest.Write(t, sources, "new/answer.c", test.source)
		if err := generate(llvmtest.WithTools(t, "clang").Tool("clang"), sources, output); (err != nil) != test.fails {
			t.Fatalf("%q: got error %v, want failure: %t", test.source, err, test.fails)
		}
		if got := listFiles(t, os.DirFS(output)); !slices.Equal(got, []string{test.want}) {
			t.Errorf("%q left %v, want only %s", test.source, got, test.want)
		}
	}
}

func disassemble(t *testing.T, files fs.FS) map[string]string {
	t.Helper()
	oldest, _ := llvmtest.Releases(t)
	texts := map[string]string{}
	for _, name := range listFiles(t, files) {
		bitcode, err := fs.ReadFile(files, name)
		llvmtest.Must(t, err)
		texts[name] = llvmtest.Run(t, string(bitcode), oldest.Opt, "-S")
	}
	return texts
}

func listFiles(t *testing.T, files fs.FS) []string {
	t.Helper()
	var names []string
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}
