package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"tracker/reports/compare"
)

// The terminal gets the head of each list; JSON and the page have the rest.
const (
	movedShown  = 5
	listedShown = 10
)

type textReport struct {
	strings.Builder
	figure func(*int64) string // prints the comparison's stat
}

func writeText(w io.Writer, c *compare.Comparison) error {
	r := textReport{figure: formatter(c.Unit)}
	r.table("", []string{"Old:", c.From.Name, identity(c.From)}, []string{"New:", c.To.Name, identity(c.To)})
	r.line("%s", subject(c))
	for i, p := range c.Pipelines {
		r.line("\n%s:\n", oneLine(p.Name))
		r.commits(c.Commits, i)
		r.pipeline(p)
	}
	// Tables end with a blank line, which the next heading or the end does not need.
	_, err := io.WriteString(w, strings.TrimRight(strings.ReplaceAll(r.String(), "\n\n\n", "\n\n"), "\n")+"\n")
	return err
}

func (r *textReport) line(format string, args ...any) {
	fmt.Fprintf(r, format+"\n", args...)
}

// table aligns rows. Each letter of alignment is a column; "r" is to the right.
func (r *textReport) table(alignment string, rows ...[]string) {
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
			cells = append(cells, oneLine(cell))
		}
		t.AppendRow(cells)
	}
	for line := range strings.Lines(t.Render()) {
		r.line("%s", strings.TrimRight(line, " \n"))
	}
}

// writeTable writes a table that stands alone.
func writeTable(w io.Writer, rows [][]string) error {
	var r textReport
	r.table("", rows...)
	_, err := io.WriteString(w, r.String())
	return err
}

// changes writes a table of old and new values for the first items of a list.
func changes[Item any](r *textReport, heading string, unit func(*int64) string, shown int, items []Item, describe func(Item) (string, compare.Change)) {
	if len(items) == 0 {
		return
	}
	rows := [][]string{{heading, "Old", "New", ""}}
	for _, item := range firstOf(shown, items) {
		name, c := describe(item)
		rows = append(rows, changeRow(name, unit, c))
	}
	r.table("lrr", rows...)
	r.more(len(items) - shown)
	r.line("")
}

func changeRow(name string, unit func(*int64) string, c compare.Change) []string {
	return []string{name, unit(c.From), withPercent(unit(c.To), c.Percent), chance(c.Test)}
}

func (r *textReport) native(all []compare.Native) {
	if len(all) == 0 {
		return
	}
	rows := [][]string{{"Native runs, geomean", "Old", "New", ""}}
	for _, n := range all {
		rows = append(rows, changeRow(n.Name, formatter(n.Unit), n.Change))
	}
	r.table("lrr", rows...)
	r.line("")
}

func (r *textReport) more(hidden int) {
	if hidden > 0 {
		r.line("... and %d more, in --html and --format json", hidden)
	}
}

func (r *textReport) pipeline(p compare.Pipeline) {
	rows := append(slices.Clone(p.Benchmarks), compare.Benchmark{Name: "geomean", Change: p.Geomean()})
	changes(r, "Benchmark", r.figure, len(rows), rows, func(b compare.Benchmark) (string, compare.Change) { return b.Name, b.Change })
	changes(r, "Files that moved most", r.figure, movedShown, firstOf(movedShown, p.Moved), func(f compare.File) (string, compare.Change) { return f.Path(), f.Change })
	r.native(p.Native)

	r.line("%s.", outputsSummary(p))
	changes(r, sizeHeading(p), whole, listedShown, p.Changed, func(f compare.File) (string, compare.Change) { return f.Path(), outputSize(p, f) })
	r.line("%s.", statisticsSummary(p))
	changes(r, "Statistic", whole, listedShown, compare.Moved(p.Statistics), func(s compare.Statistic) (string, compare.Change) { return s.Name, s.Change })

	if len(p.Failed) > 0 {
		r.line("\nLeft out of the sums:")
	}
	// Every failure is named; only the first ones bring their messages.
	for i, file := range p.Failed {
		for _, f := range failures(file) {
			r.line("%s: %s on %s", oneLine(file.Path()), f.Status, f.Where)
			if i < listedShown {
				r.line("    %s", strings.ReplaceAll(Plain(f.Message), "\n", "\n    "))
			}
		}
	}
}

func (r *textReport) commits(commits []compare.Commit, pipeline int) {
	if len(commits) == 0 {
		return
	}
	rows := [][]string{{"Commit", "Geomean", "Subject", ""}}
	var problems []compare.Commit
	for _, commit := range commits {
		cost, note := commit.Status, ""
		if commit.Status == compare.Measured {
			step := commit.Pipelines[pipeline]
			cost, note = withPercent(r.figure(step.Geomean), step.GeomeanPercent), stepNote(step)
		} else {
			problems = append(problems, commit)
		}
		rows = append(rows, []string{commit.Name, cost, text.Snip(oneLine(commit.Subject), 60, "..."), note})
	}
	r.table("", rows...)
	r.line("%s. Each change is from the measured commit above.", commitsSummary(commits))
	for _, commit := range problems {
		r.line("%s: %s", oneLine(commit.Name), oneLine(commitProblem(commit)))
	}
	r.line("")
}
