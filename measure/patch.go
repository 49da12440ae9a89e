package measure

// A Patch is how the sources of two revisions differ.
type Patch struct {
	Hunks []Hunk `json:"hunks"`
	// Omitted counts the files whose hunks were left out, because the patch is too large.
	Omitted int `json:"omitted"`
	// OtherFiles counts the changed files that are no sources, and that a build may read, such as a Makefile.
	OtherFiles int `json:"other_files"`

	// Inspected is set if both sides' tools were at hand, which the rest needs.
	Inspected bool `json:"inspected"`
	// OtherCopies name the inline functions whose source the patch cannot have changed, and whose code differs
	// because the linker took another object file's copy.
	OtherCopies []string `json:"other_copies"`
	// LinesWithCode are those of the patched files that have instructions in the new side's changed functions.
	LinesWithCode []SourceLine `json:"lines_with_code"`
}

// A Hunk is one run of changed lines, with some context. Arrays hold the old side, then the new.
type Hunk struct {
	Files [2]string   `json:"files"` // from the top of the repository; empty on a side that lacks the file
	Lines []PatchLine `json:"lines"`
}

// A PatchLine is a line of a hunk. Its number is zero on a side that lacks it.
type PatchLine struct {
	Numbers [2]int `json:"numbers"`
	Text    string `json:"text"`
}

// Changed reports whether the line was added or removed.
func (l PatchLine) Changed() bool { return l.Numbers[0] == 0 || l.Numbers[1] == 0 }
