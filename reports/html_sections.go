package reports

import (
	"fmt"
	"html"
	"html/template"
	"math"
	"strconv"
	"strings"
)

// Rows are written here and not in the template, which would take ten times as
// long over thousands of them. User text must pass through prose.HTML or escaped.
// Optional end tags are left out, for size.

const unlimited = math.MaxInt

const htmlWidth = 76 // of a name

func escaped(text string) string { return html.EscapeString(Sanitize(text)) }

// HTML sets user text as code. A long name is shortened, and has a tooltip with more of it.
func (p prose) HTML() template.HTML { return p.htmlWith(shortenTo(htmlWidth)) }

func (p prose) htmlWith(shorten shortener) template.HTML {
	const longestTooltip = 600
	return template.HTML(p.render(html.EscapeString, func(name string) string {
		if short := shorten(name); short != name {
			return `<code title="` + escaped(elide(name, longestTooltip)) + `">` + escaped(short) + "</code>"
		}
		return "<code>" + escaped(name) + "</code>"
	}))
}

func summaryHTML(s section) template.HTML {
	if len(s.summary) == 0 {
		return ""
	}
	return `<p class="quiet">` + s.sentences().HTML() + "</p>"
}

// tableHTML writes as many rows as fit in budget bytes. bars is nil, or has an SVG for each row and the total.
func tableHTML(s section, budget int, bars []string) template.HTML {
	if len(s.rows) == 0 {
		return ""
	}
	var out strings.Builder
	fold := listedShown
	switch {
	case s.shown >= len(s.rows):
		fold = len(s.rows)
	case s.notable == 0:
		fold = fewShown
	}
	fmt.Fprintf(&out, `<div class="scroll"><table class="sortable" data-fold="%d" aria-label="%s"><thead><tr>`,
		fold, s.title)
	// The bars follow the last numeric column.
	barAfter := 0
	for i, column := range s.columns {
		if column.numeric {
			barAfter = i
		}
	}
	for i, column := range s.columns {
		out.WriteString(`<th scope="col"` + classes(column, i, "") + ">" + column.title)
		if bars != nil && i == barAfter {
			out.WriteString(`<td class="bar wide">`)
		}
	}
	shorten := shortenerFor(s.rows, htmlWidth)
	writeRow := func(index int, cells row) {
		out.WriteString("\n<tr>")
		for i, cell := range cells {
			writeCell(&out, s.columns[i], i, cell, shorten)
			if bars != nil && i == barAfter {
				out.WriteString(`<td class="bar wide">` + bars[index])
			}
		}
	}
	out.WriteString("<tbody>")
	written := 0
	for ; written < len(s.rows) && (out.Len() < budget || written < fewShown); written++ {
		writeRow(written, s.rows[written])
	}
	if s.total != nil {
		out.WriteString("<tfoot>")
		writeRow(len(s.rows), s.total)
	}
	out.WriteString("</table></div>")
	if left := len(s.rows) - written; left > 0 {
		fmt.Fprintf(&out, `<p class="quiet cut">The page has no room for the last %s; `+
			`<code>--format json</code> has every one.</p>`, Plural(left, "row"))
	}
	return template.HTML(out.String())
}

func writeCell(out *strings.Builder, column column, index int, c cell, shorten shortener) {
	tag := "<td"
	if index == 0 {
		tag = "<th"
	}
	out.WriteString(tag + classes(column, index, c.tone))
	if c.value != nil {
		out.WriteString(" data-v=" + strconv.FormatFloat(min(*c.value, math.MaxFloat32), 'g', 6, 64))
	}
	out.WriteString(">" + string(c.text.htmlWith(shorten)))
}

func classes(column column, index int, t tone) string {
	names := string(t)
	if index > 0 && !column.numeric {
		names += " words"
	}
	if column.detail {
		names += " wide"
	}
	if names == "" {
		return ""
	}
	return ` class="` + strings.TrimSpace(names) + `"`
}

// excerptsHTML collapses each excerpt. Past budget bytes a failure keeps only one line, and diffs are left out.
func excerptsHTML(all []excerpt, budget int) template.HTML {
	if len(all) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString(`<div class="excerpts">`)
	for i, e := range all {
		full := out.Len() >= budget
		if full && e.isDiff {
			fmt.Fprintf(&out, `<p class="quiet cut">The page has no room for %s; `+
				`<code>tracker explain</code> shows a file's.</p>`, Plural(len(all)-i, "more diff"))
			break
		}
		tag, body := "<details>", ""
		switch {
		case e.isDiff:
			body = diffHTML(e.text)
		case full:
			body = escaped(elide(errorLine(e.text), sentenceWidth))
		default:
			body = escaped(e.text)
			if i == 0 {
				tag = "<details open>"
			}
		}
		fmt.Fprintf(&out, "%s<summary>%s</summary><pre>%s</pre></details>\n", tag, e.title.HTML(), body)
	}
	return template.HTML(out.String() + "</div>")
}

type tagPair struct{ open, close string }

var diffTags = map[byte]tagPair{'+': {"<ins>", "</ins>"}, '-': {"<del>", "</del>"}, '@': {"<b>", "</b>"}}

// diffHTML wraps each run of added or removed lines.
func diffHTML(diff string) string {
	var out strings.Builder
	var current tagPair
	for line := range strings.Lines(diff) {
		if tags := diffTags[line[0]]; tags != current {
			out.WriteString(current.close + tags.open)
			current = tags
		}
		out.WriteString(escaped(line))
	}
	return out.String() + current.close
}
