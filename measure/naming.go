package measure

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// A Naming is what decides the names in a profile, apart from the tools themselves. It changes no count.
// The zero Naming is the first release's, which read no debug files and had one name for all unnamed code in a file.
type Naming struct {
	Version int `json:"version"`
	// Stripped says of each stripped executable or library, by its short name, whether a debug file gave its symbols.
	Stripped map[string]bool `json:"stripped,omitempty"`
}

// String is equal for equal namings, and empty for the zero one.
func (n Naming) String() string {
	if n.Version == 0 {
		return ""
	}
	text, _ := json.Marshal(n) // it always encodes, and in sorted order
	return string(text)
}

// Conflict says why the old side's profiles cannot be compared with the new side's, or returns "". The same function
// would have two names, and seem to vanish on one side and appear on the other.
func (n Naming) Conflict(next Naming) string {
	side := map[bool]string{true: "old", false: "new"}
	if n.Version != next.Version {
		return fmt.Sprintf("the %s side was profiled by an earlier tracker, which named functions in another way; "+
			"run with --explain all to profile it again", side[n.Version < next.Version])
	}
	for _, name := range slices.Sorted(maps.Keys(n.Stripped)) {
		if hasDebugFile, stripped := next.Stripped[name]; stripped && hasDebugFile != n.Stripped[name] {
			return fmt.Sprintf("only the %s side was profiled with a debug file for %s; "+
				"install one for both sides or for neither, and run with --explain all", side[n.Stripped[name]], name)
		}
	}
	return ""
}

// A ProfileKey is everything that determines a profile, other than its input and layout.
type ProfileKey struct {
	Key
	Naming Naming
}
