package compare

// The types in this file say why a pipeline's cost changed, and what the change did.

// A Cause names what gained or lost the most instructions in the direction of
// a change. Only a significant row is named.
type Cause struct {
	Pass     *Pass     `json:"pass"`
	Function *Function `json:"function"`
}

// A Pass is the self cost of a pass or an analysis, in instructions, on the files that were traced.
type Pass struct {
	Name     string `json:"name"`
	Analysis bool   `json:"analysis"`
	Change
	// Impact is the change in percent of the whole cost of those files.
	Impact float64 `json:"impact_percent"`
	// Partial is set if they are only some of the files that the figure beside it is about.
	Partial bool `json:"partial,omitempty"`
}

// A Function is the self cost of one of the compiler's functions, in instructions.
// It is zero on a side on which the function did not run.
type Function struct {
	Name       string `json:"name"`
	FormerName string `json:"former_name,omitempty"` // if it seems to have been renamed
	Change
	// Impact is the change in percent of the whole cost.
	Impact    float64 `json:"impact_percent"`
	FromCalls int64   `json:"from_entries"`
	ToCalls   int64   `json:"to_entries"`
	// CodeChanged is nil for code that has no symbol, or that ran on one side only.
	CodeChanged *bool `json:"code_changed"`
}

// Coverage says how much of the compared files a table is about.
type Coverage struct {
	Files   int     `json:"files"`
	Percent float64 `json:"percent"` // of the old side's instructions
}

// ChangeCoverage says whether the corpus ran the code that differs between two revisions.
type ChangeCoverage struct {
	// Changed is the number of functions whose machine code is new or differs.
	Changed int `json:"changed"`
	// Ran are those of them that ran, on the most files first. NotRun are the others.
	Ran    []CoveredFunction `json:"ran"`
	NotRun []string          `json:"not_run"`
}

// A CoveredFunction function changed, and ran.
type CoveredFunction struct {
	Name  string `json:"name"`
	Files int    `json:"files"`
}

// A Blame says what made a file's outputs differ.
type Blame string

// The blames.
const (
	Unchecked Blame = "unchecked" // it was not among the files that were looked at again
	ByPasses  Blame = "passes"
	ByPrinter Blame = "printer"  // one release prints both outputs alike
	Unstable  Blame = "unstable" // a side gave another output the second time
)

// An Output describes how a file's output changed.
type Output struct {
	Blame     Blame    `json:"blame"`
	Functions []string `json:"functions,omitempty"` // of the IR, that differ
	Diff      string   `json:"diff,omitempty"`      // unified
	Truncated bool     `json:"diff_truncated,omitempty"`
}
