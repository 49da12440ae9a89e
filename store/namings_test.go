package store

import (
	"strings"
	"testing"

	"tracker/measure"
)

func TestOnlyProfilesWithoutAConflictArePaired(t *testing.T) {
	first := measure.Naming{}
	plain := measure.Naming{Version: 1, Stripped: map[string]bool{"libc": false}}
	wider := measure.Naming{Version: 1, Stripped: map[string]bool{"libc": false, "libz": true}}
	debug := measure.Naming{Version: 1, Stripped: map[string]bool{"libc": true}}
	type namings = []measure.Naming
	for _, test := range []struct {
		stored   [2]namings
		conflict string
	}{
		{[2]namings{{first}, {first}}, ""},
		{[2]namings{{plain}, {wider}}, ""},
		{[2]namings{{first}, {first, debug}}, ""},
		{[2]namings{{plain, debug}, {plain}}, ""},
		{[2]namings{{first}, {plain}}, "the old side was profiled by an earlier tracker"},
		{[2]namings{{plain}, {debug}}, "only the new side was profiled with a debug file for libc"},
	} {
		s, err := Open(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		var sets [2]*measure.ResultSet
		for side, name := range []string{"old", "new"} {
			sets[side] = &measure.ResultSet{
				Key: measure.Key{Toolchain: name}, Inputs: []measure.Input{{Benchmark: "b", Hash: "in"}},
				ByInput: map[string]measure.Measurement{"in": {Status: measure.OK, Instructions: new(int64(1))}},
			}
			for _, naming := range test.stored[side] {
				libc := measure.Naming{Version: naming.Version, Stripped: map[string]bool{"": naming.Stripped["libc"]}}
				functions := []measure.Function{{Symbol: measure.Symbol{Name: libc.String()}, Instructions: 1}}
				key := measure.ProfileKey{Key: sets[side].Key, Naming: naming}
				if err := s.SaveProfile(key, "in", 0, functions); err != nil {
					t.Fatal(err)
				}
			}
		}
		p := &measure.Pair{From: sets[0], To: sets[1]}
		if err := s.loadPair(p, "", func(*measure.Pair) error { return nil }); err != nil {
			t.Fatal(err)
		}
		both, paired := p.Profiles["b"]
		if paired != (test.conflict == "") || paired != (p.NamingConflict == "") ||
			paired != (len(p.FileProfiles) > 0) || !strings.HasPrefix(p.NamingConflict, test.conflict) ||
			paired && both[0][0].Name != both[1][0].Name {
			t.Errorf("%v: got %v and %q", test.stored, p.Profiles, p.NamingConflict)
		}
	}
}
