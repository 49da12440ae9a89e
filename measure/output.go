package measure

// A Diff is how two modules differ when one opt prints both.
type Diff struct {
	Same      bool     `json:"same"`
	Text      string   `json:"text"` // a unified diff, function by function
	Truncated bool     `json:"truncated"`
	Functions []string `json:"functions"` // all that differ, in the text or not
}

// A OutputCheck is a second look at an input on both sides.
type OutputCheck struct {
	OutputHashes [2]string           `json:"OutputHashes"` // of the old and the new side, this time
	Normalizer   int                 `json:"Normalizer"`   // the version that made those hashes
	Remarks      [2]map[string]int64 `json:"Remarks"`      // nil where the tool gives none
	Diff         *Diff               `json:"Diff"`         // nil unless both outputs are IR that one side reads
}
