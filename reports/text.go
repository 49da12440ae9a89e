package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"tracker/analysis/compare"
)

type textReport struct {
	strings.Builder
}

// marksLegend follows the legend.
const marksLegend = " * is beyond noise."

// verboseRows is the least number of rows at which the verbose text cuts a table.
const verboseRows = 40

// comparison writes the verbose text.
func (r *textReport) comparison(c *compare.Comparison) {
	h := headlineOf(c)
	r.line("%s: %s", h.verdict, h.sentence.plain(sentenceWidth))
	r.notes(slices.Concat(h.notes, acceptedNotes(c)), sentenceWidth)
	r.section(summarySection(c))
	r.section(benchmarksByPipelineSection(c))
	r.notes(warningNotes(c), unlimited)
	r.gap()
	r.WriteString(Table("",
		[]string{"Old:", c.From.Name, describeToolchain(c.From)},
		[]string{"New:", c.To.Name, describeToolchain(c.To)}))
	r.line("%s", (legend(c) + marksLegend + exactLegend(c)).plain(sentenceWidth))
	r.section(otherFindingsSection(c))
	for i, p := range c.Pipelines {
		r.gap()
		r.line("%s: %s", OneLine(p.Name), outcome(p.Verdict, c, p.Geomean()))
		for _, command := range countedCommands(p) {
			r.line("%s: %s", command.Label, command.Line)
		}
		for _, note := range commandNotes(p) {
			r.line("%s", note.plain(sentenceWidth))
		}
		for _, s := range pipelineSections(c, i) {
			r.section(s)
		}
	}
}

func (r *textReport) notes(notes []note, nameWidth int) {
	for _, n := range notes {
		r.line("%s", n.sentence().plain(nameWidth))
	}
}

func (r *textReport) line(format string, args ...any) {
	fmt.Fprintf(r, format+"\n", args...)
}

func (r *textReport) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, strings.TrimRight(r.String(), "\n")+"\n")
	return err
}

// gap leaves one blank line.
func (r *textReport) gap() {
	if r.Len() > 0 && !strings.HasSuffix(r.String(), "\n\n") {
		r.line("")
	}
}

// section puts blank lines around a table, but not around a section that is only a summary.
func (r *textReport) section(s section) {
	s, more := s.cut(max(s.shown, verboseRows))
	s = s.withoutAlikeColumns()
	rows := s.allRows()
	messages := filter(s.excerpts, func(e excerpt) bool { return !e.isDiff })
	if len(rows)+len(messages) > 0 {
		r.gap()
		defer r.gap()
	}
	for _, sentence := range s.summary {
		r.line("%s.", sentence.render(verbatim, sentence.shortener(sentenceWidth).butPaths()))
	}
	if len(rows) > 0 {
		r.grid(s.columns, rows)
	}
	if more > 0 {
		r.line("... and %d more, in --html and --format json", more)
	}
	r.messages(messages)
	const longestSample, sampleWidth = 16, 120
	if strings.Count(s.sample, "\n") <= longestSample {
		for line := range strings.Lines(s.sample) {
			r.line("%s", strings.TrimRight(fmt.Sprintf("%.*s", sampleWidth, Sanitize(line)), " \n"))
		}
	}
}

func (r *textReport) grid(columns []column, rows []row) {
	r.WriteString(grid(columns, rows, cellWidth))
}

// grid aligns a table, and marks its changes beyond noise.
func grid(columns []column, rows []row, nameWidth int) string {
	lines := make([][]string, 1+len(rows))
	alignment := ""
	shorten := shortenerFor(append(slices.Clip(rows), headings(columns)), nameWidth)
	for i, column := range columns {
		marked := func(row row) bool { return column.numeric && (row[i].tone == toneUp || row[i].tone == toneDown) }
		unmarked := ""
		if slices.ContainsFunc(rows, marked) {
			unmarked = "  "
		}
		lines[0] = append(lines[0], column.heading().render(verbatim, shorten)+unmarked)
		for j, row := range rows {
			mark := unmarked
			if marked(row) {
				mark = " *"
			}
			lines[j+1] = append(lines[j+1], row[i].text.render(verbatim, shorten)+mark)
		}
		if column.numeric {
			alignment += "r"
		} else {
			alignment += "l"
		}
	}
	return Table(alignment, lines...)
}

// messages names every failure, but prints only the first few distinct messages.
func (r *textReport) messages(all []excerpt) {
	var seen []string
	for _, e := range all {
		r.line("%s", e.title.plain(unlimited))
		if len(seen) < excerptsShown && !slices.Contains(seen, errorLine(e.text)) {
			seen = append(seen, errorLine(e.text))
			r.line("    %s", strings.ReplaceAll(abridged(e.text), "\n", "\n    "))
		}
	}
}

const excerptLines = 30

// abridged keeps the first lines of an excerpt, and the last.
func abridged(message string) string {
	const kept, lineWidth = excerptLines, 300
	lines := strings.Split(strings.TrimRight(message, "\n"), "\n")
	if left := len(lines) - kept - 1; left > 1 {
		lines = append(lines[:kept], fmt.Sprintf("... %d more lines", left), lines[len(lines)-1])
	}
	for i, line := range lines {
		lines[i] = elide(Sanitize(line), lineWidth)
	}
	return strings.Join(lines, "\n")
}

// Table aligns rows as text, and escapes their cells. Each letter of
// alignment stands for a column: "r" aligns it right, and the default is left.
func Table(alignment string, rows ...[]string) string {
	t := table.NewWriter()
	t.Style().Options = table.OptionsNoBordersAndSeparators
	t.Style().Box.PaddingLeft, t.Style().Box.PaddingRight = "", "  "
	var columns []table.ColumnConfig
	for i, letter := range alignment {
		if letter == 'r' {
			columns = append(columns, table.ColumnConfig{Number: i + 1, Align: text.AlignRight})
		}
	}
	t.SetColumnConfigs(columns)
	for _, row := range rows {
		var cells table.Row
		for _, cell := range row {
			cells = append(cells, OneLine(cell))
		}
		t.AppendRow(cells)
	}
	var out strings.Builder
	for line := range strings.Lines(t.Render()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return out.String()
}
