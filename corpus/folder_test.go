package corpus

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestWhatCannotBeACorpusIsNamed(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	for _, name := range []string{"home/a.ll", "file/caf\xe9.ll", "folder/caf\xe9/a.ll", "large/a.bc", "a b.txt", "a b/a.c"} {
		llvmtest.Write(t, dir, name, "")
	}
	t.Setenv("HOME", in("home"))
	llvmtest.Must(t, os.Truncate(in("large/a.bc"), maxFileSize+1))
	llvmtest.Must(t, syscall.Mkfifo(in("pipe.ll"), 0o666))
	data := newStore(t)
	for name, want := range map[string]string{
		"/": "the root", in("home"): "your home folder",
		in("file"): `"caf\xe9.ll" is not UTF-8`, in("folder"): `"caf\xe9" is not UTF-8`,
		in("large"): "the limit is 1.0 GiB", in("large/a.bc"): "the limit is 1.0 GiB",
		in("pipe.ll"): "is a pipe", os.DevNull: "device",
		in("a b.txt"): "is not named as IR", in("a b"): "corpus add NAME '" + in("a b") + "'",
	} {
		if _, err := Load(name, data); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func TestAHiddenFileIsTakenWhenItIsNamed(t *testing.T) {
	if files := load(t, llvmtest.Write(t, t.TempDir(), ".a.ll", ";")).Files; len(files) != 1 {
		t.Errorf("got %v", files)
	}
}

func TestASearchStopsAtItsLimits(t *testing.T) {
	two := fstest.MapFS{"a/a.ll": &fstest.MapFile{Mode: fs.ModePerm}, "b.ll": {}}
	for want, s := range map[string]search{
		"more than 100,000 files to measure":  {files: make([]File, maxFiles-1)},
		"more than 500,000 files and folders": {entries: maxEntries - 2},
		"<nil>":                               {files: make([]File, maxFiles-2), entries: maxEntries - 3},
	} {
		s.folder, s.wanted = two, IsIR
		if err := s.inFolder("top"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
