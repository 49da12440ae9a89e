package store

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store/cache"
)

func open(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	llvmtest.Must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func TestTheLastMeasurementSavedIsReadBack(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "a?b#c%20 é"))
	rapid.Check(t, func(t *rapid.T) {
		pick := func(label string) string { return rapid.SampledFrom([]string{"a", "b"}).Draw(t, label) }
		key := measure.Key{Toolchain: "tools", Invocation: pick("invocation"), Counter: pick("counter")}
		m := measure.Measurement{Input: pick("input"), Status: measure.Crash, Message: rapid.String().Draw(t, "message"), Timeout: time.Minute}
		if rapid.Bool().Draw(t, "ok") {
			m.Status, m.Instructions, m.OutputHash = measure.OK, new(rapid.Int64Min(1).Draw(t, "count")), new(pick("output"))
			m.Statistics = rapid.MapOfN(rapid.StringMatching(`[a-c]\.N`), rapid.Int64Min(1), 1, 3).Draw(t, "statistics")
		}
		if err := s.SaveMeasurement(key, "benchmark", "file", m); err != nil {
			t.Fatal(err)
		}
		if stored, err := s.Measurements(key); err != nil || !reflect.DeepEqual(stored[m.Input], m) {
			t.Fatalf("saved %+v, read %+v, %v", m, stored[m.Input], err)
		}
	})
	failureWithCount := measure.Measurement{Input: "x", Status: measure.Timeout, Instructions: new(int64(0))}
	if s.SaveMeasurement(measure.Key{Toolchain: "tools"}, "", "", failureWithCount) == nil {
		t.Error("a failure was stored as a number")
	}
}

func TestANewerSchemaIsRefused(t *testing.T) {
	dir := t.TempDir()
	open(t, dir).db.MustExec("PRAGMA user_version = 999")
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "newer tracker") {
		t.Errorf("got %v", err)
	}
}

func TestScratchIsClearedOnlyWhenNoRunIsLive(t *testing.T) {
	dir := t.TempDir()
	first := open(t, dir)
	scratch, err := first.TempDir()
	llvmtest.Must(t, err)
	open(t, dir).Close()
	if _, err := os.Stat(scratch); err != nil {
		t.Errorf("a live run lost its folder: %v", err)
	}
	first.Close()
	open(t, dir)
	if _, err := os.Stat(scratch); err == nil {
		t.Error("a dead run's folder is still there")
	}
}

func TestOnlyAFolderOfItsOwnIsHiddenFromGit(t *testing.T) {
	shared := filepath.Dir(llvmtest.Write(t, t.TempDir(), "notes", ""))
	for dir, want := range map[string]bool{t.TempDir(): true, shared: false} {
		if _, err := os.Stat(open(t, dir).Path(".gitignore")); (err == nil) != want {
			t.Errorf("%s: .gitignore: %v", dir, err)
		}
	}
}

func TestARememberedHashDoesNotOutliveItsContent(t *testing.T) {
	s, dir := open(t, t.TempDir()), t.TempDir()
	path := llvmtest.Write(t, dir, "opt", "one")
	info, err := os.Stat(path)
	llvmtest.Must(t, err)
	var old string
	llvmtest.Await(t, "the hash to be remembered", func() bool {
		old, err = s.HashFile(path)
		remembered, _ := findRow[string](s, "SELECT hash FROM file_hashes")
		return err == nil && remembered != nil
	})
	llvmtest.Write(t, dir, "opt", "two")
	llvmtest.Must(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
	if hash, err := s.HashFile(path); err != nil || hash == old {
		t.Errorf("the same size and mtime hid new content (%v)", err)
	}
	if cache.CopyFile(path, old, filepath.Join(dir, "copy")) == nil ||
		s.CopyHashed(path, old, filepath.Join(dir, "other")) == nil {
		t.Error("new content was kept under the old hash")
	}
}
