package reports

import (
	"fmt"
	"html"
	"html/template"
	"math"
	"slices"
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

// sectionHTML is a section's sentences and its table, without its excerpts.
func sectionHTML(s section, budget int) template.HTML {
	s = s.withoutAlikeColumns()
	return summaryHTML(s) + tableHTML(s, budget, nil)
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
		fold, escaped(s.title))
	// The bars follow the last numeric column.
	barAfter := 0
	for i, column := range s.columns {
		if column.numeric {
			barAfter = i
		}
	}
	for i, column := range s.columns {
		out.WriteString(`<th scope="col"` + headingClass(s.columns, i) + ">" + string(column.heading().HTML()))
		if bars != nil && i == barAfter {
			out.WriteString(`<td class="bar">`)
		}
	}
	shorten := shortenerFor(s.rows, htmlWidth)
	writeRow := func(index int, cells row) {
		out.WriteString("<tr>")
		for i, cell := range cells {
			writeCell(&out, s.columns[i], i, cell, shorten)
			if bars != nil && i == barAfter {
				out.WriteString(`<td class="bar">` + bars[index])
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

// headingClass marks the column that a stacked row shows beside its name: the first figure that is no detail.
func headingClass(columns []column, index int) string {
	isKey := index > 0 && index == 1+slices.IndexFunc(columns[1:], func(c column) bool { return c.numeric && !c.detail })
	switch {
	case isKey:
		return ` class="key"`
	case index > 0 && !columns[index].numeric:
		return ` class="words"`
	}
	return ""
}

func writeCell(out *strings.Builder, column column, index int, c cell, shorten shortener) {
	const longestUnwrapped = 24 // characters
	tag, classes := "<td", string(c.tone)
	if index == 0 {
		tag = "<th"
	} else if !column.numeric {
		classes += " words"
	}
	if !column.numeric && len(c.text) > longestUnwrapped {
		classes += " long"
	}
	out.WriteString(tag)
	if classes != "" {
		out.WriteString(` class="` + strings.TrimSpace(classes) + `"`)
	}
	if c.value != nil {
		out.WriteString(" data-v=" + strconv.FormatFloat(min(*c.value, math.MaxFloat32), 'g', 6, 64))
	}
	out.WriteString(">" + string(c.text.htmlWith(shorten)))
}
