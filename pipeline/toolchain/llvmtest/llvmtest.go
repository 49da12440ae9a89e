// Package llvmtest gives tests the installed LLVM releases, a git repository
// that builds an opt, and shorthands for setting up files and commands.
package llvmtest

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tracker/internal/releases"
)

// A Release is an installed LLVM.
type Release struct {
	Name string // such as llvm-19
	Opt  string
}

// Releases returns the oldest and the newest supported release.
func Releases(t testing.TB) (oldest, newest Release) {
	t.Helper()
	var all []Release
	for _, major := range releases.From(releases.OldestFull, "opt") {
		if opt, err := exec.LookPath(fmt.Sprint("opt-", major)); err == nil {
			all = append(all, Release{fmt.Sprint("llvm-", major), opt})
		}
	}
	if len(all) < 2 {
		t.Fatal("the tests need two LLVM releases from 14 on; make test installs them")
	}
	return all[0], all[len(all)-1]
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Write makes a file and its folders, and returns its path.
func Write(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	Must(t, os.WriteFile(path, []byte(content), 0o777))
	return path
}

// Run returns what a command prints for this input.
func Run(t testing.TB, input string, argv ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s", argv, err, &stderr)
	}
	return string(stdout)
}

// Await waits for something that another process does.
func Await(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

//go:embed _project
var project embed.FS

// A Repo is a git repository whose opt prints its ROUNDS on stderr, does that
// many rounds of work, and then executes the newest release's opt.
type Repo struct {
	Dir   string
	Build string // leaves opt in build/bin
	t     testing.TB
}

// NewRepo returns a repository with one commit, tagged base.
func NewRepo(t testing.TB) *Repo {
	_, newest := Releases(t)
	r := newRepo(t, project, "_project")
	r.Build = "make REAL_OPT=" + newest.Opt
	r.Commit("base", "1")
	return r
}

// NewQuickRepo is NewRepo with a Quick opt.
func NewQuickRepo(t testing.TB) *Repo {
	r := NewRepo(t)
	r.Quick("")
	r.Git("commit", "--quiet", "--all", "--amend", "--no-edit")
	r.Git("tag", "--force", "base")
	return r
}

func newRepo(t testing.TB, embedded embed.FS, folder string) *Repo {
	r := &Repo{Dir: t.TempDir(), t: t}
	files, err := fs.Sub(embedded, folder)
	Must(t, err)
	Must(t, os.CopyFS(r.Dir, files))
	Write(t, r.Dir, ".gitignore", "build/\n")
	r.Git("init", "--quiet")
	return r
}

// Quick replaces opt by one that is cheap to count. It runs some C on a module that it
// is to optimize, and then copies that to its output. For all else it executes the real opt.
// The C can use has(TEXT), which looks for TEXT in the module, and become(ARG), which adds an argument.
func (r *Repo) Quick(onModule string) {
	Write(r.t, r.Dir, "opt.c", strings.Replace(quickOpt, "ON_MODULE", onModule, 1))
}

//go:embed _quick-opt.c
var quickOpt string

// Git runs git in the repository.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	argv := []string{"env", "GIT_CONFIG_GLOBAL=/dev/null", "git", "-C", r.Dir,
		"-c", "user.name=test", "-c", "user.email=test@example.com"}
	return strings.TrimSpace(Run(r.t, "", append(argv, args...)...))
}

// Edit sets ROUNDS, without a commit.
func (r *Repo) Edit(rounds string) { Write(r.t, r.Dir, "rounds.h", "#define ROUNDS "+rounds+"\n") }

// Commit sets ROUNDS, and commits and tags everything.
func (r *Repo) Commit(tag, rounds string) {
	r.Edit(rounds)
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", "Spend "+rounds)
	r.Git("tag", tag)
}
