package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracker/bench/config"
	"tracker/pipeline/toolchain/llvmtest"
)

// What follows the names tells the shell to offer paths if there are none, nothing, or folders.
const orPaths, orNothing, onlyFolders = ":0", ":4", ":16"

// completes checks what the shell is offered at the end of each line.
func (u *user) completes(offers map[string]string) {
	u.t.Helper()
	for line, want := range offers {
		stdout, _ := u.expect(0, append([]string{"__completeNoDesc"}, strings.Split(line, " ")...)...)
		if got := strings.Join(strings.Fields(stdout), " "); got != want {
			u.t.Errorf("tracker %s<Tab> offers %q, want %q", line, got, want)
		}
	}
}

func TestCompletionNeedsNoDataFolderAndMakesNone(t *testing.T) {
	u := newUser(t)
	_, newest := llvmtest.Releases(t)
	u.write(config.File, "[pipelines.Omine]\npasses = 'dse'\n[pipelines.'O$(x)']\npasses = 'dse'\n")
	u.completes(map[string]string{
		"run --pipeline O":             "O1 O2 O3 Os Oz Omine " + orNothing,
		"history --pipeline=Om":        "Omine " + orNothing,
		"gate --corpus ":               "starter stress " + orPaths,
		"gate --corpus ./":             orPaths,
		"scale --family dse-chain-":    "dse-chain-control " + orNothing,
		"scale --language c":           "c c++ " + orNothing,
		"compare --format m":           "markdown " + orNothing,
		"count --format ":              "text json " + orNothing,
		"count --counter t":            "translate translate-v3 " + orNothing,
		"run --stat ins":               "instructions " + orNothing,
		"run --explain ":               "moved all none " + orNothing,
		"bisect --from " + newest.Name: newest.Name + " " + orPaths,
		"run --html ":                  orPaths,
		"history --html ":              onlyFolders,
		"corpus list --data ":          onlyFolders,
		"run --jobs ":                  orNothing,
		"corpus remove ":               orNothing,
		"explain ":                     orPaths,
		"compare a b ":                 orNothing,
	})
	u.write(config.File, "[broken")
	u.completes(map[string]string{"run --pipeline O3": "O3 " + orNothing})
	if entries, _ := os.ReadDir(u.dir); !slices.EqualFunc(entries, []string{"ir", config.File}, func(e os.DirEntry, name string) bool { return e.Name() == name }) {
		t.Errorf("the folder now holds %v", entries)
	}
}

func TestCompletionOffersWhatWasAddedAndTheRepositorysNames(t *testing.T) {
	u := newUser(t)
	_, newest := llvmtest.Releases(t)
	repo := u.useRepo("")
	repo.Git("tag", "mark")
	u.expect(0, "corpus", "add", "mine", "ir", "--data=kept")
	u.expect(0, "snapshot", "before", newest.Tool("opt"), "--data=kept")
	u.completes(map[string]string{
		"run --data kept --corpus m":         "mine " + orPaths,
		"corpus remove --data kept ":         "mine " + orNothing,
		"explain --data kept --corpus mine ": "stores/dead.ll " + orPaths,
		"compare --data kept HEAD bef":       "before " + orPaths,
		"snapshot --data kept --remove ":     "before " + orNothing,
		"run --to w":                         "worktree " + orPaths,
		"gate --base mar":                    "mark " + orNothing,
	})
	if _, err := os.Stat(filepath.Join(u.dir, ".tracker")); err == nil {
		t.Error("a data folder was made")
	}
}
