package pipeline

import (
	"context"
	"io"
	"slices"
	"strings"

	"tracker/measure"

	"github.com/aymanbagabas/go-udiff"
)

// DiffLimit is the usual size past which a Diff's text is cut.
const DiffLimit = 16 << 10

const outsideFunctions = "(outside functions)"

// Diff compares two modules as this runner's opt prints them, in a text of at most limit bytes.
func (r *Runner) Diff(ctx context.Context, old, new Buffer, limit int) (measure.Diff, error) {
	var texts [2]strings.Builder
	for i, module := range []Buffer{old, new} {
		err := r.print(ctx, module, func(printed io.Reader) error { return normalise(printed, &texts[i], func([]byte) {}) })
		if err != nil {
			return measure.Diff{}, err
		}
	}
	return diffModules(texts[0].String(), texts[1].String(), limit), nil
}

func diffModules(oldText, newText string, limit int) measure.Diff {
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
	// No function may crowd out the next few.
	share := limit / max(1, min(len(diff.Functions), 4))
	add := func(name string, sides func() (old, new string)) {
		if limit-text.Len() < min(share, 1<<10) {
			diff.Truncated = true
			return
		}
		from, to := sides()
		section, _ := udiff.ToUnified("from/"+name, "to/"+name, from, udiff.Lines(from, to), udiff.DefaultContextLines)
		if room := min(share, limit-text.Len()); len(section) > room {
			section, diff.Truncated = section[:strings.LastIndexByte(section[:room], '\n')+1], true
		}
		text.WriteString(section)
	}
	for _, name := range diff.Functions {
		add(name, func() (string, string) {
			return withoutSharedStrings(renamedLike(old.bodies[name], new.bodies[name]), new.bodies[name])
		})
	}
	add(outsideFunctions, func() (string, string) { return unshared(old.rest, new.rest), unshared(new.rest, old.rest) })
	if text.Len() == 0 && !diff.Truncated { // only order or numbering differs
		add("(module)", func() (string, string) { return oldText, newText })
	}
	diff.Text = text.String()
	return diff
}

// unshared returns the lines that others lacks, or has fewer of.
func unshared(lines, others []string) string {
	spare := map[string]int{}
	for _, line := range others {
		spare[line]++
	}
	return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		spare[line]--
		return spare[line] >= 0
	}), "")
}
