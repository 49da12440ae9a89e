package store

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tracker/measure"
)

func TestThePairGetsItsChosenStacksAndTheCallsOfAllInputs(t *testing.T) {
	s := open(t, t.TempDir())
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	p := &measure.Pair{From: &measure.ResultSet{}, To: &measure.ResultSet{Key: measure.Key{Toolchain: "new"}}}
	for side, set := range p.Sets() {
		set.ByInput = map[string]measure.Measurement{}
		for hash, calls := range map[string][2]uint64{"a": {1, 5}, "b": {2, 3}, "c": {4, 4}, "d": {7, 6}} {
			set.Inputs = append(set.Inputs, measure.Input{Benchmark: "all", Hash: hash})
			set.ByInput[hash] = measure.Measurement{Status: measure.OK, Instructions: new(int64(calls[side]))}
			// Its code differs between the sides, so each has its own symbol.
			f := measure.Function{Symbol: measure.Symbol{Name: "f", Code: uint64(1 + side)}, Calls: calls[side]}
			check(s.SaveProfile(set.ProfileKey(), hash, 0, []measure.Function{f}))
			check(s.SaveStacks(set.ProfileKey(), hash, Stacks{Result: &measure.CallTree{}}))
		}
	}
	check(s.SaveExamined(p, []measure.Input{{Hash: "a"}, {Hash: "c"}}))
	check(s.loadPair(p, "", func(*measure.Pair) error { return nil }))
	if got := slices.Sorted(maps.Keys(p.Stacks)); !slices.Equal(got, []string{"a", "c"}) {
		t.Errorf("got the stacks of %q", got)
	}
	if got := p.CallSpreads["all"]["f"]; got != (measure.CallSpread{More: 2, Fewer: 1}) {
		t.Errorf("got %+v", got)
	}
}

func TestAnyCallTreeIsReadBackInEitherForm(t *testing.T) {
	s := open(t, t.TempDir())
	rapid.Check(t, func(t *rapid.T) {
		want := Stacks{Result: new(rapid.Make[measure.CallTree]().Draw(t, "tree"))}
		var key measure.ProfileKey
		// Gob, the earlier form, also makes empty lists nil.
		if err := s.saveGob(key.Key, stacksName(key, "a"), want); err != nil {
			t.Fatal(err)
		}
		old, err := s.Stacks(key, "a")
		if err != nil || fmt.Sprint(*old.Result) != fmt.Sprint(*want.Result) {
			t.Fatalf("from gob: %+v, %v", old, err)
		}
		if err := s.SaveStacks(key, "a", want); err != nil {
			t.Fatal(err)
		}
		if got, err := s.Stacks(key, "a"); !reflect.DeepEqual(got, old) {
			t.Fatalf("got %+v, %v", got, err)
		}
		packed := packTree(want.Result)
		if tree, err := unpackTree(packed[:rapid.IntRange(1, len(packed)-1).Draw(t, "cut")]); err == nil {
			t.Fatalf("a part was read as %+v", tree)
		}
	})
}
