package trace

import (
	"cmp"
	"regexp"
	"strings"

	"tracker/measure"
)

var (
	namespaces  = strings.NewReplacer("llvm::", "", "(anonymous namespace)::", "", "{anonymous}::", "")
	wrapperName = regexp.MustCompile(`Pass ?Manager|PassAdaptor|AnalysisManager\w*Proxy|` +
		`^(Require|Invalidate)AnalysisPass<|^\w*(Repeated|Wrapper)Pass\b|^\w+Wrapper$|^OptFunction$`)
	analysisName = regexp.MustCompile(`^\w*(Analysis|AA|AAManager)$`)
	passName     = regexp.MustCompile(`^\w+Pass(<|$)`)
)

// Passes that LLVM only renamed.
var laterNames = map[string]string{
	"GVN":                        "GVNPass",
	"SROA":                       "SROAPass",
	"Simple Register Coalescing": "Register Coalescer",
	"ReachingDefAnalysis":        "Reaching Definitions Analysis",
	"Compressing EVEX instrs to VEX encoding when possible": "Compressing EVEX instrs when possible",
}

// A label is a span's canonical name, and the role that the name implies.
type label struct {
	name string
	role measure.Role
}

// A labelCache parses each name once, because a trace repeats few names very often.
type labelCache map[string]label

func (c labelCache) of(raw []byte) label {
	known, ok := c[string(raw)]
	if ok {
		return known
	}
	name := namespaces.Replace(string(raw))
	known.name = cmp.Or(laterNames[name], name)
	switch {
	case wrapperName.MatchString(name):
		known.role = measure.Wrapper
	case analysisName.MatchString(name):
		known.role = measure.Analysis
	case passName.MatchString(known.name):
		known.role = measure.Pass
	}
	c[string(raw)] = known
	return known
}

// inferRoles corrects the roles by nesting: whatever a wrapper runs is a pass,
// a pass that runs passes is a wrapper, and any other span within a pass is a part.
func inferRoles(spans []measure.Span) {
	runsPasses := make([]bool, len(spans))
	for _, span := range spans {
		isPass := span.Role == measure.Pass || span.Role == measure.Wrapper && !strings.Contains(span.Name, "Proxy")
		if isPass && span.Parent != measure.NoParent {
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
