package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/jmoiron/sqlx"

	"tracker/pipeline/toolchain/llvmtest"
)

// everyStage returns a run that builds, counts, runs layouts, traces, checks outputs and
// records: its new side is slower, and keeps dead stores.
func (u *user) everyStage() []string {
	u.write("ir/stores/other.ll", strings.ReplaceAll(deadStore, "i32 1,", "i32 2,"))
	repo := u.useRealRepo()
	llvmtest.Write(u.t, repo.Dir, "opt.c", `#include <unistd.h>
void work(void);
int main(int argc, char **argv) {
  char *more[argc + 2];
  for (int i = 0; i < argc; i++) more[i] = argv[i];
  more[argc] = "-dse-memoryssa-scanlimit=0", more[argc + 1] = 0;
  work();
  return execv(REAL_OPT, more);
}
`)
	repo.Commit("next", "100000")
	return []string{"run", "--from=base", "--to=next", "--calibrate=2", "--jobs=2", "--format=json"}
}

func (u *user) data(elements ...string) string {
	return filepath.Join(u.dir, ".tracker", filepath.Join(elements...))
}

// only returns the one path in the data folder that matches a pattern.
func (u *user) only(pattern string) string {
	u.t.Helper()
	paths, _ := filepath.Glob(u.data(pattern))
	if len(paths) != 1 {
		u.t.Fatalf("%s matches %q", pattern, paths)
	}
	return paths[0]
}

// overwrite changes a file in place, even a read-only one.
func (u *user) overwrite(path, content string) {
	llvmtest.Must(u.t, os.Chmod(path, 0o755))
	llvmtest.Must(u.t, os.WriteFile(path, []byte(content), 0))
}

func (u *user) query(sql string) (answer string) {
	u.t.Helper()
	db, err := sqlx.Connect("sqlite3", u.data("tracker.db"))
	llvmtest.Must(u.t, err)
	defer db.Close()
	llvmtest.Must(u.t, db.Get(&answer, sql))
	return answer
}

// expectSame also returns the run's progress.
func (u *user) expectSame(want string, args ...string) string {
	u.t.Helper()
	got, progress := u.expect(0, args...)
	if got != want {
		u.t.Fatalf("tracker %q:\n%s\ngave\n%s\nwant\n%s", args, progress, got, want)
	}
	return progress
}

func (u *user) expectError(args []string, words ...string) {
	u.t.Helper()
	_, stderr := u.expect(2, args...)
	contains(u.t, stderr, words...)
}

// awaitNoProcess goes by the working folder, since tools inherit nothing else.
func (u *user) awaitNoProcess() {
	u.t.Helper()
	llvmtest.Await(u.t, "every process to end", func() bool {
		links, _ := filepath.Glob("/proc/[0-9]*/cwd")
		for _, link := range links {
			if folder, _ := os.Readlink(link); strings.HasPrefix(folder, filepath.Dir(u.dir)+"/") {
				return false
			}
		}
		return true
	})
}
