package measure

import (
	"cmp"
	"errors"
	"maps"
	"slices"
)

// A Trace is what one run of a tool did, and when. Its unit is the instruction.
type Trace struct {
	Spans []Span // each after its parent
	// Headers has the front end's cost in each included file, without the files that it includes in turn.
	Headers map[string]int64
}

// A Span is one run of a pass, or of something else that LLVM times.
type Span struct {
	Name     string
	Role     Role
	Function string // of the IR; empty for work on the whole module, or where LLVM does not say
	Parent   int    // an index, or NoParent
	Thread   int
	// Declaration is the name or the location of what a phase of the front end worked on, if clang says.
	Declaration string

	Start, Duration int64
	Self            int64 // its duration minus its children's
}

const NoParent = -1

// ErrNoTrace is the error for a tool that ran, but did not say what its passes cost.
var ErrNoTrace = errors.New("the tool wrote no trace of its passes")

func (s *Span) End() int64 { return s.Start + s.Duration }

// A Role says what a span is, and so which row of a table is charged for it.
type Role uint8

const (
	Phase    Role = iota // work around the passes, such as parsing or linking
	Pass                 // of either pass manager
	Analysis             // of the new pass manager; the old one runs its analyses as passes
	Part                 // a step within a pass or an analysis, which is charged for it
	Wrapper              // runs passes or finds analyses, and is charged to no row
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

// A PassCost is the self cost of a pass or an analysis, in instructions. Its numbers can be summed over files.
type PassCost struct {
	Name         string `json:"name"` // its class, such as DSEPass
	Analysis     bool   `json:"analysis"`
	Instructions int64  `json:"instructions"`
	Runs         int64  `json:"runs"`
	// Requested is the cost of the analyses that ran because a pass asked for them.
	Requested int64 `json:"requested"`
	// Phase is set for work around the passes. Within divides its instructions by the phase that it ran in.
	// Costs that an earlier version stored have neither.
	Phase  bool             `json:"phase,omitempty"`
	Within map[string]int64 `json:"within,omitempty"`
}

// Passes returns the cost of each pass, analysis and phase, the largest first.
func (t *Trace) Passes() []PassCost {
	return t.costsBy(func(*Span) string { return "" })[""]
}

// PassesByFunction is Passes for each IR function. Work on the whole module is under the empty name.
func (t *Trace) PassesByFunction() map[string][]PassCost {
	return t.costsBy(func(span *Span) string { return span.Function })
}

func (t *Trace) costsBy(groupOf func(*Span) string) map[string][]PassCost {
	type key struct{ group, name string }
	rows := map[key]*PassCost{}
	// For each span, the row that is charged for it, and the row of the nearest enclosing pass.
	charged, requesters := make([]*PassCost, len(t.Spans)), make([]*PassCost, len(t.Spans))
	outer := make([]string, len(t.Spans)) // for a phase, the nearest one around it that has another name
	for i := range t.Spans {
		span := &t.Spans[i]
		if span.Parent != NoParent {
			charged[i], requesters[i] = charged[span.Parent], requesters[span.Parent]
		}
		if span.Role.HasRow() {
			k := key{groupOf(span), span.Name}
			if rows[k] == nil {
				rows[k] = &PassCost{Name: span.Name, Analysis: span.Role == Analysis, Phase: span.Role == Phase}
			}
			charged[i] = rows[k]
			charged[i].Runs++
		}
		if span.Role == Phase && span.Parent != NoParent && t.Spans[span.Parent].Role == Phase {
			outer[i] = t.Spans[span.Parent].Name
			if outer[i] == span.Name {
				outer[i] = outer[span.Parent]
			}
			charged[i].addWithin(outer[i], span.Self)
		}
		switch span.Role {
		case Wrapper:
			charged[i], requesters[i] = nil, nil
		case Pass:
			requesters[i] = charged[i]
		}
		if row := charged[i]; row != nil {
			row.Instructions += span.Self
			if row.Analysis && requesters[i] != nil {
				requesters[i].Requested += span.Self
			}
		}
	}
	groups := map[string][]PassCost{}
	byCost := func(a, b key) int {
		return cmp.Or(cmp.Compare(rows[b].Instructions, rows[a].Instructions), cmp.Compare(a.name, b.name))
	}
	for _, k := range slices.SortedFunc(maps.Keys(rows), byCost) {
		groups[k.group] = append(groups[k.group], *rows[k])
	}
	return groups
}

func (c *PassCost) addWithin(parent string, instructions int64) {
	if parent == "" {
		return
	}
	if c.Within == nil {
		c.Within = map[string]int64{}
	}
	c.Within[parent] += instructions
}

// HasAnalyses reports whether analyses have rows of their own, or else are part of the passes that requested them.
func HasAnalyses(costs []PassCost) bool {
	return slices.ContainsFunc(costs, func(cost PassCost) bool { return cost.Analysis })
}

// Comparable returns two sides' costs on equal terms. If only one side has
// rows for analyses, it folds them into the passes that asked for them.
func Comparable(from, to []PassCost) (fairFrom, fairTo []PassCost, folded bool) {
	if HasAnalyses(from) == HasAnalyses(to) || len(from) == 0 || len(to) == 0 {
		return from, to, false
	}
	return FoldAnalyses(from), FoldAnalyses(to), true
}

// FoldAnalyses charges each analysis to the pass that asked for it.
func FoldAnalyses(costs []PassCost) (passes []PassCost) {
	for _, cost := range costs {
		if !cost.Analysis {
			cost.Instructions, cost.Requested = cost.Instructions+cost.Requested, 0
			passes = append(passes, cost)
		}
	}
	return passes
}
