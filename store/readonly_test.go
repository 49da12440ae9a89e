package store

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
	"github.com/jmoiron/sqlx"

	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store/cache"
)

var openers = map[string]func(string) (*Store, error){"OpenReadOnly": OpenReadOnly, "OpenExisting": OpenExisting}

// firstSchemaFolder returns a folder with one snapshot, and the connection that wrote it.
// Until that is closed, everything is only in the write-ahead log.
func firstSchemaFolder(t *testing.T) (dir string, writer *sqlx.DB) {
	schema, err := migrations.ReadFile("schema/001.sql")
	llvmtest.Must(t, err)
	dir = t.TempDir()
	llvmtest.Write(t, dir, "open.lock", "")
	llvmtest.Write(t, dir, "use.lock", "")
	writer = sqlx.MustConnect("sqlite3", filepath.Join(dir, cache.DatabaseName)+"?"+databaseOptions)
	t.Cleanup(func() { writer.Close() })
	writer.MustExec(string(schema) + `
		PRAGMA user_version = 1;
		INSERT INTO tools VALUES ('tool', 'LLVM version 14.0.6', '', 1, 1, '');
		INSERT INTO snapshots VALUES ('before', 'opt', 'tool', '/build', 1);`)
	return dir, writer
}

func checkUpgraded(t *testing.T, s *Store) {
	t.Helper()
	if snapshots, err := s.SnapshotTools(); len(snapshots) != 1 {
		t.Errorf("read the snapshots %v: %v", snapshots, err)
	}
	// The first schema has no history.
	if _, err := s.HasPoint(1); err != nil {
		t.Error(err)
	}
	if err := s.SetSnapshot("before", nil); s.ReadOnly() && err == nil {
		t.Error("a read-only store took a write")
	}
}

// boundByPermissions reports whether file permissions bind this process. If
// not, it has run the test again in one that they do.
func boundByPermissions(t *testing.T) bool {
	const variable = "TRACKER_TEST_UNPRIVILEGED"
	if os.Geteuid() != 0 || os.Getenv(variable) != "" {
		return true
	}
	cmd := exec.Command("setpriv", "--bounding-set=-all", "--inh-caps=-all", os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"=1")
	if printed, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	return false
}

func forbidWrites(t *testing.T, path string) {
	llvmtest.Run(t, "", "chmod", "-R", "a-w", path)
	t.Cleanup(func() { llvmtest.Run(t, "", "chmod", "-R", "u+w", path) })
}

func TestAReaderUpgradesAnOlderDatabase(t *testing.T) {
	dir, writer := firstSchemaFolder(t)
	llvmtest.Must(t, writer.Close())
	s, err := OpenReadOnly(dir)
	llvmtest.Must(t, err)
	defer s.Close()
	checkUpgraded(t, s)
	llvmtest.Must(t, open(t, dir).SetSnapshot("before", nil))
	if snapshots, err := s.SnapshotTools(); err != nil || len(snapshots) != 0 {
		t.Errorf("the reader missed a later write, and read %v: %v", snapshots, err)
	}
}

func TestAnOlderDatabaseThatCannotBeWrittenIsReadFromACopy(t *testing.T) {
	if !boundByPermissions(t) {
		return
	}
	for name, openToRead := range openers {
		for _, state := range []string{"read-only folder", "read-only database", "log left by a kill"} {
			t.Run(name+"/"+state, func(t *testing.T) {
				dir, writer := firstSchemaFolder(t)
				if state == "log left by a kill" {
					killed := t.TempDir()
					llvmtest.Must(t, os.CopyFS(killed, os.DirFS(dir)))
					dir = killed
				}
				llvmtest.Must(t, writer.Close())
				database := filepath.Join(dir, cache.DatabaseName)
				if state == "read-only database" {
					forbidWrites(t, database)
				} else {
					forbidWrites(t, dir)
				}
				before := llvmtest.Run(t, "", "cat", database)

				s, err := openToRead(dir)
				llvmtest.Must(t, err)
				defer s.Close()
				checkUpgraded(t, s)
				if !s.ReadOnly() || llvmtest.Run(t, "", "cat", database) != before {
					t.Error("the database was opened to write")
				}
				opening := flock.New(s.Path("open.lock"))
				locked, err := opening.TryLock()
				llvmtest.Must(t, errors.Join(err, opening.Unlock()))
				if blocksRuns := name == "OpenExisting"; locked == blocksRuns {
					t.Errorf("a run could take its lock: %v", locked)
				}
			})
		}
	}
}

func TestReadersRefuseANewerSchema(t *testing.T) {
	dir := t.TempDir()
	open(t, dir).db.MustExec("PRAGMA user_version = 999")
	for name, openToRead := range openers {
		if _, err := openToRead(dir); err == nil || !strings.Contains(err.Error(), "newer tracker") {
			t.Errorf("%s gave %v", name, err)
		}
	}
}
