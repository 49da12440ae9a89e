package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

func (f *fixture) patch(from, to string) *measure.Patch {
	f.t.Helper()
	old, err := f.Resolve(f.t.Context(), from)
	llvmtest.Must(f.t, err)
	next, err := f.Resolve(f.t.Context(), to)
	llvmtest.Must(f.t, err)
	patch, err := f.Patch(f.t.Context(), old, next)
	llvmtest.Must(f.t, err)
	return patch
}

func (f *fixture) writeFiles(files map[string]string) {
	for name, content := range files {
		llvmtest.Must(f.t, os.MkdirAll(filepath.Join(f.repo.Dir, filepath.Dir(name)), 0o777))
		llvmtest.Write(f.t, f.repo.Dir, name, content)
	}
}

func TestPatchIgnoresTheUsersSettings(t *testing.T) {
	const odd, tenLines = "lib/a \"b\"\t*ä\n.td", "1\n2\n\n4\n5\n6\n7\n8\n9\n10\n"
	f := newFixture(t)
	f.writeFiles(map[string]string{
		"lib/old name.cpp": tenLines, "dos.h": "a\r\n-- b\r\n", "gone.def": "diff --git x", "same.inc": "moves\n",
		".gitattributes": "*.h -diff -text\n*.cpp diff=loud\n",
	})
	f.repo.Commit("old", "1")
	f.repo.Git("rm", "-q", "lib/old name.cpp", "gone.def", "same.inc")
	f.writeFiles(map[string]string{
		"lib/new name.cpp": strings.Replace(tenLines, "5", "five", 1), "dos.h": "a\r\n++ b\r\n", odd: "@@ new\n",
		"moved.inc": "moves\n", "notes.md": "no source\n", "gone.def/notes.txt": "nor this\n",
	})
	for _, setting := range []string{
		"diff.noprefix true", "diff.external false", "color.ui always", "core.quotepath false", "diff.renames false",
		"diff.loud.textconv rev", "diff.suppressBlankEmpty true", "diff.context 9", "diff.relative true",
	} {
		f.repo.Git(append([]string{"config"}, strings.Fields(setting)...)...)
	}
	t.Setenv("GIT_DIFF_OPTS", "-u7")
	f.Repo = filepath.Join(f.repo.Dir, "lib")
	want := `["dos.h" "dos.h"] [{[1 1] a} {[2 0] -- b} {[0 2] ++ b}]
["gone.def" ""] [{[1 0] diff --git x}]
["" "lib/a \"b\"\t*ä\n.td"] [{[0 1] @@ new}]
["lib/old name.cpp" "lib/new name.cpp"] [{[3 3] } {[4 4] 4} {[5 0] 5} {[0 5] five} {[6 6] 6} {[7 7] 7}]
`
	for _, to := range []string{Worktree, "new"} {
		if to == "new" {
			f.repo.Commit("new", "1")
		}
		patch, got := f.patch("old", to), ""
		for _, hunk := range patch.Hunks {
			got += fmt.Sprintf("%q %v\n", hunk.Files, hunk.Lines)
		}
		if got != want || patch.Omitted != 0 {
			t.Errorf("to %s, with %d omitted:\n%s", to, patch.Omitted, got)
		}
	}
	if patch := f.patch("new", "new"); len(patch.Hunks) != 0 {
		t.Errorf("got %+v", patch)
	}
}

func TestALargePatchLosesItsTestsFirst(t *testing.T) {
	f := newFixture(t)
	f.repo.Git("tag", "old")
	overHalf := strings.Repeat("x", maxPatchBytes*2/3)
	f.writeFiles(map[string]string{
		"a/test/big.c": overHalf, "z/big.c": overHalf + "x", "z/huge.c": overHalf + overHalf,
	})
	f.repo.Commit("large", "1")
	patch := f.patch("old", "large")
	if len(patch.Hunks) != 1 || patch.Hunks[0].Files[1] != "z/big.c" || patch.Omitted != 2 {
		t.Errorf("got %d hunks, and %d files omitted", len(patch.Hunks), patch.Omitted)
	}

	files := map[string]string{"z/last.c": "z"}
	for i := range maxPatchFiles + 4 {
		files[fmt.Sprint("docs/", i, ".c")] = "example"
	}
	f.writeFiles(files)
	f.repo.Commit("many", "1")
	if patch := f.patch("large", "many"); patch.Hunks[0].Files[1] != "z/last.c" || patch.Omitted != 5 {
		t.Errorf("got %v first, and %d files omitted", patch.Hunks[0].Files, patch.Omitted)
	}
}
