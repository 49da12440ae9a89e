package reports

import (
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/measure"
)

// rewritten has two long diffs of rewritten code: a whole one, and one that was stored cut within its removed lines.
func rewritten(t testing.TB) *compare.Comparison {
	const header = "--- from/f\n+++ to/f\n@@ -1,201 +1,201 @@\n entry:\n"
	removed, added := strings.Repeat("-  load\n", 200), strings.Repeat("+  store\n", 200)
	e := newExperiment("words")
	for _, file := range []struct {
		name string
		diff measure.Diff
	}{
		{"whole.c", measure.Diff{Text: header + removed + added}},
		{"stored.c", measure.Diff{Text: header + removed, Truncated: true}},
	} {
		e.checkOutput(e.add("b", file.name, e.succeeded(1e9, 80), e.succeeded(1e9, 70)), file.diff)
	}
	return e.compare(t, "O3")
}

func TestNoFormatShowsRewrittenCodeAsDeleted(t *testing.T) {
	c := rewritten(t)
	holds(t, rendered(t, Markdown, c),
		"-  load\n+  store\n", "+  store\n\\ Cut: 188 removed and 188 added lines are not shown.\n",
		" entry:\n\\ Cut: the rest is not shown")
	holds(t, rendered(t, JSON, c), ` entry:\n\\ Cut: the rest is not shown`)
}
