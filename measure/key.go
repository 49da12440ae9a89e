package measure

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// A Key is all that decides a measurement besides its input.
type Key struct {
	Toolchain  string `db:"toolchain"`  // its fingerprint
	Invocation string `db:"invocation"` // the exact arguments
	Counter    string `db:"counter"`    // its identity
}

// Hash names a setup in one word.
func (s Key) Hash() string { return Hash(s.Toolchain, s.Invocation, s.Counter) }

// Hash returns one hash for a list of strings.
func Hash(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:])
}

// A SeriesKey is all that must stay the same for two commits to be compared.
type SeriesKey struct {
	Pipeline   string `db:"pipeline"`
	Counter    string `db:"counter"` // its identity
	Invocation string `db:"invocation"`
	Recipe     string `db:"recipe"`
	Listing    string `db:"listing"` // its hash
}
