package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"tracker/analysis/compare"
)

// A screen is the default text report. It has the opening of a comparison, then the details that there is room for.
type screen struct {
	layout
}

func writeScreen(w io.Writer, c *compare.Comparison) error {
	var s screen
	s.addOpening(c)
	s.addDetails(c)
	return s.writeTo(w)
}

func (s *screen) addOpening(c *compare.Comparison) {
	h := headlineOf(c)
	verdict := note{h.verdict, h.sentence, rankVerdict}
	notes := noteParts("notes", slices.Concat([]note{verdict}, h.notes, acceptedNotes(c)))
	s.addGroup(slices.Insert(notes, 1, otherFailuresPart(c))...)

	summary := tablePart(summarySection(c), rankSummary, len(c.Pipelines))
	summary.reserved = true
	s.addGroup(summary)
	s.addGroup(tablePart(benchmarksByPipelineSection(c), rankSummary, listedShown))
	s.addGroup(noteParts("warnings", warningNotes(c))...)
	s.addGroup(fixedPart(slices.Concat(shortSides(c), paragraph(legend(c)+marksLegend, rankVerdict))...))
}

// shortSides keeps the end of each description, where the arguments are.
func shortSides(c *compare.Comparison) []string {
	const nameWidth, margins = 30, len("Old:    ")
	shorten := distinctNames([]string{c.From.Name, c.To.Name}, nameWidth)
	from, to := shorten(c.From.Name), shorten(c.To.Name)
	room := screenWidth - margins - max(widthOf(OneLine(from)), widthOf(OneLine(to)))
	describe := func(t compare.Toolchain) string { return elide(OneLine(describeToolchain(t)), max(room, nameWidth)) }
	return clippedLines(Table("", []string{"Old:", from, describe(c.From)}, []string{"New:", to, describe(c.To)}))
}

func clippedLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, clip(line))
	}
	return lines
}

// noteParts has a part for each note.
func noteParts(name string, notes []note) (parts []*part) {
	for _, n := range notes {
		parts = append(parts, wholePart(name, n.rank, paragraph(n.sentence(), n.rank)...))
	}
	return parts
}

// paragraph shortens the names in a long text. That of a verdict is bounded, so that all such always have room.
func paragraph(text prose, rank rank) (lines []string) {
	const usualLines, cutMark = 3, " … (see --verbose)"
	widths := []int{screenWidth - 4, cellWidth}
	if rank == rankVerdict {
		widths = append(widths, cellWidth/2)
	}
	for _, width := range widths {
		shorten := text.shortener(width)
		if rank != rankVerdict {
			shorten = shorten.butPaths()
		}
		if lines = text.wrap(shorten); len(lines) <= usualLines {
			return lines
		}
	}
	if rank != rankVerdict {
		return lines
	}
	last, _ := splitAt(lines[usualLines-1], screenWidth-widthOf(cutMark))
	return append(lines[:usualLines-1], last+cutMark)
}

// commandPart is never shown in part, so that it can be copied.
func commandPart(title, command string) *part {
	return wholePart("commands", rankSummary, append([]string{title}, wrapCommand(OneLine(command))...)...)
}

// leastRows is the fewest that are worth a table's headings.
const leastRows = 3

// tablePart shows at most so many notable rows of a section, below its summary. Their marks stand for their noise.
func tablePart(s section, rank rank, most int) *part {
	name := cmp.Or(listNouns[s.title], strings.ToLower(s.title))
	s.total = nil // the summary has the geomean
	return &part{name: name, rank: rank, items: s.notable, least: leastRows, most: most,
		render: func(rows int) rendering {
			shown, more := s.cut(rows)
			shown = shown.without(noiseColumn).without(detailColumn(noiseColumn.title))
			shown = shown.withoutExact().withoutAlikeColumns()
			if more > 0 && len(s.summary) == 0 { // or the table would look whole
				shown.columns = slices.Clone(shown.columns)
				shown.columns[0].title += fmt.Sprintf(" (%d of %d)", rows, s.notable)
			}
			table := narrowTable(shown)
			if len(shown.summary) > 0 {
				table.lines = append(paragraph(shown.sentences(), rank), table.lines...)
			}
			return table
		}}
}

// listNouns say what the rows of a section are, where its title does not.
var listNouns = map[string]string{
	"Patch": "hunks", "Peak memory": "peaks of benchmarks", "Peak memory of files": "peaks of files",
	"Peaks examined": "heap profiles", "Held at the peak": "causes of memory", "IR functions": "IR functions",
}

// narrowTable fits a table to the screen. It shortens names a little, then drops
// details, then shortens names a lot, and then drops columns from the right.
func narrowTable(s section) rendering {
	const mostColumns = 16
	all := len(s.columns)
	for len(s.columns) > mostColumns {
		s = s.withoutColumn(len(s.columns) - 1)
	}
	for {
		drop := len(s.columns) - 1
		for drop > 0 && (!s.columns[drop].detail || s.columns[drop].key) {
			drop--
		}
		widths := []int{cellWidth, 50, 40}
		if drop == 0 {
			drop, widths = len(s.columns)-1, append(widths, 30, 20)
		}
		for i, width := range widths {
			table := grid(s.columns, s.allRows(), width)
			tooWide := func(line string) bool { return widthOf(line) > screenWidth }
			if !slices.ContainsFunc(strings.Split(table, "\n"), tooWide) || drop <= 1 && i == len(widths)-1 {
				return rendering{clippedLines(table), all - len(s.columns)}
			}
		}
		s = s.withoutColumn(drop)
	}
}

// footer says what the screen lacks, and where that is.
func (s *screen) footer() []string {
	const mostLines, pointer = 3, "--verbose and --html show more."
	counted := s.leftOut()
	if len(counted) == 0 {
		return []string{pointer}
	}
	for named := len(counted); ; named-- {
		var list []prose
		for _, count := range counted[:named] {
			list = append(list, userText(count))
		}
		text := "Not shown: " + joinProse(list, ", ")
		if others := len(counted) - named; others > 0 {
			text += prosef(" and %s", Plural(others, "other list"))
		}
		if lines := (text + ". " + pointer).wrap(verbatim); len(lines) <= mostLines {
			return lines
		}
	}
}

func (s *screen) writeTo(w io.Writer) error {
	lines := func() []string { return slices.Concat(s.lines(), []string{""}, s.footer()) }
	s.fit(func() int { return screenHeight - len(lines()) })
	_, err := fmt.Fprintln(w, strings.Join(lines(), "\n"))
	return err
}
