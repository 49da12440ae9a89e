package pipeline

import (
	"cmp"
	"regexp"
	"strings"

	"tracker/measure"
)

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
	role measure.Role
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
		known.role = measure.Wrapper
	case analysisName.MatchString(name):
		known.role = measure.Analysis
	case passName.MatchString(known.name):
		known.role = measure.Pass
	}
	t[string(spelled)] = known
	return known
}

// settleRoles tells from their nesting what names cannot: whatever a wrapper runs
// is a pass, a pass that runs passes is a wrapper, and the rest of what is in a pass is part of it.
func settleRoles(spans []measure.Span) {
	runsPasses := make([]bool, len(spans))
	for _, span := range spans {
		if span.Parent != measure.NoParent && (span.Role == measure.Pass || span.Role == measure.Wrapper && !strings.Contains(span.Name, "Proxy")) {
			runsPasses[span.Parent] = true
		}
	}
	for i := range spans {
		span := &spans[i]
		if span.Role == measure.Phase && span.Parent != measure.NoParent {
			switch spans[span.Parent].Role {
			case measure.Wrapper:
				span.Role = measure.Pass
			case measure.Pass, measure.Analysis, measure.Part:
				span.Role = measure.Part
			}
		}
		if span.Role == measure.Pass && runsPasses[i] {
			span.Role = measure.Wrapper
		}
	}
}
