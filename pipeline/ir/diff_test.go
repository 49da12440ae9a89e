package ir

import (
	"fmt"
	"strings"
	"testing"

	"tracker/measure"
)

func TestALongDiffShowsBothSidesAndWhereItIsCut(t *testing.T) {
	module := func(instruction string) string {
		var text strings.Builder
		for function := range 6 {
			fmt.Fprintf(&text, "define void @f%d() {\n", function)
			for i := range 300 {
				fmt.Fprintf(&text, "  %s i32 %d\n", instruction, i)
			}
			text.WriteString("}\n")
		}
		return text.String()
	}
	const limit = 4000
	old, new := module("load"), module("store")
	asText, _ := DiffText([]byte(old), []byte(new), limit)
	for _, d := range []measure.Diff{Diff(old, new, limit), asText} {
		removed, added := strings.Count(d.Text, "\n-  load"), strings.Count(d.Text, "\n+  store")
		if !d.Truncated || len(d.Text) > limit || removed == 0 || added != removed {
			t.Errorf("got %d removed and %d added lines in %d bytes:\n%s", removed, added, len(d.Text), d.Text)
		}
		for _, function := range strings.Split(d.Text, "--- from")[1:] {
			if !strings.Contains(function, "\n\\ Cut: ") {
				t.Errorf("no mark in:\n%s", function)
			}
		}
	}
}
