package reports

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"tracker/analysis/compare"
	"tracker/measure/unidiff"
)

// commentLimit is GitHub's limit on a comment. GitHub counts characters, so counting bytes is safe.
const commentLimit = 65536

// unfoldedLines is the most lines of a comment that are in view. A fold's title counts, and a blank line does not.
const unfoldedLines = 15

// A comment has a few lines in view, and the rest in a fold.
type comment struct {
	visible layout
	notes   map[*part]bool // the parts of visible that go into the fold if they have no room
	folded  []block        // self-contained, so that any can be dropped to meet commentLimit
}

type block struct {
	text     string
	priority priority
}

// A priority says which blocks are kept first.
type priority int

const (
	essential priority = iota
	important
	useful
	optional
)

var verdictSigns = map[compare.Verdict]string{
	compare.Regression: "🔴", compare.Improvement: "🟢", compare.Mixed: "🟡",
	compare.Unchanged: "⚪", compare.Unknown: "❔",
}

// WriteUndecided writes the comment of a gate that stopped before it had a comparison.
func WriteUndecided(w io.Writer, reason error) error {
	_, err := fmt.Fprintf(w, "### The gate could not judge\n\n%s\n", fenced("text", elide(Sanitize(reason.Error()), 4000)))
	return err
}

func writeMarkdown(w io.Writer, c *compare.Comparison) error { return new(comment).write(w, c) }

// write appends a comparison to what is in view, and writes the whole.
func (m *comment) write(w io.Writer, c *compare.Comparison) error {
	h := headlineOf(c)
	m.visible.addGroup(fixedPart(fmt.Sprintf("### %s %s: %s", verdictSigns[c.Verdict], h.verdict, h.sentence.markdown())))
	m.visible.addGroup(m.noteParts("notes", slices.Concat(h.notes, acceptedNotes(c)))...)
	summary := summaryPart(summarySection(c))
	m.visible.addGroup(summary)
	m.visible.addGroup(foldablePart(benchmarksByPipelineSection(c)))
	m.visible.addGroup(m.noteParts("warnings", warningNotes(c))...)
	m.visible.addGroup(fixedPart(prosef("%s → %s. %s ▲ and ▼ are beyond noise.",
		userText(c.From.Name), userText(c.To.Name), legend(c)).markdown()))
	m.visible.fit(func() int {
		const foldTitle = 1
		return unfoldedLines - foldTitle - countOf(m.visible.lines(), func(line string) bool { return line != "" })
	})

	for _, p := range m.visible.byRank() {
		if m.notes[p] && p.shown == 0 {
			m.add(important, "%s", p.render(1).lines[0])
		}
	}
	if summary.shown < summary.items {
		m.add(important, "%s", markdownBody(summarySection(c)))
	}
	m.add(essential, "%s  \n%s", sideLine("Old", c.From), sideLine("New", c.To))
	if c.Command != "" {
		m.add(important, "To reproduce it:\n\n%s", fenced("sh", Sanitize(c.Command)))
	}
	m.add(essential, "%s", strings.TrimSpace(exactLegend(c).markdown()))
	m.add(important, "%s", markdownBody(otherFindingsSection(c)))
	for i := range c.Pipelines {
		m.pipeline(c, i)
	}

	title := "Details"
	if counted := m.visible.leftOut(); len(counted) > 0 {
		title += ", with more " + enumerate(counted, "and")
	}
	visible := strings.Join(m.visible.lines(), "\n") + "\n\n"
	frame := visible + collapsible(title, "\n") + "\n"
	_, err := io.WriteString(w, visible+collapsible(title, m.fit(commentLimit-len(frame)))+"\n")
	return err
}

// noteParts has an item of a list for each note.
func (m *comment) noteParts(name string, notes []note) (parts []*part) {
	if m.notes == nil {
		m.notes = map[*part]bool{}
	}
	for _, n := range notes {
		line := "- " + n.Text.markdown()
		if n.Label != "" {
			line = fmt.Sprintf("- **%s:** %s", n.Label, n.Text.markdown())
		}
		parts = append(parts, wholePart(name, n.rank, line))
		m.notes[parts[len(parts)-1]] = true
	}
	return parts
}

func summaryPart(s section) *part {
	return &part{name: "pipelines", rank: rankSummary, items: s.notable, least: 1, most: s.notable, reserved: true,
		render: func(rows int) rendering {
			shown, _ := s.cut(rows)
			return rendering{lines: markdownTable(shown)}
		}}
}

// foldablePart is a table in view if all of it has room, and else a fold of its own.
func foldablePart(s section) *part {
	const folded, unfolded = 1, 2
	if s.empty() {
		return nil
	}
	body := markdownBody(s)
	if len(body) > commentLimit/4 {
		body = didNotFit
	}
	return &part{rank: rankSummary, items: unfolded, least: folded, most: unfolded, reserved: true,
		render: func(state int) rendering {
			if state == folded {
				return rendering{lines: []string{collapsible(s.title, body)}}
			}
			return rendering{lines: strings.Split(body, "\n")}
		}}
}

func (m *comment) add(priority priority, format string, args ...any) {
	if text := fmt.Sprintf(format, args...); text != "" {
		m.folded = append(m.folded, block{text + "\n\n", priority})
	}
}

