package reports

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"tracker/analysis/compare"
)

// commentLimit is the most characters that GitHub takes in a comment. A comment here has no more bytes.
const commentLimit = 65536

// A comment is a list of blocks, each whole in itself, so that any can be left out.
type comment struct {
	blocks []block
}

type block struct {
	text string
	rank rank
}

// A rank says which blocks get room first.
type rank int

const (
	essential rank = iota
	important
	useful
	optional
)

var verdictSigns = map[compare.Verdict]string{
	compare.Regression: "🔴", compare.Improvement: "🟢", compare.Mixed: "🟡", compare.Unchanged: "⚪", compare.Unknown: "❔",
}

// WriteUndecided is the comment of a gate that stopped before it had a comparison.
func WriteUndecided(w io.Writer, reason error) error {
	_, err := fmt.Fprintf(w, "### The gate could not judge\n\n%s\n", fenced("text", snip(Plain(reason.Error()), 4000)))
	return err
}

func writeMarkdown(w io.Writer, c *compare.Comparison) error { return new(comment).write(w, c) }

// write puts a comparison after the blocks that the comment has.
func (m *comment) write(w io.Writer, c *compare.Comparison) error {
	h := headlineOf(c)
	m.add(essential, "### %s %s: %s", verdictSigns[c.Verdict], h.verdict, h.sentence.markdown())
	var notes []string
	for _, n := range h.notes {
		notes = append(notes, fmt.Sprintf("- **%s:** %s", n.label, n.text.markdown()))
	}
	m.add(essential, "%s", strings.Join(notes, "\n"))
	for _, reason := range acceptedSection(c).summary {
		m.add(important, "> %s", reason.markdown())
	}
	m.add(important, "%s", markdownBody(overviewSection(c)))
	if findings := findingsSection(c); !findings.empty() {
		findings.shown = listedShown
		m.add(important, "%s", folded(plural(len(c.Findings), "finding")+" beyond the limits", c.Findings[0].Worse, markdownBody(findings)))
	}
	for _, warning := range c.Warnings {
		m.add(important, "> **Warning:** %s", loose(warning).markdown())
	}
	for i := range c.Pipelines {
		m.pipeline(c, i)
	}
	m.add(essential, "---\n%s  \n%s  \n%s. ▲ and ▼ mark a change beyond noise.", sideLine("Old", c.From), sideLine("New", c.To), subject(c).markdown())
	if c.Command != "" {
		m.add(important, "%s", folded("Reproduce", false, fenced("sh", Plain(c.Command))))
	}
	_, err := io.WriteString(w, m.fitted())
	return err
}

func (m *comment) add(rank rank, format string, args ...any) {
	if text := fmt.Sprintf(format, args...); text != "" {
		m.blocks = append(m.blocks, block{text + "\n\n", rank})
	}
}

// pipeline folds each section that has a table, and gathers the others' sentences.
func (m *comment) pipeline(c *compare.Comparison, index int) {
	p := c.Pipelines[index]
	m.add(important, "#### %s: %s", quoted(p.Name).markdown(), p.Verdict)
	var quiet []prose
	rank := useful
	if p.Verdict == compare.Unchanged {
		rank = optional
	}
	for _, s := range pipelineSections(c, index) {
		s.shown = max(s.shown, listedShown)
		rows, _ := s.head()
		switch {
		case len(rows) > 0:
			m.add(rank, "%s", folded(s.title, false, markdownBody(s)))
			m.add(optional, "%s", folded("The first diffs", false, markdownExcerpts(s.excerpts)))
		case len(s.excerpts) > 0:
			m.add(important, "%s", folded(s.title, p.Verdict != compare.Unchanged, markdownBody(s)+"\n\n"+markdownExcerpts(s.excerpts)))
		default:
			quiet = append(quiet, s.sentences())
		}
	}
	m.add(useful, "%s", joined(quiet, " ").markdown())
}

// fitted gives room to the blocks by rank, and keeps their order.
func (m *comment) fitted() string {
	const cut = "_Some parts did not fit in a comment; `--html` and `--format json` have them._\n"
	room, kept := commentLimit-len(cut), make([]string, len(m.blocks))
	for rank := essential; rank <= optional; rank++ {
		for i, b := range m.blocks {
			if b.rank == rank && len(b.text) <= room {
				kept[i], room = b.text, room-len(b.text)
			}
		}
	}
	if slices.Contains(kept, "") {
		return strings.Join(kept, "") + cut
	}
	return strings.TrimSuffix(strings.Join(kept, ""), "\n")
}

func sideLine(label string, t compare.Toolchain) string {
	return fmt.Sprintf("**%s:** %s %s", label, quoted(t.Name).markdown(), quoted(identity(t)).markdown())
}

func folded(title string, open bool, body string) string {
	if body == "" {
		return ""
	}
	tag := "<details>"
	if open {
		tag = "<details open>"
	}
	return fmt.Sprintf("%s<summary>%s</summary>\n\n%s\n\n</details>", tag, title, body)
}

var toneSigns = map[tone]string{toneUp: " ▲", toneDown: " ▼"}

func markdownBody(s section) string {
	var parts []string
	if len(s.summary) > 0 {
		parts = append(parts, s.sentences().markdown())
	}
	rows, more := s.head()
	if len(rows) > 0 {
		lines := []string{"|", "|"}
		for _, column := range s.columns {
			if lines[0] += " " + column.title + " |"; column.numeric {
				lines[1] += " --: |"
			} else {
				lines[1] += " :-- |"
			}
		}
		for _, row := range rows {
			line := "|"
			for _, cell := range row {
				line += " " + markdownCell(cell) + " |"
			}
			lines = append(lines, line)
		}
		parts = append(parts, strings.Join(lines, "\n"))
	}
	if more > 0 {
		parts = append(parts, fmt.Sprintf("… and %d more.", more))
	}
	return strings.Join(parts, "\n\n")
}

// Parsers disagree on whether a pipe after two backslashes ends a cell, so none is written.
var pipeEscaper = strings.NewReplacer(`\|`, `\x5c\|`, `|`, `\|`)

func markdownCell(c cell) string {
	text := pipeEscaper.Replace(c.text.render(verbatim, func(name string) string { return codeSpan(shortName(name, cellWidth)) }))
	if c.tone != "" {
		return "**" + text + "**" + toneSigns[c.tone]
	}
	return text
}

// markdownExcerpts quotes the first few that differ, and names some more.
func markdownExcerpts(all []excerpt) string {
	const named = 20
	var parts, gists []string
	for i, e := range all {
		language, key := "text", gist(e.text)
		if e.isDiff {
			language, key = "diff", e.text
		}
		switch fresh := len(gists) < excerptsShown && !slices.Contains(gists, key); {
		case i == named || e.isDiff && len(gists) == excerptsShown:
			return strings.Join(append(parts, fmt.Sprintf("… and %d more.", len(all)-i)), "\n\n")
		case fresh:
			gists, parts = append(gists, key), append(parts, e.title.markdown(), fenced(language, abridged(e.text)))
		default:
			parts = append(parts, e.title.markdown())
		}
	}
	return strings.Join(parts, "\n\n")
}

// markdown puts each name in a code span, where GitHub and GitLab see no markup, mention or reference.
func (p prose) markdown() string {
	return p.render(verbatim, func(name string) string { return codeSpan(shortName(name, sentenceWidth)) })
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

// fenceFor returns more backticks than text has in a row.
func fenceFor(text string, length int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		length = max(length, len(run)+1)
	}
	return strings.Repeat("`", length)
}
