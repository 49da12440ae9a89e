package reports

import (
	"fmt"
	"html/template"
	"strings"

	"tracker/measure/unidiff"
)

// excerptsHTML collapses each of a section's excerpts. Past budget bytes
// a failure keeps only one line, and diffs are left out whole.
func excerptsHTML(s section, budget int, renderDiff func(excerpt) string) template.HTML {
	if len(s.excerpts) == 0 {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, `<div class="excerpts" role="group" aria-label="%s">`, escaped(s.title))
	for i, e := range s.excerpts {
		full := out.Len() >= budget
		if full && e.isDiff {
			fmt.Fprintf(&out, `<p class="quiet cut">The page has no room for %s; `+
				`<code>--format json</code> has every one.</p>`, Plural(len(s.excerpts)-i, "more diff"))
			break
		}
		tag, body := "<details>", ""
		switch {
		case e.isDiff:
			body = renderDiff(e)
		case full:
			body = "<pre>" + escaped(elide(errorLine(e.text), sentenceWidth)) + "</pre>"
		default:
			body = "<pre>" + escaped(e.text) + "</pre>"
			if i == 0 {
				tag = "<details open>"
			}
		}
		fmt.Fprintf(&out, "%s<summary>%s</summary>%s</details>\n", tag, e.title.HTML(), body)
	}
	return template.HTML(out.String() + "</div>")
}

type tagPair struct{ open, close string }

var diffTags = map[unidiff.Kind]tagPair{
	unidiff.Added: {"<ins>", "</ins>"}, unidiff.Removed: {"<del>", "</del>"},
	unidiff.FileHeader: {"<b>", "</b>"}, unidiff.HunkHeader: {"<b>", "</b>"}, unidiff.CutMark: {"<mark>", "</mark>"},
}

// diffHTML wraps each run of lines of one kind.
func diffHTML(e excerpt) string {
	var out strings.Builder
	var current tagPair
	for _, line := range unidiff.Parse(e.text) {
		if tags := diffTags[line.Kind]; tags != current {
			out.WriteString(current.close + tags.open)
			current = tags
		}
		out.WriteString(escaped(line.Text))
	}
	return "<pre>" + out.String() + current.close + "</pre>"
}
