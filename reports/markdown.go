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

// A comment is a list of self-contained blocks, so that any can be dropped to meet commentLimit.
type comment []block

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

// write appends a comparison to the comment's blocks, and writes the whole.
func (m *comment) write(w io.Writer, c *compare.Comparison) error {
	h := headlineOf(c)
	m.add(essential, "### %s %s: %s", verdictSigns[c.Verdict], h.verdict, h.sentence.markdown())
	var notes []string
	for _, n := range h.notes {
		notes = append(notes, fmt.Sprintf("- **%s:** %s", n.Label, n.Text.markdown()))
	}
	m.add(essential, "%s", strings.Join(notes, "\n"))
	for _, reason := range acceptedSection(c).summary {
		m.add(important, "> %s", reason.markdown())
	}
	m.add(important, "%s", markdownBody(overviewSection(c)))
	if findings := findingsSection(c); !findings.empty() {
		findings.shown = listedShown
		m.add(important, "%s", collapsible(Plural(len(c.Findings), "finding")+" beyond the limits",
			c.Findings[0].Worse, markdownBody(findings)))
	}
	for _, warning := range c.Warnings {
		m.add(important, "> **Warning:** %s", autoQuote(warning).markdown())
	}
	for i := range c.Pipelines {
		m.pipeline(c, i)
	}
	m.add(essential, "---\n%s  \n%s  \n%s. ▲ and ▼ mark a change beyond noise.",
		sideLine("Old", c.From), sideLine("New", c.To), (caption(c) + netLegend(c)).markdown())
	if c.Command != "" {
		m.add(important, "%s", collapsible("Reproduce", false, fenced("sh", Sanitize(c.Command))))
	}
	_, err := io.WriteString(w, m.fit())
	return err
}

func (m *comment) add(priority priority, format string, args ...any) {
	if text := fmt.Sprintf(format, args...); text != "" {
		*m = append(*m, block{text + "\n\n", priority})
	}
}

// pipeline adds a collapsed block for each section with a table, and one paragraph for all other sections.
func (m *comment) pipeline(c *compare.Comparison, index int) {
	p := c.Pipelines[index]
	m.add(important, "#### %s: %s", userText(p.Name).markdown(), outcome(p.Verdict, c.Unit, p.Geomean()))
	for _, command := range countedCommands(p) {
		m.add(useful, "%s: %s", command.Label, codeSpan(command.Line))
	}
	summaries := commandNotes(p)
	priority := useful
	if p.Verdict == compare.Unchanged {
		priority = optional
	}
	for _, s := range pipelineSections(c, index) {
		s.shown = max(s.shown, listedShown)
		rows, _ := s.head()
		switch {
		case len(rows) > 0:
			m.add(priority, "%s", collapsible(s.title, false, markdownBody(s)))
			m.add(optional, "%s", collapsible("The first diffs", false, markdownExcerpts(s.excerpts)))
		case len(s.excerpts) > 0:
			m.add(important, "%s", collapsible(s.title, p.Verdict != compare.Unchanged,
				markdownBody(s)+"\n\n"+markdownExcerpts(s.excerpts)))
		default:
			summaries = append(summaries, s.sentences())
		}
	}
	m.add(useful, "%s", joinProse(summaries, " ").markdown())
}

// fit keeps as many blocks as commentLimit allows, by priority, and in their original order.
func (m *comment) fit() string {
	const cut = "_Some parts did not fit in a comment; `--html` and `--format json` have them._\n"
	budget := commentLimit - len(cut)
	kept := make([]string, len(*m))
	for priority := essential; priority <= optional; priority++ {
		for i, b := range *m {
			if b.priority == priority && len(b.text) <= budget {
				kept[i] = b.text
				budget -= len(b.text)
			}
		}
	}
	if slices.Contains(kept, "") {
		return strings.Join(kept, "") + cut
	}
	return strings.TrimSuffix(strings.Join(kept, ""), "\n")
}

func sideLine(label string, t compare.Toolchain) string {
	return fmt.Sprintf("**%s:** %s %s", label, userText(t.Name).markdown(), userText(describeToolchain(t)).markdown())
}

func collapsible(title string, open bool, body string) string {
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
			lines[0] += " " + column.title + " |"
			if column.numeric {
				lines[1] += " --: |"
			} else {
				lines[1] += " :-- |"
			}
		}
		shorten := shortenerFor(rows, cellWidth)
		for _, row := range rows {
			line := "|"
			for _, cell := range row {
				line += " " + markdownCell(cell, shorten) + " |"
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

func (p prose) markdown() string { return p.markdownWith(shortenTo(sentenceWidth)) }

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
