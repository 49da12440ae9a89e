package corpus

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
)

func newStore(t *testing.T) *store.Store {
	data, err := store.Open(t.TempDir())
	llvmtest.Must(t, err)
	t.Cleanup(func() { data.Close() })
	return data
}

func load(t *testing.T, name string) *Corpus {
	t.Helper()
	c, err := Load(name, newStore(t))
	llvmtest.Must(t, err)
	return c
}

func TestSubfoldersAreBenchmarks(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "mine")
	for _, name := range []string{
		"a.ll", "z.LL", "lua/lvm.c.bc", "lua/deep/x.c.ll", "lua/twin.c.ll", "lua/twin.c.bc",
		"notes.txt", "lua/._lvm.c.bc", ".git/x.ll", "docs/readme.md",
	} {
		llvmtest.Write(t, dir, name, "; "+name)
	}
	llvmtest.Must(t, os.Symlink(filepath.Join(dir, "lua", "deep"), filepath.Join(dir, "linked")))
	var got []string
	for _, f := range load(t, dir).Files {
		got = append(got, f.Benchmark+" "+f.Name)
	}
	want := []string{"linked x.c", "lua deep/x.c", "lua lvm.c", "lua twin.c.bc", "lua twin.c.ll", "mine a.ll", "mine z.LL"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAByteOrderMarkIsNoPartOfAFile(t *testing.T) {
	for _, content := range []string{"\xef\xbb\xbf;a", "\xff\xfe;\x00a\x00", ";a"} {
		var read strings.Builder
		llvmtest.Must(t, load(t, llvmtest.Write(t, t.TempDir(), "a.ll", content)).Files[0].CopyTo(&read))
		if read.String() != ";a" {
			t.Errorf("%q was read as %q", content, &read)
		}
	}
}

func TestAFileEditedDuringARunIsNoticed(t *testing.T) {
	dir := t.TempDir()
	c := load(t, llvmtest.Write(t, dir, "a.ll", "; one"))
	llvmtest.Write(t, dir, "a.ll", "; two")
	if err := c.Files[0].CopyTo(io.Discard); err == nil {
		t.Error("new content was passed off under the old hash")
	}
}
