package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/bench/config"
	"tracker/pipeline/toolchain/llvmtest"
)

// With this variable set, the test binary is the tracker.
const actAsTracker = "TRACKER_TEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(actAsTracker) != "" {
		main()
	}
	os.Exit(m.Run())
}

const deadStore = `@cell = global i32 0
define void @f(i32 %v) {
  store i32 1, i32* @cell
  store i32 %v, i32* @cell
  ret void
}
`

// A user works in a folder that holds a one-file corpus, ir.
type user struct {
	t   *testing.T
	dir string
	env []string
}

func newUser(t *testing.T) *user {
	t.Parallel()
	u := &user{t: t, dir: t.TempDir()}
	u.write("ir/stores/dead.ll", deadStore)
	return u
}

func (u *user) write(name, content string) string { return llvmtest.Write(u.t, u.dir, name, content) }

func (u *user) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(u.dir, name))
	return string(content)
}

func (u *user) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	llvmtest.Must(u.t, err)
	cmd := exec.CommandContext(u.t.Context(), self, args...)
	cmd.Dir, cmd.Env = u.dir, append(append(os.Environ(), actAsTracker+"=1", config.DataVariable+"=", "GOGC=400"), u.env...)
	return cmd
}

func (u *user) expect(status int, args ...string) (stdout, stderr string) {
	u.t.Helper()
	var out, errs strings.Builder
	cmd := u.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() != status {
		u.t.Fatalf("tracker %q: %v, want status %d\n%s%s", args, err, status, &out, &errs)
	}
	return out.String(), errs.String()
}

func (u *user) comparison(args ...string) (c compare.Comparison, stderr string) {
	u.t.Helper()
	stdout, stderr := u.expect(0, append(args, "--format=json")...)
	llvmtest.Must(u.t, json.Unmarshal([]byte(stdout), &c))
	return c, stderr
}

// onNewest returns a run of the corpus with the newest release on both sides.
func (u *user) onNewest(more ...string) []string {
	_, newest := llvmtest.Releases(u.t)
	return append([]string{"run", "--from", newest.Name, "--to", newest.Name, "--corpus=ir"}, more...)
}

// useRepo sets up tracker.toml for a new repository, with a step before its build.
func (u *user) useRepo(beforeBuild string) *llvmtest.Repo {
	return u.use(llvmtest.NewQuickRepo(u.t), beforeBuild)
}

// useRealRepo is useRepo with an opt that really optimizes, and takes longer to count.
func (u *user) useRealRepo() *llvmtest.Repo { return u.use(llvmtest.NewRepo(u.t), "") }

func (u *user) use(repo *llvmtest.Repo, beforeBuild string) *llvmtest.Repo {
	u.write(config.File, "corpus = 'ir'\npasses = ['dse']\nrepo = '"+repo.Dir+"'\nbuild = '''"+beforeBuild+"\n"+repo.Build+"'''\n")
	return repo
}

// contains also finds what a report has wrapped.
func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) && !strings.Contains(strings.ReplaceAll(text, "\n  ", " "), want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

// skipOutsideCI is for what a developer's machine may lack, and CI's must have.
func skipOutsideCI(t *testing.T, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}
