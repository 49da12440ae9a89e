package measure

import "errors"

// A Trace is what one run of a tool did, and when. Its unit is the instruction.
type Trace struct {
	Spans []Span // each after its parent
}

// A Span is one run of a pass, or of something else that LLVM times.
type Span struct {
	Name     string
	Role     Role
	Function string // of the IR; empty for work on the whole module, or where LLVM does not say
	Parent   int    // an index, or noParent
	Thread   int

	Start, Duration int64
	Self            int64 // what its children leave of its duration
}

const NoParent = -1

// ErrNoTrace is the error for a tool that ran, but did not say what its passes cost.
var ErrNoTrace = errors.New("the tool wrote no trace of its passes")

func (s *Span) End() int64 { return s.Start + s.Duration }

// A Role says what a span is, and so who pays for it.
type Role uint8

// The roles.
const (
	Phase    Role = iota // work around the passes, such as parsing or linking
	Pass                 // of either pass manager
	Analysis             // of the new pass manager; the old one runs its analyses as passes
	Part                 // a step within a pass or an analysis, which pays for it
	Wrapper              // runs passes or finds analyses, and is charged to nobody
)

func (r Role) String() string {
	return [...]string{"phase", "pass", "analysis", "part", "wrapper"}[r]
}

func (r Role) HasRow() bool { return r != Part && r != Wrapper }

// A FileTrace is one side's run of one file, traced in full.
type FileTrace struct {
	Trace   *Trace // nil if the run failed, or gives none
	Command string // repeats the run in a shell; empty if the input could not be prepared
	Problem string // why Trace is missing
}
