package ircheck

import (
	"bytes"
	"strings"
	"testing"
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
	for text, want := range map[string]Problem{
		"": Empty,
		triple + "@x = external global i32\ndeclare void @f()\n": Empty,
		triple + "@table = global i32 1\n":                       None,
		"define void @f() {\n}\n":                                NoTriple,
		functions("#1", "#1", "#0"):                              OptNone,
		functions("#1", "#3"):                                    OptNone,
		functions("noinline optnone"):                            OptNone,
		functions("#1", "#0", "#0"):                              None,
		functions("#2", "#2", "#3"):                              NoInline,
		functions("#2", "#0"):                                    None,
		functions(`section "a optnone #1 b" #0`):                 None,
	} {
		if got := read(text).Problem(); got != want {
			t.Errorf("got %q, want %q for:\n%s", got, want, text)
		}
	}
}

func TestWarningsNameAFewFiles(t *testing.T) {
	findings := Findings{}
	for _, file := range []string{"a", "b", "c", "d", "e"} {
		findings.Add(OptNone, file)
	}
	findings.Add(None, "f")
	if got := findings.Warnings(); len(got) != 1 || !strings.Contains(got[0], "optnone in a, b, c and 2 more") {
		t.Errorf("got %q", got)
	}
}

func FuzzLine(f *testing.F) {
	f.Add(triple + "define void @f() #0 {\nattributes #0 = { optnone }")
	f.Fuzz(func(t *testing.T, text string) {
		if read(text).Problem() == OptNone && !strings.Contains(text, "optnone") {
			t.Error("found an optnone that is not there")
		}
	})
}
