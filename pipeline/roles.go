package pipeline

import (
	"cmp"
	"regexp"
	"strings"
)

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

func (r Role) String() string { return [...]string{"phase", "pass", "analysis", "part", "wrapper"}[r] }

func (r Role) hasRow() bool { return r != Part && r != Wrapper }

var (
	namespaces   = strings.NewReplacer("llvm::", "", "(anonymous namespace)::", "", "{anonymous}::", "")
	wrapperName  = regexp.MustCompile(`Pass ?Manager|PassAdaptor|AnalysisManager\w*Proxy|^(Require|Invalidate)AnalysisPass<|^\w*(Repeated|Wrapper)Pass\b|^\w+Wrapper$|^OptFunction$`)
	analysisName = regexp.MustCompile(`^\w*(Analysis|AA|AAManager)$`)
	passName     = regexp.MustCompile(`^\w+Pass(<|$)`)
)

// Passes that LLVM renamed and did not otherwise replace.
var laterNames = map[string]string{
	"GVN":                        "GVNPass",
	"SROA":                       "SROAPass",
	"Simple Register Coalescing": "Register Coalescer",
	"ReachingDefAnalysis":        "Reaching Definitions Analysis",
	"Compressing EVEX instrs to VEX encoding when possible": "Compressing EVEX instrs when possible",
}

// A title is what a span's name alone says of it.
type title struct {
	name string
	role Role
}

// titles remembers each name that it has read, because a trace repeats few names very often.
type titles map[string]title

func (t titles) of(spelled []byte) title {
	known, ok := t[string(spelled)]
	if ok {
		return known
	}
	name := namespaces.Replace(string(spelled))
	known.name = cmp.Or(laterNames[name], name)
	switch {
	case wrapperName.MatchString(name):
		known.role = Wrapper
	case analysisName.MatchString(name):
		known.role = Analysis
	case passName.MatchString(known.name):
		known.role = Pass
	}
	t[string(spelled)] = known
	return known
}

// settleRoles tells from their nesting what names cannot: whatever a wrapper runs
// is a pass, a pass that runs passes is a wrapper, and the rest of what is in a pass is part of it.
func settleRoles(spans []Span) {
	runsPasses := make([]bool, len(spans))
	for _, span := range spans {
		if span.Parent != noParent && (span.Role == Pass || span.Role == Wrapper && !strings.Contains(span.Name, "Proxy")) {
			runsPasses[span.Parent] = true
		}
	}
	for i := range spans {
		span := &spans[i]
		if span.Role == Phase && span.Parent != noParent {
			switch spans[span.Parent].Role {
			case Wrapper:
				span.Role = Pass
			case Pass, Analysis, Part:
				span.Role = Part
			}
		}
		if span.Role == Pass && runsPasses[i] {
			span.Role = Wrapper
		}
	}
}
