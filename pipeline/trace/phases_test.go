package trace

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"tracker/measure"
)

// traceOf reads events that are given as a start, a duration, a name and a detail, in the order in which they end.
func traceOf(t *testing.T, events ...string) *measure.Trace {
	traced, err := ReadTimeTrace(strings.NewReader(strings.Join(events, ",") + `,{"pid":1,"ph":"M"}`))
	if err != nil {
		t.Fatal(err)
	}
	return traced
}

func eventOf(phase string, start, duration int, name, detail string) string {
	return fmt.Sprintf(`{"pid":1,"tid":1,"ph":%q,"ts":%d,"dur":%d,"name":%q,"args":{"detail":%q}}`,
		phase, start, duration, name, detail)
}

func TestEmissionIsWhatFollowsTheLastPrintedFunction(t *testing.T) {
	for last, want := range map[string]map[string]int64{
		"X86 Assembly Printer":  {measure.ModulePasses: 10, measure.ObjectEmission: 70, "X86 Assembly Printer": 20},
		"Dead Code Elimination": {measure.ModulePasses: 80, "Dead Code Elimination": 20},
	} {
		got := map[string]int64{}
		for _, cost := range traceOf(t, eventOf("X", 10, 20, "RunPass", last), eventOf("X", 10, 20, "OptFunction", "f"),
			eventOf("X", 0, 100, "OptModule", "a.c")).Passes() {
			got[cost.Name] = cost.Instructions
		}
		if !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	onlyData := traceOf(t, eventOf("X", 1, 90, "OptModule", "a.c"), eventOf("X", 0, 100, "CodeGenPasses", ""))
	if got := onlyData.Passes()[0]; got.Name != measure.ObjectEmission || got.Instructions != 90 {
		t.Errorf("got %+v", got)
	}
}

func TestHeadersAreReadFromBothKindsOfEvent(t *testing.T) {
	want := map[string]int64{"/usr/include/stdio.h": 40, "(clang)/stddef.h": 10}
	const outer = "/usr/lib/../include/stdio.h"
	for _, events := range [][]string{
		{eventOf("X", 20, 10, "Source", "/a/clang/15.0.6/include/stddef.h"), eventOf("X", 10, 50, "Source", outer)},
		{
			eventOf("b", 20, 0, "Source", "/b/clang/19/include/stddef.h"), eventOf("e", 30, 0, "Source", ""),
			eventOf("b", 10, 0, "Source", outer), eventOf("e", 60, 0, "Source", ""),
		},
	} {
		if got := traceOf(t, events...).Headers; !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestADeclarationPaysForItsExpressionsButNotForOtherDeclarations(t *testing.T) {
	traced := traceOf(t,
		eventOf("X", 11, 4, "EvaluateAsInt", "<a.cpp:2:3>"), eventOf("X", 20, 8, "InstantiateClass", "V<int>"),
		eventOf("X", 10, 30, "ParseFunctionDefinition", "f"), eventOf("X", 0, 100, "Frontend", ""))
	phases := map[string]bool{"Frontend: EvaluateAsInt": true, "Frontend: InstantiateClass": true}
	if got, want := traced.Declarations(phases), (map[string]int64{"V<int>": 8, "": 92}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	phases["Frontend: ParseFunctionDefinition"] = true
	want := map[string]int64{"V<int>": 8, "f": 22, "": 70}
	if got := traced.Declarations(phases); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
