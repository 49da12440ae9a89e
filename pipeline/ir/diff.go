package ir

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"tracker/measure"
	"tracker/measure/unidiff"
)

// Diff compares two normalized modules function by function, in a text of at most limit bytes.
func Diff(oldText, newText string, limit int) measure.Diff {
	diff := measure.Diff{Same: oldText == newText, Functions: []string{}}
	if diff.Same {
		return diff
	}
	old, new := newListing(oldText), newListing(newText)
	for _, name := range new.names {
		if old.bodies[name] != new.bodies[name] {
			diff.Functions = append(diff.Functions, name)
		}
	}
	for _, name := range old.names {
		if new.bodies[name] == "" {
			diff.Functions = append(diff.Functions, name)
		}
	}

	var text strings.Builder
	skipped := false
	limit -= len(unidiff.RestCut)
	// Leave room for up to four functions, however long the first one's diff is.
	share := limit / max(1, min(len(diff.Functions), 4))
	add := func(name string, sides func() (old, new string)) {
		if limit-text.Len() < min(share, 1<<10) {
			skipped = true
			return
		}
		from, to := sides()
		section, _ := udiff.ToUnified("from/"+name, "to/"+name, from, udiff.Lines(from, to), udiff.DefaultContextLines)
		kept := unidiff.Cut(section, min(share, limit-text.Len()))
		diff.Truncated = diff.Truncated || kept != section
		text.WriteString(kept)
	}
	for _, name := range diff.Functions {
		add(name, func() (string, string) {
			return withoutSharedStrings(renamedLike(old.bodies[name], new.bodies[name]), new.bodies[name])
		})
	}
	add("(outside functions)", func() (string, string) {
		return linesNotIn(old.rest, new.rest), linesNotIn(new.rest, old.rest)
	})
	if text.Len() == 0 && !diff.Truncated && !skipped { // only order or numbering differs
		add("(module)", func() (string, string) { return oldText, newText })
	}
	if skipped {
		diff.Truncated = true
		text.WriteString(unidiff.RestCut)
	}
	diff.Text = text.String()
	return diff
}

// linesNotIn returns the multiset difference of lines and others.
func linesNotIn(lines, others []string) string {
	spare := map[string]int{}
	for _, line := range others {
		spare[line]++
	}
	return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		spare[line]--
		return spare[line] >= 0
	}), "")
}
