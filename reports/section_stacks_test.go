package reports

import (
	"testing"

	"tracker/analysis/compare"
	"tracker/analysis/stackdiff"
)

func TestALeadSaysWhichFigureIsOfWhichFiles(t *testing.T) {
	cause := compare.StackCause{
		Kind: stackdiff.Calls, Function: "f", Callee: new("g"), FromCalls: new(int64(90)), ToCalls: new(int64(50)),
		Instructions: -1000, Impact: -1.5, Share: 70,
	}
	lead := &compare.Lead{
		FunctionCauses: compare.FunctionCauses{Causes: []compare.StackCause{cause}, Share: 70},
		Files:          []string{"a", "b"},
		Second:         &compare.FunctionCauses{Causes: []compare.StackCause{{Function: "h"}}, Share: 30},
		PatchLines:     []compare.SourceLine{{ShortFile: "a.cpp", Line: new(7)}},
		Whole:          &compare.WholeEffect{Files: 9, Impact: -0.5, AddedCalls: new(int64(-1200)), FilesWithCalls: new(8)},
	}
	holds(t, leadClause(lead).plain(sentenceWidth), "in f: 40 fewer calls to g (-1.50% on the 2 files examined). "+
		"That function accounts for 70% of the fall there, noise aside, and h for 30%. The patch changes f at a.cpp:7. "+
		"On all 9 files, the functions involved account for -0.50%, and that callee gets 1,200 fewer calls, in 8 files")

	lead.Causes[0].HostCompiler = true
	holds(t, leadClause(lead).plain(sentenceWidth), "the host compiler, not the patch's own code")
	lead.Causes[0].HostCompiler, lead.Causes[0].MayBeDueTo = false, new("caller")
	holds(t, leadClause(lead).plain(sentenceWidth), "may lie above it, in caller, which changed and makes fewer calls")
}
