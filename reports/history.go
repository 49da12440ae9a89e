package reports

import (
	"cmp"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"tracker/analysis/compare"
	"tracker/analysis/trend"
	"tracker/measure"
)

// The wording of figures and names, for the history's pages.
var (
	Percent   = percent
	Figure    = formatter
	OneLine   = oneLine
	PercentTo = percentTo
)

// Noise spells a threshold in percent.
func Noise(threshold *float64) string { return noiseOf(compare.Change{Noise: threshold}) }

// A HistoryEvent is one sentence about something that happened on a branch.
type HistoryEvent struct {
	Label, Tone string
	At          int    // the position of its commit
	From        string // the commit to compare that with, if they can be compared

	text prose
}

// HTML returns the sentence.
func (e HistoryEvent) HTML() template.HTML { return e.text.html() }

// HistoryEvents tells the change points, drifts, breaks and failed builds, the oldest first.
func HistoryEvents(t *trend.Trend) (events []HistoryEvent) {
	for _, shifts := range byEvent(t.ChangePoints, func(s *trend.Shift) trend.Event { return s.Event }) {
		e, where := shifts[0].Event, say("at %s", quoted(shifts[0].Name))
		if e.Commits > 1 {
			where = say("in the %d commits from %s to %s", e.Commits, quoted(e.FromName), quoted(e.Name))
		}
		events = append(events, HistoryEvent{"Change point", shiftTone(shifts), e.At, e.From, say("%s %s%s", movements(shifts), where, causes(shifts))})
	}
	for _, shifts := range byEvent(t.Drifts, func(s *trend.Shift) trend.Event { return s.Event }) {
		e := shifts[0].Event
		text := say("%s in small steps over the %d commits from %s to %s", movements(shifts), e.Commits, quoted(e.FromName), quoted(e.Name))
		events = append(events, HistoryEvent{"Drift", shiftTone(shifts), e.At, e.From, text})
	}
	for _, breaks := range byEvent(t.Breaks, func(b *trend.Break) trend.Event { return b.Event }) {
		var pipelines, changed []string
		for _, b := range breaks {
			pipelines, changed = append(pipelines, b.Pipeline), append(changed, b.Changed...)
		}
		slices.Sort(changed)
		text := say("The %s of %s changed at %s, so earlier counts are not comparable", strings.Join(slices.Compact(changed), " and "), listed(pipelines, fewShown), quoted(breaks[0].Name))
		events = append(events, HistoryEvent{"Break", "flat", breaks[0].At, "", text})
	}
	for at, c := range t.Commits {
		if c.Status == compare.BuildFailed {
			events = append(events, HistoryEvent{"Failed", string(toneWarn), at, "", say("%s at %s", loose(capitalised(c.Message)), quoted(c.Name))})
		}
	}
	slices.SortStableFunc(events, func(a, b HistoryEvent) int { return cmp.Compare(a.At, b.At) })
	return events
}

// byEvent groups the items that are about the same commits.
func byEvent[Item any](items []Item, event func(Item) trend.Event) (groups [][]Item) {
	positions := map[[2]string]int{}
	for _, item := range items {
		key := [2]string{event(item).From, event(item).Commit}
		if _, known := positions[key]; !known {
			positions[key], groups = len(groups), append(groups, nil)
		}
		groups[positions[key]] = append(groups[positions[key]], item)
	}
	return groups
}

func movements(shifts []*trend.Shift) prose {
	var parts []prose
	for _, s := range firstOf(fewShown, shifts) {
		what := quoted(s.Pipeline)
		if s.Benchmark != "" {
			what = say("%s under %s", quoted(s.Benchmark), what)
		}
		parts = append(parts, say("%s %s", what, percent(&s.Percent)))
	}
	if more := len(shifts) - fewShown; more > 0 {
		parts = append(parts, say("%d more", more))
	}
	return joined(parts, ", ")
}

// causes names the first that is known.
func causes(shifts []*trend.Shift) prose {
	for _, s := range shifts {
		var names []prose
		if s.Cause != nil && s.Cause.Pass != nil {
			names = append(names, quoted(s.Cause.Pass.Name))
		}
		if s.Cause != nil && s.Cause.Function != nil {
			names = append(names, quoted(s.Cause.Function.Name))
		}
		if names != nil {
			return ", most of all in " + joined(names, " and ")
		}
	}
	return ""
}

func shiftTone(shifts []*trend.Shift) string {
	switch countOf(shifts, func(s *trend.Shift) bool { return s.Percent > 0 }) {
	case len(shifts):
		return string(toneUp)
	case 0:
		return string(toneDown)
	}
	return string(toneWarn)
}

