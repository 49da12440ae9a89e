package store

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store/cache"
)

func count(t *testing.T, s *Store, rows string) int {
	t.Helper()
	n, err := getRow[int](s, "SELECT count(*) FROM "+rows)
	llvmtest.Must(t, err)
	return n
}

func drawRows(t *rapid.T, label string) (rows []profileRow) {
	number := rapid.OneOf(rapid.Uint64Max(2), rapid.Uint64())
	for symbol := range uint64(8) {
		if rapid.Bool().Draw(t, label) {
			rows = append(rows, profileRow{symbol + 1, number.Draw(t, "cost"), number.Draw(t, "calls"), rapid.Uint64Range(1, 2).Draw(t, "files")})
		}
	}
	return rows
}

func TestADeltaGivesBackAnyProfile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, rows := drawRows(t, "base"), drawRows(t, "next")
		delta, err := cache.Decompress(encodeDelta(base, rows))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := applyDelta(base, delta); err != nil || !slices.Equal(got, rows) {
			t.Fatalf("got %v, %v, want %v", got, err, rows)
		}
	})
}

func FuzzApplyDelta(f *testing.F) {
	f.Add([]byte{1, 1, 2, 0, 4, 9, 1, 1, 1})
	f.Add([]byte{2, 1, 1})
	f.Fuzz(func(t *testing.T, delta []byte) {
		if rows, err := applyDelta([]profileRow{{1, 2, 3, 4}, {5, 6, 0, 1}}, delta); err == nil && len(rows) > 2+len(delta)/4 {
			t.Errorf("%v gave the rows %v", delta, rows)
		}
	})
}

func TestDroppingEqualRowsLeavesWhatDiffers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawRows(t, "a"), drawRows(t, "b")
		b = slices.Concat(slices.DeleteFunc(slices.Clone(a), func(r profileRow) bool { return r.symbol > 3 }),
			slices.DeleteFunc(b, func(r profileRow) bool { return r.symbol <= 3 }))
		without := func(rows, others []profileRow) []profileRow {
			return slices.DeleteFunc(slices.Clone(rows), func(r profileRow) bool { return slices.Contains(others, r) })
		}
		wantA, wantB := without(a, b), without(b, a)
		a, b = dropEqualRows(a, b)
		if !slices.Equal(a, wantA) || !slices.Equal(b, wantB) {
			t.Fatalf("got %v and %v, want %v and %v", a, b, wantA, wantB)
		}
	})
}

// commitOf has the same functions as its neighbours but for one, and a little noise.
func commitOf(number int) (measure.ProfileKey, []measure.Function) {
	random, functions := rand.New(rand.NewPCG(1, 1)), make([]measure.Function, 200)
	for i := range functions {
		functions[i] = measure.Function{Symbol: measure.Symbol{Name: fmt.Sprint("f", i)}, Instructions: random.Uint64N(1e9), Calls: 3}
	}
	functions[number%7].Instructions += uint64(number)
	functions[100].Code = uint64(number)
	return measure.ProfileKey{Key: measure.Key{Toolchain: fmt.Sprint(number)}}, functions
}

