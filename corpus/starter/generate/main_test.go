package main

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracker/corpus/starter"
)

func TestEmbeddedBitcodeMatchesSources(t *testing.T) {
	sources, output := filepath.Join("..", sourceDir), t.TempDir()
	// Listing the folders ties go test's cached result to the headers and
	// sources, which only clang opens.
	listFiles(t, os.DirFS(sources))
	if err := generate(sources, output); err != nil {
		t.Fatal(err)
	}
	fresh, embedded := disassemble(t, os.DirFS(output)), disassemble(t, starter.Files())
	for _, name := range slices.Sorted(maps.Keys(fresh)) {
		if fresh[name] != embedded[name] {
			t.Errorf("%s is missing or out of date; run go generate ./corpus/starter", name)
		}
		delete(embedded, name)
	}
	for name := range embedded {
		t.Errorf("%s has no source; run go generate ./corpus/starter", name)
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
			".start.p0i8", // Lifetime markers, and the typed pointers that opt 14 needs.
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
	writeFile(t, filepath.Join(output, "old", "stale.c.bc"), "")
	for _, step := range []struct {
		source string
		fails  bool
		want   string
	}{
		{source: "int answer(void) {", fails: true, want: "old/stale.c.bc"},
		{source: "int answer(void) { return 42; }", want: "new/answer.c.bc"},
	} {
		writeFile(t, filepath.Join(sources, "new", "answer.c"), step.source)
		if err := generate(sources, output); (err != nil) != step.fails {
			t.Fatalf("%q: got error %v, want failure: %t", step.source, err, step.fails)
		}
		if got := listFiles(t, os.DirFS(output)); !slices.Equal(got, []string{step.want}) {
			t.Errorf("%q left %v, want only %s", step.source, got, step.want)
		}
	}
}

// disassemble returns the text of each file. Unlike the bitcode, the text does
// not record which build of clang 14 made it.
func disassemble(t *testing.T, files fs.FS) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, name := range listFiles(t, files) {
		bitcode, err := fs.ReadFile(files, name)
		if err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command("llvm-dis-14")
		cmd.Stdin = bytes.NewReader(bitcode)
		text, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("llvm-dis-14 (from the llvm-14 package) on %s: %v\n%s", name, err, text)
		}
		texts[name] = string(text)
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

func writeFile(t *testing.T, name, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}
