package store

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/jmoiron/sqlx"

	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store/cache"
)

// releasedMigrations are the hashes of those on which databases in use were made.
var releasedMigrations = map[string]string{
	"schema/001.sql": "e9257e788b0d56e944a56fac54904b87315403fe3d11fc3ac09ad99ab1d80544",
	"schema/002.sql": "9e37302cd70ccd97e077c1d54cbfdc1cc10c9062809e14241e49422c4785950f",
	"schema/003.sql": "d61bfcf5226373181ab284209bbd4e053d1530d6e65a7e590cc5356704108244",
}

func TestReleasedMigrationsNeverChange(t *testing.T) {
	for name, want := range releasedMigrations {
		script, err := migrations.ReadFile(name)
		llvmtest.Must(t, err)
		if hash, _ := cache.Hash(bytes.NewReader(script)); hash != want {
			t.Errorf("the released migration %s has changed; add a new one instead", name)
		}
	}
}

func TestADatabaseOfTheFirstSchemaOpensWhole(t *testing.T) {
	schema, err := migrations.ReadFile("schema/001.sql")
	llvmtest.Must(t, err)
	dir := t.TempDir()
	old := sqlx.MustConnect("sqlite3", filepath.Join(dir, cache.DatabaseName))
	old.MustExec(string(schema) + `
		PRAGMA user_version = 1;
		INSERT INTO tools VALUES ('tool', 'LLVM version 14.0.6', '', 1, 1, '');
		INSERT INTO builds VALUES ('recipe', 'good', 'opt', 'A subject', 'tool');
		INSERT INTO failed_builds VALUES ('recipe', 'bad', 'Another', '[opt]', '', 'logs/bad.log');
		INSERT INTO snapshots VALUES ('before', 'opt', 'tool', '/build', 1);
		INSERT INTO setups VALUES (1, 'tools', 'opt -passes=dse', 'translate');
		INSERT INTO measurements VALUES
			(1, 1, 'a', 'ok', '', 60, 3, 26425251, 1152, 'output', NULL, NULL, NULL, 3, 2, '', NULL, NULL, NULL),
			(2, 1, 'b', 'error', 'junk', 60, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', NULL, NULL, NULL);
		INSERT INTO statistic_names VALUES (1, 'dse.NumFastStores');
		INSERT INTO statistics VALUES (1, 1, 7);`)
	llvmtest.Must(t, old.Close())

	s := open(t, dir)
	stored, err := s.Measurements(measure.Key{Toolchain: "tools", Invocation: "opt -passes=dse", Counter: "translate"})
	llvmtest.Must(t, err)
	if a, b := stored["a"], stored["b"]; *a.Instructions != 26425251 || a.Statistics["dse.NumFastStores"] != 7 || a.IRChanged != nil || b.Message != "junk" || b.Instructions != nil {
		t.Errorf("read %+v", stored)
	}
	product, _ := s.Product(Build{Recipe: "recipe", Source: "good"}, "opt")
	failed, _ := s.FailedBuild(Build{Recipe: "recipe", Source: "bad"}, "[opt]")
	if snapshots, _ := s.SnapshotTools(); product == nil || failed == nil || len(snapshots) != 1 {
		t.Errorf("read the product %v, the failure %v and the snapshots %v", product, failed, snapshots)
	}
	var migrated, fresh string
	const layout = `SELECT group_concat(sql) FROM (SELECT sql FROM sqlite_schema ORDER BY name)`
	llvmtest.Must(t, s.db.Get(&migrated, layout))
	llvmtest.Must(t, open(t, t.TempDir()).db.Get(&fresh, layout))
	if migrated != fresh {
		t.Errorf("its schema is\n%s\nand a new one's\n%s", migrated, fresh)
	}
}
