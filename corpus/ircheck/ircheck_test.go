package ircheck

import (
	"bytes"
	"strings"
	"testing"

	"tracker/measure"
)

const triple = "target triple = \"x86_64-pc-linux-gnu\"\n"

func read(text string) *Module {
	var m Module
	for line := range bytes.Lines([]byte(text)) {
		m.Line(line)
	}
	return &m
}

func TestProblems(t *testing.T) {
	const groups = "attributes #0 = { nounwind }\nattributes #1 = { noinline optnone }\nattributes #2 = { noinline }\nattributes #3 = { alwaysinline }\n"
	functions := func(attributes ...string) string {
		return triple + "define void @f() " + strings.Join(attributes, " {\n}\ndefine void @g() ") + " {\n}\n" + groups
	}
	for text, want := range map[string]measure.IRProblem{
		"": measure.EmptyModule,
		triple + "@x = external global i32\ndeclare void @f()\n": measure.EmptyModule,
		triple + "@table = global i32 1\n":                       measure.NoProblem,
		"define void @f() {\n}\n":                                measure.NoTriple,
		functions("#1", "#1", "#0"):                              measure.OptNone,
		functions("#1", "#3"):                                    measure.OptNone,
		functions("noinline optnone"):                            measure.OptNone,
		functions("#1", "#0", "#0"):                              measure.NoProblem,
		functions("#2", "#2", "#3"):                              measure.NoInline,
		functions("#2", "#0"):                                    measure.NoProblem,
		functions(`section "a optnone #1 b" #0`):                 measure.NoProblem,
	} {
		if got := read(text).Problem(); got != want {
			t.Errorf("got %q, want %q for:\n%s", got, want, text)
		}
	}
}

func TestWarningsNameAFewFiles(t *testing.T) {
	findings := measure.IRProblems{}
	for _, file := range []string{"a", "b", "c", "d", "e"} {
		findings.Add(measure.OptNone, file)
	}
	findings.Add(measure.NoProblem, "f")
	if got := findings.Warnings(); len(got) != 1 || !strings.Contains(got[0], "optnone in a, b, c and 2 more") {
		t.Errorf("got %q", got)
	}
}

func FuzzLine(f *testing.F) {
	f.Add(triple + "define void @f() #0 {\nattributes #0 = { optnone }")
	f.Fuzz(func(t *testing.T, text string) {
		if read(text).Problem() == measure.OptNone && !strings.Contains(text, "optnone") {
			t.Error("found an optnone that is not there")
		}
	})
}