func TestSumsThatTwoProcessesSaveAreShortChainsOfDeltas(t *testing.T) {
	const commits = longestChain + 10
	dir, inputs := t.TempDir(), []string{"a"}
	var saving errgroup.Group
	for _, s := range []*Store{open(t, dir), open(t, dir)} {
		saving.Go(func() error {
			for number := range commits {
				key, functions := commitOf(number)
				if err := errors.Join(s.SaveProfile(key, "a", 0, functions), s.SaveProfileSum(key, inputs)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	llvmtest.Must(t, saving.Wait())
	s := open(t, dir)
	for number := range commits {
		key, want := commitOf(number)
		profile, err := s.Profile(key, inputs, 0)
		if len(profile) != len(want) || slices.ContainsFunc(profile, func(f measure.FunctionCost) bool { return !slices.Contains(want, f.Function) }) {
			t.Fatalf("commit %d has the profile %v, %v", number, profile, err)
		}
	}
	if whole, symbols := count(t, s, "profile_sums WHERE base IS NULL"), count(t, s, "symbols"); whole != 2 || symbols != 199+commits {
		t.Errorf("%d whole profiles, %d symbols", whole, symbols)
	}

	if _, err := s.db.Exec("DELETE FROM profile_sums WHERE base IS NULL"); err == nil {
		t.Error("a delta lost its base")
	}
	s.db.MustExec("PRAGMA foreign_keys = off; DELETE FROM profile_sums WHERE base IS NULL")
	key, _ := commitOf(5)
	if profile, err := s.Profile(key, inputs, 0); err == nil {
		t.Errorf("a delta without its base was read as %v", profile)
	}
	key, functions := commitOf(commits)
	llvmtest.Must(t, errors.Join(s.SaveProfile(key, "a", 0, functions), s.SaveProfileSum(key, inputs)))
	if profile, err := s.Profile(key, inputs, 0); len(profile) != len(functions) {
		t.Errorf("the damage spread to a new commit: %v", err)
	}
}

func TestCommitsShareWhatIsEqualAndKeepWhatIsNot(t *testing.T) {
	s, random := open(t, t.TempDir()), rand.New(rand.NewPCG(1, 2))
	m := measure.Measurement{Input: "a", Status: measure.OK, OutputHash: new("0"), Statistics: map[string]int64{}}
	for i := range 20 {
		m.Statistics[fmt.Sprint(`a "name" `, i)] = 1<<63 - 1 - int64(i)
	}
	var saved []measure.Measurement
	for number := range 90 {
		m.Instructions, m.Statistics = new(random.Int64()), maps.Clone(m.Statistics)
		if number%3 == 0 {
			m.OutputHash, m.Opcodes = new(fmt.Sprint(number)), measure.Opcodes{"ret": int64(number), "cmpxchg": 1 << 40}
			m.Statistics[fmt.Sprint("new", number)] = 1
			delete(m.Statistics, fmt.Sprint(`a "name" `, random.IntN(20)))
		}
		saved = append(saved, m)
		llvmtest.Must(t, s.SaveMeasurement(measure.Key{Toolchain: fmt.Sprint(number)}, "", "", m))
	}
	for number, want := range saved {
		if stored, err := s.Measurements(measure.Key{Toolchain: fmt.Sprint(number)}); !reflect.DeepEqual(stored["a"], want) {
			t.Fatalf("saved %+v, read %+v, %v", want, stored["a"], err)
		}
		var bySQL map[string]int64
		llvmtest.Must(t, s.db.QueryRow(`SELECT json_group_object(name, value) FROM statistics
			JOIN setups ON id = setup WHERE toolchain = ?`, fmt.Sprint(number)).Scan(fromJSON{&bySQL}))
		if !maps.Equal(bySQL, want.Statistics) {
			t.Fatalf("saved %v, and the view has %v", want.Statistics, bySQL)
		}
	}
	summaries, sets, whole := count(t, s, "summaries"), count(t, s, "statistic_sets"), count(t, s, "statistic_sets WHERE base IS NULL")
	if summaries != 30 || sets != 30 || whole < 2 || whole > 10 {
		t.Errorf("%d summaries and %d sets of statistics, %d of them whole", summaries, sets, whole)
	}
}

func TestAChangeToAnyOneFieldIsKept(t *testing.T) {
	s := open(t, t.TempDir())
	m := measure.Measurement{Input: "a", Status: measure.OK, Instructions: new(int64(0))}
	for field, value := range reflect.ValueOf(&m).Elem().Fields() {
		if slices.Contains([]string{"-", "input", "status", "opcodes"}, field.Tag.Get("db")) {
			continue
		}
		if value.Kind() == reflect.Pointer {
			value.Set(reflect.New(field.Type.Elem()))
			value = value.Elem()
		}
		switch value.Kind() {
		case reflect.String:
			value.SetString(field.Name)
		case reflect.Bool:
			value.SetBool(true)
		default:
			value.SetInt(int64(field.Offset))
		}
		key := measure.Key{Toolchain: field.Name}
		llvmtest.Must(t, s.SaveMeasurement(key, "", "", m))
		if stored, err := s.Measurements(key); !reflect.DeepEqual(stored["a"], m) {
			t.Fatalf("after %s, read %+v, %v", field.Name, stored["a"], err)
		}
	}
}

func TestOnlyTheLatestModulesAreRemembered(t *testing.T) {
	s := open(t, t.TempDir())
	for _, bitcode := range []string{"old", "recent", "new"} {
		llvmtest.Must(t, s.SaveModule(Module{Bitcode: bitcode}))
		s.db.MustExec(`UPDATE modules SET rowid = ? WHERE bitcode = 'recent'`, mostModules)
	}
	for bitcode, want := range map[string]bool{"old": false, "recent": true, "new": true} {
		if m, err := s.Module(bitcode, ""); err != nil || (m != nil) != want {
			t.Errorf("%s: %v, %v", bitcode, m, err)
		}
	}
}
