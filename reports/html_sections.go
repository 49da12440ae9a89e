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
// long over thousands of them. Users' text gets in only through prose.html and
// escaped. End tags that HTML does not need are left out, for size.

const unlimited = math.MaxInt

func escaped(text string) string { return html.EscapeString(Plain(text)) }

// html shortens a long name, and gives the whole as a tooltip.
func (p prose) html() template.HTML {
	const width, longestTooltip = 76, 600
	return template.HTML(p.render(html.EscapeString, func(name string) string {
		if short := shortName(name, width); short != name {
			return `<code title="` + escaped(snip(name, longestTooltip)) + `">` + escaped(short) + "</code>"
		}
		return "<code>" + escaped(name) + "</code>"
	}))
}

func summaryHTML(s section) template.HTML {
	if len(s.summary) == 0 {
		return ""
	}
	return `<p class="quiet">` + s.sentences().html() + "</p>"
}

// tableHTML writes as many rows as fit in room bytes. If there are bars, each row and the total has one.
func tableHTML(s section, room int, bars []string) template.HTML {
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
	fmt.Fprintf(&out, `<div class="scroll"><table class="sortable" data-fold="%d" aria-label="%s"><thead><tr>`, fold, s.title)
	// The bars stand after the last number.
	barAfter := 0
	for i, column := range s.columns {
		if column.numeric {
			barAfter = i
		}
	}
	for i, column := range s.columns {
		if out.WriteString(`<th scope="col"` + classes(column, i, "") + ">" + column.title); bars != nil && i == barAfter {
			out.WriteString(`<td class="bar wide">`)
		}
	}
	writeRow := func(index int, cells row) {
		out.WriteString("\n<tr>")
		for i, cell := range cells {
			if writeCell(&out, s.columns[i], i, cell); bars != nil && i == barAfter {
				out.WriteString(`<td class="bar wide">` + bars[index])
			}
		}
	}
	out.WriteString("<tbody>")
	written := 0
	for ; written < len(s.rows) && (out.Len() < room || written < fewShown); written++ {
		writeRow(written, s.rows[written])
	}
	if s.total != nil {
		out.WriteString("<tfoot>")
		writeRow(len(s.rows), s.total)
	}
	out.WriteString("</table></div>")
	if left := len(s.rows) - written; left > 0 {
		fmt.Fprintf(&out, `<p class="quiet cut">The page has no room for the last %s; <code>--format json</code> has every one.</p>`, plural(left, "row"))
	}
	return template.HTML(out.String())
}

func writeCell(out *strings.Builder, column column, index int, c cell) {
	if index == 0 {
		out.WriteString("<th")
	} else {
		out.WriteString("<td")
	}
	out.WriteString(classes(column, index, c.tone))
	if c.value != nil {
		out.WriteString(" data-v=" + strconv.FormatFloat(min(*c.value, math.MaxFloat32), 'g', 6, 64))
	}
	out.WriteString(">" + string(c.text.html()))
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

// excerptsHTML folds each excerpt. Past room bytes a failure keeps only its gist, and a diff is left out.
func excerptsHTML(all []excerpt, room int) template.HTML {
	if len(all) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString(`<div class="excerpts">`)
	for i, e := range all {
		full := out.Len() >= room
		if full && e.isDiff {
			fmt.Fprintf(&out, `<p class="quiet cut">The page has no room for %s; <code>tracker explain</code> shows a file's.</p>`, plural(len(all)-i, "more diff"))
			break
		}
		tag, body := "<details>", ""
		switch {
		case e.isDiff:
			body = diffHTML(e.text)
		case full:
			body = escaped(snip(gist(e.text), sentenceWidth))
		default:
			if body = escaped(e.text); i == 0 {
				tag = "<details open>"
			}
		}
		fmt.Fprintf(&out, "%s<summary>%s</summary><pre>%s</pre></details>\n", tag, e.title.html(), body)
	}
	return template.HTML(out.String() + "</div>")
}

var diffTags = map[byte]string{'+': "ins", '-': "del", '@': "b"}

// diffHTML wraps each run of added or removed lines.
func diffHTML(diff string) string {
	var out strings.Builder
	open := ""
	change := func(tag string) {
		if tag != open && open != "" {
			out.WriteString("</" + open + ">")
		}
		if tag != open && tag != "" {
			out.WriteString("<" + tag + ">")
		}
		open = tag
	}
	for line := range strings.Lines(diff) {
		change(diffTags[line[0]])
		out.WriteString(escaped(line))
	}
	change("")
	return out.String()
}
