package unidiff

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const header = "--- from/f\n+++ to/f\n@@ -1,5 +1,5 @@\n"

func TestACutKeepsBothSidesOfAChange(t *testing.T) {
	const rewritten = header + " a\n-b\n-c\n-d\n+B\n+C\n+D\n e\n"
	for _, c := range []struct {
		diff  string
		lines int
		want  string
	}{
		{rewritten, 11, rewritten},
		{rewritten, 10, header + " a\n-b\n-c\n+B\n+C\n\\ Cut: 1 removed and 1 added lines are not shown.\n"},
		{rewritten, 6, header + " a\n\\ Cut: 3 removed and 3 added lines are not shown.\n"},
		{"-a\n-b\n-c\n-d\n-e\n+A\n", 5, "-a\n-b\n-c\n+A\n\\ Cut: 2 removed and 0 added lines are not shown.\n"},
		{"-a\n-b\n+A\n+B\n" + RestCut, 3, "-a\n+A\n\\ Cut: at least 1 removed and 1 added lines are not shown.\n"},
		{"--- from x\n-b\n\\ No newline at end of file\n+A\n+B\n", 4,
			"--- from x\n+A\n\\ Cut: 1 removed and 1 added lines are not shown.\n"},
	} {
		if got := CutToLines(c.diff, c.lines); got != c.want {
			t.Errorf("in %d lines, got:\n%swant:\n%s", c.lines, got, c.want)
		}
	}
}

func TestACutFitsAndAccountsForEveryChangedLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		diff := header
		for range rapid.IntRange(1, 4).Draw(t, "changes") {
			for _, sign := range []string{" ", "-", "+"} {
				line := sign + strings.Repeat("x", rapid.IntRange(0, 80).Draw(t, "width")) + "\n"
				diff += strings.Repeat(line, rapid.IntRange(1, 20).Draw(t, "lines"))
			}
		}
		limit := rapid.IntRange(longestMark, 3000).Draw(t, "limit")
		short := Cut(diff, limit)
		if len(short) > limit {
			t.Fatalf("got %d bytes", len(short))
		}
		if short == diff {
			return
		}
		all, kept := Parse(diff), Parse(short)
		want := fmt.Sprintf(" %d removed and %d added",
			count(all, Removed)-count(kept, Removed), count(all, Added)-count(kept, Added))
		last := len(kept) - 1
		if !strings.Contains(kept[last].Text, want) || kept[max(last-1, 0)].Kind == Removed {
			t.Fatalf("want both sides and%s in:\n%s", want, short)
		}
	})
}

func TestADiffThatStopsWithinAHunkIsRepaired(t *testing.T) {
	const whole = "--- from/g\n+++ to/g\n@@ -1 +1,2 @@\n-a\n+A\n+B\n"
	for stored, want := range map[string]string{
		header + " a\n-b\n-c\n" + whole:     header + " a\n" + RestCut + whole,
		whole + header + "-b\n-c\n-d\n+B\n": whole + header + "-b\n+B\n" + RestCut,
		header + "-a\n-b\n c\n":             header + "-a\n-b\n c\n" + RestCut,
		whole:                               whole + RestCut,
		header + "-a\n" + RestCut:           header + "-a\n" + RestCut,
		"":                                  "",
	} {
		if got := Repair(stored); got != want {
			t.Errorf("got:\n%swant:\n%s", got, want)
		}
	}
}
