package toolchain

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
)

type fixture struct {
	*Provider
	Needs  Needs
	t      *testing.T
	repo   *llvmtest.Repo
	builds int
	log    string // of the last build
}

func newFixture(t *testing.T) *fixture {
	data := openData(t, filepath.Join(t.TempDir(), "dätä földer"))
	f := &fixture{t: t, repo: llvmtest.NewRepo(t), Needs: Needs{Tools: []Tool{Opt}}}
	f.Provider = &Provider{Data: data, Repo: f.repo.Dir, BuildSettings: BuildSettings{Build: f.repo.Build, Bin: "build/bin"},
		Building: func(_, log string) func() { f.builds, f.log = f.builds+1, log; return func() {} }}
	return f
}

func (f *fixture) try(name string) (*Toolchain, error) {
	source, err := f.Resolve(f.t.Context(), name)
	if err != nil {
		return nil, err
	}
	return f.Get(f.t.Context(), source, f.Needs)
}

func (f *fixture) get(name string) *Toolchain {
	f.t.Helper()
	tools, err := f.try(name)
	llvmtest.Must(f.t, err)
	return tools
}

func (f *fixture) stored(name string) *Toolchain {
	f.t.Helper()
	source, err := f.Resolve(f.t.Context(), name)
	llvmtest.Must(f.t, err)
	tools, err := f.Stored(f.t.Context(), source, f.Needs)
	llvmtest.Must(f.t, err)
	return tools
}

func (f *fixture) expectRefusal(name, want string) {
	f.t.Helper()
	if _, err := f.try(name); err == nil || !strings.Contains(err.Error(), want) {
		f.t.Errorf("%s: got %v, want %q", name, err, want)
	}
}

// evictAll ends the run, empties the cache, and starts another run.
func (f *fixture) evictAll() {
	f.t.Helper()
	llvmtest.Must(f.t, f.Data.Close())
	f.Data = openData(f.t, f.Data.Path())
	eviction, err := f.Data.Evict(f.t.Context(), 0)
	if err != nil || eviction.After != 0 {
		f.t.Fatalf("%+v, %v", eviction, err)
	}
}

func openData(t *testing.T, dir string) *store.Store {
	data, err := store.Open(dir)
	llvmtest.Must(t, err)
	t.Cleanup(func() { data.Close() })
	return data
}

func (f *fixture) newWorkDir(tools *Toolchain) *WorkDir {
	f.t.Helper()
	workDir, err := tools.NewWorkDir()
	llvmtest.Must(f.t, err)
	f.t.Cleanup(func() { workDir.Close() })
	return workDir
}

// run returns what a tool prints.
func (f *fixture) run(workDir *WorkDir, tool Tool, input string, args ...string) (stdout, stderr string) {
	f.t.Helper()
	var out, errs strings.Builder
	if err := workDir.Run(f.t.Context(), tool, args, strings.NewReader(input), &out, &errs); err != nil {
		f.t.Fatalf("%q: %v\n%s", args, err, &errs)
	}
	return out.String(), errs.String()
}

func (f *fixture) expectStderr(tools *Toolchain, tool Tool, want string) {
	f.t.Helper()
	if _, stderr := f.run(f.newWorkDir(tools), tool, "", "--version"); stderr != want+"\n" {
		f.t.Errorf("%s printed %q, want %q", tool, stderr, want)
	}
}

// expectRounds checks which library a toolchain really loads.
func (f *fixture) expectRounds(tools *Toolchain, want int) {
	f.t.Helper()
	f.expectStderr(tools, Opt, fmt.Sprint("rounds: ", want))
}

func (f *fixture) buildByHand() string {
	llvmtest.Run(f.t, "", "sh", "-c", `cd "$0" && `+f.repo.Build, f.repo.Dir)
	return filepath.Join(f.repo.Dir, "build")
}
