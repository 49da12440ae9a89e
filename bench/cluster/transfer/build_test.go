package transfer

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"tracker/measure"
	"tracker/pipeline/toolchain"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
	"tracker/store/cache"
)

// A folderStore counts the bytes that are taken from it.
type folderStore struct {
	dir   string
	taken atomic.Int64
}

func (d *folderStore) Put(_ context.Context, hash, path string) error {
	if err := cache.CopyFile(path, hash, filepath.Join(d.dir, hash)); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}

func (d *folderStore) Get(_ context.Context, hash, path string) error {
	d.taken.Add(sizeOf(filepath.Join(d.dir, hash)))
	return cache.CopyFile(filepath.Join(d.dir, hash), hash, path)
}

func openData(t *testing.T) *store.Store {
	data, err := store.Open(filepath.Join(t.TempDir(), "dätä földer"))
	llvmtest.Must(t, err)
	t.Cleanup(func() { data.Close() })
	return data
}

var needsOpt = toolchain.Needs{Tools: []toolchain.Tool{toolchain.Opt}}

// A fixture is a provider whose builds are done in another data folder.
type fixture struct {
	*toolchain.Provider
	t      *testing.T
	repo   *llvmtest.Repo
	blobs  *folderStore
	builds int
	// alter, if set, changes the worker's answer.
	alter func(*BuildResult)
}

func newFixture(t *testing.T, repo *llvmtest.Repo) *fixture {
	f := &fixture{t: t, repo: repo, blobs: &folderStore{dir: t.TempDir()}}
	coordinator, worker := Endpoint{openData(t), f.blobs}, Endpoint{openData(t), f.blobs}
	ignore := func(string, string) func() { return func() {} }
	f.Provider = &toolchain.Provider{Data: coordinator.Data, Repo: repo.Dir, Building: ignore}
	f.Build, f.Bin = repo.Build, toolchain.DefaultBin
	f.BuildRemotely = func(ctx context.Context, b *toolchain.RemoteBuild) error {
		f.builds++
		build, err := coordinator.PutBuild(ctx, b)
		if err != nil {
			return err
		}
		result, err := worker.RunBuild(ctx, build, ignore)
		if err != nil {
			return err
		}
		if f.alter != nil {
			f.alter(&result)
		}
		return coordinator.AcceptBuild(ctx, b, result)
	}
	return f
}

func (f *fixture) source(name string) toolchain.Source {
	source, err := f.Resolve(f.t.Context(), name)
	llvmtest.Must(f.t, err)
	return source
}

func (f *fixture) get(name string) *toolchain.Toolchain {
	f.t.Helper()
	tools, err := f.Get(f.t.Context(), f.source(name), needsOpt)
	llvmtest.Must(f.t, err)
	return tools
}

func (f *fixture) expectRefusal(name, want string) error {
	f.t.Helper()
	_, err := f.Get(f.t.Context(), f.source(name), needsOpt)
	if !strings.Contains(fmt.Sprint(err), want) {
		f.t.Fatalf("%s: got %v, want %q", name, err, want)
	}
	return err
}

func (f *fixture) expectRounds(tools *toolchain.Toolchain, want int) {
	f.t.Helper()
	job, err := tools.NewWorkDir()
	llvmtest.Must(f.t, err)
	defer job.Close()
	var stderr strings.Builder
	llvmtest.Must(f.t, job.Run(f.t.Context(), toolchain.Opt, []string{"--version"}, nil, nil, &stderr))
	if stderr.String() != fmt.Sprintln("rounds:", want) {
		f.t.Errorf("opt printed %q, want %d rounds", &stderr, want)
	}
}

func TestSourcesAndLibrariesThatRevisionsShareTravelOnce(t *testing.T) {
	f := newFixture(t, llvmtest.NewRepo(t))
	addBulk := func(name string) {
		bulk := make([]byte, 2*smallChanges)
		rand.Read(bulk)
		llvmtest.Write(t, f.repo.Dir, name, string(bulk))
	}
	for i, step := range []struct {
		bulk  string
		large bool
	}{{"first", true}, {"", false}, {"second", true}, {"", false}} {
		if step.bulk != "" {
			addBulk(step.bulk)
		}
		f.repo.Commit(fmt.Sprint("v", i), fmt.Sprint(i))
		f.expectRounds(f.get(fmt.Sprint("v", i)), i)
		if taken := f.blobs.taken.Swap(0); (taken > smallChanges) != step.large {
			t.Errorf("revision %d took %d bytes", i, taken)
		}
	}
	f.repo.Edit("7")
	f.expectRounds(f.get(toolchain.Worktree), 7)
}

func TestThePresetBuildsRemotely(t *testing.T) {
	f := newFixture(t, llvmtest.NewLLVMProject(t))
	built := f.get("base")
	stored, err := f.Stored(t.Context(), f.source("base"), needsOpt)
	llvmtest.Must(t, err)
	if stored.Fingerprint != built.Fingerprint || built.Version == "" {
		t.Errorf("got %+v", built)
	}
}

func TestARemoteFailureIsRecordedUnlessItIsTheMachines(t *testing.T) {
	f := newFixture(t, llvmtest.NewRepo(t))
	for build, attempts := range map[string]int{"echo complaint; false": 1, "echo complaint; exit 137": 2} {
		f.Build, f.builds = build, 0
		f.expectRefusal("base", "ends:\ncomplaint")
		f.expectRefusal("base", "ends:\ncomplaint")
		if f.builds != attempts {
			t.Errorf("%s was ordered %d times", build, f.builds)
		}
	}
}

func TestALogThatCannotBeFetchedLeavesTheOldOne(t *testing.T) {
	f := newFixture(t, llvmtest.NewRepo(t))
	f.Build = "echo complaint; exit 137"
	failure, _ := errors.AsType[*toolchain.BuildFailure](f.expectRefusal("base", "complaint"))
	f.alter = func(result *BuildResult) {
		result.Log = measure.Hash("damaged")
		llvmtest.Write(t, f.blobs.dir, result.Log, "half a log")
	}
	f.expectRefusal("base", "changed while")
	if last := toolchain.LogTail(failure.Log, 1); last != "complaint" {
		t.Errorf("the log ends %q", last)
	}
}

func TestAManifestThatIsNotWhatItSaysIsRefused(t *testing.T) {
	f := newFixture(t, llvmtest.NewRepo(t))
	for name, want := range map[string]string{"../more": "outside its folder", "more": "do not give its fingerprint"} {
		f.alter = func(result *BuildResult) {
			result.Products[0].Files = append(result.Products[0].Files, toolchain.File{Name: name, Hash: measure.Hash()})
		}
		f.expectRefusal("base", want)
	}
	f.alter = func(result *BuildResult) { result.Products[0].Tool = toolchain.LLC }
	f.expectRefusal("base", "something other than")
}
