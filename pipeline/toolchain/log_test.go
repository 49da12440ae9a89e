package toolchain

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFailureLogKeepsTheErrorOfTheLastAttempt(t *testing.T) {
	const earlier = "old.cpp:1:1: error: mended since\ntracker: a clean build\n"
	const first = "a.cpp:1:1: error: no match\n"
	path := filepath.Join(t.TempDir(), "build.log")
	for notes, want := range map[int]string{1: first + "note", 5000: first + "...\nnote\nnote\nnote"} {
		if err := os.WriteFile(path, []byte(earlier+first+strings.Repeat("note\n", notes)), 0o666); err != nil {
			t.Fatal(err)
		}
		if got := FailureLog(path, 3); got != want {
			t.Errorf("with %d notes, got %q, want %q", notes, got, want)
		}
	}
}