// pipeline adds a block for each section with a table or an excerpt, and one paragraph for all other sections.
func (m *comment) pipeline(c *compare.Comparison, index int) {
	p := c.Pipelines[index]
	m.add(important, "#### %s: %s", userText(p.Name).markdown(), outcome(p.Verdict, c, p.Geomean()))
	for _, command := range countedCommands(p) {
		m.add(useful, "%s: %s", command.Label, codeSpan(command.Line))
	}
	summaries := commandNotes(p)
	priority := useful
	if p.Verdict == compare.Unchanged {
		priority = optional
	}
	for _, s := range pipelineSections(c, index) {
		switch {
		case s.notable > 0 || s.total != nil:
			m.add(priority, "%s", markdownBody(s))
			m.add(optional, "%s", collapsible("The first diffs", markdownExcerpts(s.excerpts)))
		case len(s.excerpts) > 0:
			m.add(important, "%s\n\n%s", markdownBody(s), markdownExcerpts(s.excerpts))
		default:
			summaries = append(summaries, s.sentences())
		}
	}
	m.add(useful, "%s", joinProse(summaries, " ").markdown())
}

const didNotFit = "_Some parts did not fit in a comment; `--html` and `--format json` have them._"

// fit keeps as many folded blocks as fit in budget bytes, by priority, and in their original order.
func (m *comment) fit(budget int) string {
	budget -= len(didNotFit)
	kept := make([]string, len(m.folded))
	for priority := essential; priority <= optional; priority++ {
		for i, b := range m.folded {
			if b.priority == priority && len(b.text) <= budget {
				kept[i] = b.text
				budget -= len(b.text)
			}
		}
	}
	if slices.Contains(kept, "") {
		return strings.Join(kept, "") + didNotFit
	}
	return strings.TrimSuffix(strings.Join(kept, ""), "\n\n")
}

func sideLine(label string, t compare.Toolchain) string {
	return fmt.Sprintf("**%s:** %s %s", label, userText(t.Name).markdown(), userText(describeToolchain(t)).markdown())
}

func collapsible(title, body string) string {
	if body == "" {
		return ""
	}
	return fmt.Sprintf("<details><summary>%s</summary>\n\n%s\n\n</details>", title, body)
}

var toneSigns = map[tone]string{toneUp: " ▲", toneDown: " ▼"}

func markdownBody(s section) string {
	s, more := s.cut(max(s.shown, listedShown))
	s = s.withoutAlikeColumns()
	var parts []string
	if len(s.summary) > 0 {
		parts = append(parts, s.sentences().markdown())
	}
	if len(s.allRows()) > 0 {
		parts = append(parts, strings.Join(markdownTable(s), "\n"))
	}
	if more > 0 {
		parts = append(parts, fmt.Sprintf("… and %d more.", more))
	}
	return strings.Join(parts, "\n\n")
}

func markdownTable(s section) (lines []string) {
	rows := append([]row{headings(s.columns)}, s.allRows()...)
	shorten := shortenerFor(rows, cellWidth)
	for _, row := range rows {
		line := "|"
		for _, cell := range row {
			line += " " + markdownCell(cell, shorten) + " |"
		}
		lines = append(lines, line)
	}
	alignments := "|"
	for _, column := range s.columns {
		alignments += either(&column.numeric, " --: |", " :-- |")
	}
	return slices.Insert(lines, 1, alignments)
}

// Parsers disagree on whether a pipe after two backslashes ends a cell, so none is written.
var pipeEscaper = strings.NewReplacer(`\|`, `\x5c\|`, `|`, `\|`)

func markdownCell(c cell, shorten shortener) string {
	text := pipeEscaper.Replace(c.text.markdownWith(shorten))
	if c.tone != "" {
		return "**" + text + "**" + toneSigns[c.tone]
	}
	return text
}

// markdownExcerpts quotes the first few distinct excerpts, and gives only the titles of some more.
func markdownExcerpts(all []excerpt) string {
	const named = 20
	var parts, seen []string
	for i, e := range all {
		language, key, text := "text", errorLine(e.text), e.text
		if e.isDiff {
			language, key, text = "diff", e.text, unidiff.CutToLines(e.text, excerptLines)
		}
		if i == named || e.isDiff && len(seen) == excerptsShown {
			parts = append(parts, fmt.Sprintf("… and %d more.", len(all)-i))
			break
		}
		parts = append(parts, e.title.markdown())
		if len(seen) < excerptsShown && !slices.Contains(seen, key) {
			seen = append(seen, key)
			parts = append(parts, fenced(language, abridged(text)))
		}
	}
	return strings.Join(parts, "\n\n")
}

func (p prose) markdown() string { return p.markdownWith(p.shortener(sentenceWidth).butPaths()) }

// markdownWith puts user text in code spans, where GitHub and GitLab see no markup, mention or reference.
func (p prose) markdownWith(shorten shortener) string {
	return p.render(verbatim, func(name string) string { return codeSpan(shorten(name)) })
}

func codeSpan(text string) string {
	fence := fenceFor(text, 1)
	// A parser strips one space from each end, if both have one.
	if len(fence) > 1 || strings.HasPrefix(text, " ") && strings.Trim(text, " ") != "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

func fenced(language, text string) string {
	fence := fenceFor(text, 3)
	return fence + language + "\n" + text + "\n" + fence
}

var backticks = regexp.MustCompile("`+")

// fenceFor returns a run of backticks that is longer than any in text, and at least length long.
func fenceFor(text string, length int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		length = max(length, len(run)+1)
	}
	return strings.Repeat("`", length)
}
