package store

import (
	"bytes"
	"fmt"
	"path/filepath"
	"reflect"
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

func TestEveryEarlierSchemaKeepsItsMeasurementsAndProfiles(t *testing.T) {
	for version := 3; version <= 8; version++ {
		dir := t.TempDir()
		old := sqlx.MustConnect("sqlite3", filepath.Join(dir, cache.DatabaseName)+"?_synchronous=OFF")
		for number := range version {
			script, err := migrations.ReadFile(fmt.Sprintf("schema/%03d.sql", number+1))
			llvmtest.Must(t, err)
			old.MustExec(string(script))
		}
		key := func(toolchain string) measure.ProfileKey {
			return measure.ProfileKey{Key: measure.Key{Toolchain: toolchain}}
		}
		old.MustExec(fmt.Sprint(`PRAGMA user_version = `, version, `;
			INSERT INTO setups VALUES (1, 'a', '', ''), (2, 'b', '', ''), (3, 'c', '', '');
			INSERT INTO measurements (id, setup, input, status, message, limit_ns, instructions, output_hash, problem) VALUES
				(1, 1, 'x', 'ok', '', 60, 100, 'out', ''), (2, 1, 'y', 'crash', 'boom', 60, NULL, NULL, ''),
				(3, 2, 'x', 'ok', '', 60, 101, 'out', ''), (4, 2, 'y', 'ok', '', 60, 5, 'other', ''),
				(7, 3, 'x', 'ok', '', 60, 102, 'out', '');
			INSERT INTO statistic_names VALUES (1, 'p'), (2, 'q');
			INSERT INTO statistics VALUES (1, 1, 7), (1, 2, 8), (3, 1, 7), (3, 2, 8), (7, 1, 7);
			INSERT INTO opcodes VALUES ('out', '{"ret":3}');
			INSERT INTO symbols VALUES (5, 'f', -1);
			INSERT INTO profile_sums VALUES (1, ?, ?)`),
			sumName(key("a"), []string{"x"}), cache.Compress(encodeProfile([]profileRow{{5, 100, 2, 1}})))
		// Each column that the version has gets values that tell it from the others, and that differ between the rows.
		var columns []string
		llvmtest.Must(t, old.Select(&columns, `SELECT name FROM pragma_table_info('measurements') WHERE name != 'id'`))
		for i, column := range columns {
			old.MustExec(fmt.Sprintf(`UPDATE measurements SET %s = %d + id / 7 WHERE %[1]s IS NULL
				AND status = 'ok' AND '%[1]s' != 'ir_changed'`, column, 10*i))
		}
		rowsOf := func(db *sqlx.DB) (rows []string) {
			for _, column := range columns {
				var values string
				llvmtest.Must(t, db.Get(&values, `SELECT group_concat(quote(`+column+`) ORDER BY setup, input) FROM measurements`))
				rows = append(rows, values)
			}
			return rows
		}
		before := rowsOf(old)
		llvmtest.Must(t, old.Close())

		s := open(t, dir)
		if after := rowsOf(s.db); !reflect.DeepEqual(after, before) {
			t.Errorf("version %d: the columns %v were\n%v\nand are\n%v", version, columns, before, after)
		}
		for toolchain, want := range map[string]string{"a": "map[p:7 q:8]", "b": "map[p:7 q:8]", "c": "map[p:7]"} {
			stored, err := s.Measurements(key(toolchain).Key)
			if x := stored["x"]; fmt.Sprint(x.Statistics) != want || x.Opcodes["ret"] != 3 || stored["y"].Statistics != nil {
				t.Errorf("version %d: read %+v, %v", version, stored, err)
			}
		}
		f := measure.Function{Symbol: measure.Symbol{Name: "f", Code: 1<<64 - 1}, Instructions: 100, Calls: 2}
		llvmtest.Must(t, s.SaveProfile(key("b"), "x", 0, []measure.Function{f}))
		llvmtest.Must(t, s.SaveProfileSum(key("b"), []string{"x"}))
		for _, toolchain := range []string{"a", "b"} {
			profile, err := s.Profile(key(toolchain), []string{"x"}, 0)
			if len(profile) != 1 || profile[0].Function != f || count(t, s, "symbols") != 1 {
				t.Errorf("version %d: read the profile %v, %v", version, profile, err)
			}
		}
	}
}
