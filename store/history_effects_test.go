package store

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"tracker/measure"
)

func TestNeighborsAreTheNearestPointsOnEachBranch(t *testing.T) {
	s := open(t, t.TempDir())
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// a - b - c - d - e - f, and c - g. Only b and d have no point.
	for hash, parent := range map[string]string{"a": "", "b": "a", "c": "b", "d": "c", "e": "d", "f": "e", "g": "c"} {
		must(s.SaveCommits([]measure.Commit{{Hash: hash, Parent: parent}}))
	}
	series, err := s.SaveSeries(measure.SeriesKey{}, Listing{}, nil)
	must(err)
	points := map[string]measure.PointKey{}
	for _, hash := range []string{"a", "c", "e", "f", "g"} {
		commit, err := s.Commit(hash)
		must(err)
		points[hash] = measure.PointKey{SeriesID: series, Commit: commit.ID}
		must(s.SavePoint(points[hash], measure.Key{Toolchain: hash}, "", nil, nil))
	}
	for hash, want := range map[string]string{"a": "[c true]", "c": "[a false e true g true]", "f": "[e false]"} {
		neighbors, err := s.Neighbors(points[hash])
		must(err)
		var got []string
		for _, n := range neighbors {
			got = append(got, fmt.Sprint(n.Toolchain, " ", n.Later))
		}
		if slices.Sort(got); fmt.Sprint(got) != want {
			t.Errorf("%s has the neighbors %v, want %s", hash, got, want)
		}
	}
}

func TestASensitivityIsLentOnlyWithinItsReleaseAndCommand(t *testing.T) {
	s := open(t, t.TempDir())
	set := func(toolchain, version, invocation string) *measure.ResultSet {
		set := &measure.ResultSet{Key: measure.Key{Toolchain: toolchain, Invocation: invocation}}
		set.Toolchain.Version = version
		return set
	}
	saved := measure.Sensitivity{{Name: "steady", Code: 1}: {}, {Name: "hash", Code: 2}: {Loops: measure.Variance{File: 0.5}}}
	if err := s.SaveSensitivity(set("one", "LLVM version 19.1.0", "O3"), saved); err != nil {
		t.Fatal(err)
	}
	for other, want := range map[*measure.ResultSet]measure.Sensitivity{
		set("one", "LLVM version 19.1.0", "O3"): saved,
		set("two", "LLVM version 19.1.7", "O3"): saved,
		set("two", "LLVM version 22.1.0", "O3"): nil,
		set("one", "LLVM version 19.1.0", "O2"): nil,
	} {
		id, idErr := s.SensitivityID(&measure.Pair{From: other, To: other})
		got, err := s.Sensitivity(id)
		if idErr != nil || err != nil || !maps.Equal(got, want) {
			t.Errorf("%+v, %s: got %v, %v, %v", other.Key, other.Toolchain.Version, got, idErr, err)
		}
	}
}
