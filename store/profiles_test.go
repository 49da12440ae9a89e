package store

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"tracker/measure"
	"tracker/store/cache"
)

func TestProfilesAddUpAndTheirSumOutlivesThem(t *testing.T) {
	s, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	keys := 0
	rapid.Check(t, func(t *rapid.T) {
		keys++
		key, inputs, want := measure.Key{Toolchain: fmt.Sprint(keys)}, []string{"a", "b", "c"}, map[measure.Symbol]measure.FunctionCost{}
		named := measure.ProfileKey{Key: key}
		for _, input := range inputs {
			var functions []measure.Function
			for _, code := range rapid.SliceOfNDistinct(rapid.Uint64(), 1, 8, rapid.ID).Draw(t, "codes") {
				f := measure.Function{Symbol: measure.Symbol{Name: fmt.Sprint("f", code%3), Code: code}, Instructions: rapid.Uint64Max(1<<50).Draw(t, "cost"), Calls: code % 5}
				sum := want[f.Symbol]
				sum.Symbol, sum.Instructions, sum.Calls, sum.Files = f.Symbol, sum.Instructions+f.Instructions, sum.Calls+f.Calls, sum.Files+1
				want[f.Symbol], functions = sum, append(functions, f)
			}
			if err := s.SaveProfile(named, input, 0, functions); err != nil {
				t.Fatal(err)
			}
		}
		if err := s.SaveProfileSum(named, inputs); err != nil {
			t.Fatal(err)
		}
		os.RemoveAll(s.Path(cache.DetailsDir))
		profile, err := s.Profile(named, inputs, 0)
		got := map[measure.Symbol]measure.FunctionCost{}
		for _, f := range profile {
			got[f.Symbol] = f
		}
		if part, _ := s.Profile(named, inputs[:2], 0); err != nil || !maps.Equal(got, want) || part != nil {
			t.Fatalf("got %v, %v; and of two files %v", got, err, part)
		}
	})
}

func TestATornDetailIsAnAbsentOne(t *testing.T) {
	s, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if err := s.saveDetail(measure.Key{}, "name", []int{1, 2, 3}); err != nil {
		t.Fatal(err)
	}
	if kept, err := loadDetail[[]int](s, measure.Key{}, "name"); err != nil || len(*kept) != 3 {
		t.Fatal(kept, err)
	}
	files, _ := filepath.Glob(s.Path(cache.DetailsDir, "*", "*"))
	for _, size := range []int64{12, 0} {
		os.Truncate(files[0], size)
		if kept, err := loadDetail[[]int](s, measure.Key{}, "name"); kept != nil || err != nil {
			t.Errorf("cut to %d bytes: %v, %v", size, kept, err)
		}
	}
}

func FuzzDecodeProfile(f *testing.F) {
	f.Add(encodeProfile([]profileRow{{1, 2, 3, 4}, {300, 1 << 40, 0, 1}}))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		rows, err := decodeProfile(nil, encoded)
		if again, _ := decodeProfile(nil, encodeProfile(rows)); err == nil && fmt.Sprint(again) != fmt.Sprint(rows) {
			t.Errorf("%v came back as %v", rows, again)
		}
	})
}
