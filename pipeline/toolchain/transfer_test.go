package toolchain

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
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
)

// A folderDepot counts the bytes that are taken from it.
type folderDepot struct {
	dir   string
	taken atomic.Int64
}

func (d *folderDepot) Put(_ context.Context, hash, path string) error {
	if err := store.CopyFile(path, hash, filepath.Join(d.dir, hash)); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}

func (d *folderDepot) Get(_ context.Context, hash, path string) error {
	d.taken.Add(sizeOf(filepath.Join(d.dir, hash)))
	return store.CopyFile(filepath.Join(d.dir, hash), hash, path)
}

// buildElsewhere has another data folder do the fixture's builds.
func (f *fixture) buildElsewhere() *folderDepot {
	depot, other := &folderDepot{dir: f.t.TempDir()}, openData(f.t, f.t.TempDir())
	f.BuildRemotely = func(ctx context.Context, order *Order) error {
		packed, err := order.Pack(ctx, depot)
		if err != nil {
			return err
		}
		delivery, err := packed.Fulfil(ctx, other, depot, func(string, string) func() { return func() {} })
		if err != nil {
			return err
		}
		return order.Accept(ctx, depot, delivery)
	}
	return depot
}

func TestSourcesAndLibrariesThatRevisionsShareTravelOnce(t *testing.T) {
	f := newFixture(t)
	depot := f.buildElsewhere()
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
		if taken := depot.taken.Swap(0); (taken > smallChanges) != step.large {
			t.Errorf("revision %d took %d bytes", i, taken)
		}
	}
	f.repo.Edit("7")
	f.expectRounds(f.get(Worktree), 7)
}

func TestThePresetBuildsElsewhere(t *testing.T) {
	f := newFixture(t)
	f.repo = llvmtest.NewLLVMProject(t)
	f.Repo, f.Build = f.repo.Dir, ""
	f.buildElsewhere()
	if built := f.get("base"); f.stored("base").Fingerprint != built.Fingerprint || built.Version == "" {
		t.Errorf("got %+v", built)
	}
}

func TestAFailureElsewhereIsRecordedUnlessItIsTheMachines(t *testing.T) {
	f := newFixture(t)
	f.buildElsewhere()
	for build, attempts := range map[string]int{"echo complaint; false": 1, "echo complaint; exit 137": 2} {
		f.Build, f.builds = build, 0
		f.expectRefusal("base", "ends:\ncomplaint")
		f.expectRefusal("base", "ends:\ncomplaint")
		if f.builds != attempts {
			t.Errorf("%s was ordered %d times", build, f.builds)
		}
	}
}

func TestAParcelThatIsNotWhatItSaysIsRefused(t *testing.T) {
	f := newFixture(t)
	tools, depot := f.get("base"), &folderDepot{dir: t.TempDir()}
	for want, file := range map[string]ParcelFile{"outside its folder": {"../more", measure.Hash()}, "do not give its fingerprint": {"more", measure.Hash()}} {
		parcels, err := tools.Pack(t.Context(), depot, f.Needs)
		llvmtest.Must(t, err)
		parcels[0].Files = append(parcels[0].Files, file)
		if _, err := Unpack(t.Context(), openData(t, t.TempDir()), depot, parcels); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