// HistorySummary counts what a history holds, in a sentence without its full stop.
func HistorySummary(t *trend.Trend) string {
	var found []string
	for _, kind := range []struct {
		count int
		noun  string
	}{
		{countOf(t.Commits, func(c *trend.CommitResult) bool { return c.ChangePoint }), "change point"},
		{len(byEvent(t.Drifts, func(s *trend.Shift) trend.Event { return s.Event })), "drift"},
		{len(byEvent(t.Breaks, func(b *trend.Break) trend.Event { return b.Event })), "break"},
		{len(t.Failed()), "failed build"},
	} {
		if kind.count > 0 {
			found = append(found, plural(kind.count, kind.noun))
		}
	}
	list := cmp.Or(strings.Join(found, ", "), "no change point or drift")
	if comma := strings.LastIndex(list, ","); comma >= 0 {
		list = list[:comma] + " and" + list[comma+1:]
	}
	return fmt.Sprintf("%s has %s in %s", oneLine(t.Branch), list, plural(len(t.Commits), "commit"))
}

func historySubject(t *trend.Trend) prose {
	if len(t.Pipelines) == 0 {
		return "No commit could be measured"
	}
	var corpora []string
	for _, p := range t.Pipelines {
		if !slices.Contains(corpora, p.Corpus) {
			corpora = append(corpora, p.Corpus)
		}
	}
	return subject(&compare.Comparison{Metric: t.Metric, Unit: t.Unit, Corpus: strings.Join(corpora, " and "), Counter: t.Pipelines[0].Counter})
}

// HistorySubject says what a history's figures are.
func HistorySubject(t *trend.Trend) template.HTML { return historySubject(t).html() }

// CommitNotes says what there is to know of a commit besides its figures.
func CommitNotes(c *trend.CommitResult) (notes []string) {
	note := func(holds bool, text string) {
		if holds && !slices.Contains(notes, text) {
			notes = append(notes, text)
		}
	}
	note(c.Status == compare.BuildFailed, "failed")
	note(c.ChangePoint, "change point")
	for _, step := range c.Pipelines {
		note(step.Break != nil, "new "+strings.Join(step.Break, ", "))
		if step.FilesFailed != nil {
			note(*step.FilesFailed > 0, plural(*step.FilesFailed, "file")+" failed")
			note(*step.FilesFailed == 0 && step.FailuresChanged, "no file fails now")
		}
	}
	note(c.UnmeasuredBefore > 0, fmt.Sprintf("after %d unmeasured", c.UnmeasuredBefore))
	return notes
}

// WriteHistory lists a branch's commits, or only the interesting ones, and then what happened.
func (f Format) WriteHistory(w io.Writer, t *trend.Trend, onlyInteresting bool) error {
	shown := t
	if onlyInteresting {
		shown = t.OnlyInteresting()
	}
	if f == JSON {
		return writeJSON(w, shown)
	}
	columns := []column{{title: "Commit"}, {title: "Date"}}
	for _, p := range t.Pipelines {
		columns = append(columns, column{title: p.Name, numeric: true}, changeColumn)
	}
	var rows []row
	for _, c := range shown.Commits {
		cells := row{nameCell(c.Name), {text: prose(c.Date.Format("2006-01-02"))}}
		for _, step := range c.Pipelines {
			change := cell{text: prose(percentTo(3, step.GeomeanPercent))}
			if step.Significant {
				change.tone = toneUp // a terminal marks both ways alike
			}
			cells = append(cells, figureCell(formatter(t.Unit), step.Geomean), change)
		}
		rows = append(rows, append(cells, nameCell(strings.Join(CommitNotes(c), ", ")), nameCell(c.Subject)))
	}
	var r textReport
	r.line("%s. Each change is of the geomean, from the measured commit before; * is beyond noise.\n", historySubject(t).plain(sentenceWidth))
	r.grid(append(columns, column{}, column{title: "Subject"}), rows)
	r.line("\n%s.", HistorySummary(t))
	for _, e := range HistoryEvents(t) {
		r.line("%s: %s.", e.Label, e.text.plain(sentenceWidth))
	}
	if len(t.Corpora) > 1 && !t.OneCorpus {
		r.line("It was measured on %s; --corpus shows one alone.", listed(t.Corpora, listedShown).plain(sentenceWidth))
	}
	_, err := io.WriteString(w, r.String())
	return err
}

// WriteVisit says in one line what a watch made of a commit.
func WriteVisit(w io.Writer, side *measure.Side, left int) error {
	outcome := "measured"
	if side.Problem != nil {
		outcome = "failed"
	}
	_, err := fmt.Fprintf(w, "%s %s, %d left: %s\n", side.Commit[:12], outcome, left, oneLine(side.Subject))
	return err
}
