package reports

import (
	"fmt"
	"html/template"
	"slices"
	"strings"

	"tracker/analysis/compare"
	"tracker/analysis/stackdiff"
)

// A causeHunk is a hunk of the patch that holds a cause, or that changes the function of one.
type causeHunk struct {
	stackdiff.Hunk
	causes []int // the indexes of the lines that are causes
}

// causeHunks returns the hunks for the causes that a headline on this pipeline would name.
func causeHunks(c *compare.Comparison, p compare.Pipeline) (hunks []causeHunk) {
	causes, nearby := causeLines(c, p)
	for _, h := range p.Patch {
		if marked := linesIn(h, causes); len(marked)+len(linesIn(h, nearby)) > 0 {
			hunks = append(hunks, causeHunk{h, marked})
		}
	}
	return hunks
}

// causeLines returns the lines of the first rise and the first fall, in cost and in memory.
// The nearby lines are those that the patch changes in a function whose cause is at another line.
func causeLines(c *compare.Comparison, p compare.Pipeline) (causes, nearby []compare.SourceLine) {
	addLead := func(lead *compare.Lead) {
		if lead != nil {
			causes, nearby = append(causes, lead.Causes[0].SourceLine), append(nearby, lead.PatchLines...)
		}
	}
	type kind struct{ ofMemory, worse bool }
	seen := map[kind]bool{}
	for _, f := range c.Findings {
		k := kind{f.OfMemory(), f.Worse}
		if f.Pipeline != p.Name || f.Percent == nil || seen[k] {
			continue
		}
		seen[k] = true
		addLead(c.LeadOf(f))
		if f.HeapCause != nil {
			causes = append(causes, f.HeapCause.SourceLine)
		}
	}
	if len(seen) == 0 {
		addLead(p.Lead)
	}
	return causes, nearby
}

// linesIn returns the indexes of a hunk's lines that are among the wanted ones.
func linesIn(h stackdiff.Hunk, wanted []compare.SourceLine) (indexes []int) {
	for i, line := range h.Lines {
		if slices.ContainsFunc(wanted, func(w compare.SourceLine) bool {
			side := 1
			if w.OldLine {
				side = 0
			}
			return w.File != nil && w.Line != nil && *w.File == h.Files[side] && *w.Line == line.Numbers[side]
		}) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func causeHunksHTML(hunks []causeHunk) template.HTML {
	var out strings.Builder
	for _, h := range hunks {
		role := prose("The patch changes the cause's function here")
		if len(h.causes) > 0 {
			role = "The line of the cause is in bold"
		}
		caption := prosef("%s. %s. A line's instructions include what it calls, on the files examined.",
			userText(hunkName(h.Hunk)), role)
		fmt.Fprintf(&out, `<p class="quiet">%s</p>%s`, caption.HTML(), hunkHTML(h))
	}
	return template.HTML(out.String())
}

// otherHunksHTML collapses the hunks that a patch's section quotes, but for those that the page has shown.
func otherHunksHTML(p compare.Pipeline, patch section, shown []causeHunk, budget int) template.HTML {
	byTitle := map[prose]stackdiff.Hunk{}
	for _, h := range p.Patch {
		byTitle[userText(hunkName(h))] = h
	}
	patch.excerpts = filter(patch.excerpts, func(e excerpt) bool {
		return !slices.ContainsFunc(shown, func(h causeHunk) bool { return userText(hunkName(h.Hunk)) == e.title })
	})
	return excerptsHTML(patch, budget, func(e excerpt) string { return hunkHTML(causeHunk{Hunk: byTitle[e.title]}) })
}

var lineClasses = map[string]string{"+": "added", "-": "removed"}

// hunkHTML has every line of a hunk, since a part of one could show rewritten code as deleted.
func hunkHTML(h causeHunk) string {
	var out strings.Builder
	out.WriteString(`<div class="hunk"><table><thead><tr><th>Instructions<th>Runs<th>Line<th>Code<tbody>`)
	lines := annotatedLines(h.Hunk)
	indent := commonIndent(lines)
	for i, line := range lines {
		class := lineClasses[line.sign]
		if slices.Contains(h.causes, i) {
			class += " cause"
		}
		fmt.Fprintf(&out, `<tr class="%s"><td>%s<td>%s<td>%d<td>%s %s`,
			class, line.cost, line.runs, line.number, line.sign, escaped(strings.TrimPrefix(line.text, indent)))
	}
	return out.String() + "</table></div>"
}

// commonIndent returns the spaces with which every line begins, for which a phone has no room.
func commonIndent(lines []annotatedLine) string {
	var widths []int
	for _, line := range lines {
		if code := strings.TrimLeft(line.text, " "); code != "" {
			widths = append(widths, len(line.text)-len(code))
		}
	}
	if len(widths) == 0 {
		return ""
	}
	return strings.Repeat(" ", slices.Min(widths))
}
