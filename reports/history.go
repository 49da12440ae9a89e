package reports

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"tracker/analysis/compare"
	"tracker/analysis/trend"
)

// A HistoryEvent is one sentence about something that happened on a branch.
type HistoryEvent struct {
	Label string
	Tone  tone
	At    int    // the index of its commit
	From  string // the commit to compare with, or "" if there is none
	Text  prose
}

// HistoryEvents lists the change points, drifts, breaks and failed builds, the oldest first.
func HistoryEvents(t *trend.Trend) (events []HistoryEvent) {
	for _, shifts := range byEvent(t.ChangePoints, shiftEvent) {
		e := shifts[0].Event
		where := prosef("at %s", userText(e.Name))
		if e.Commits > 1 {
			where = prosef("in the %d commits from %s to %s", e.Commits, userText(e.FromName), userText(e.Name))
		}
		text := prosef("%s %s%s", describeShifts(shifts), where, shiftCause(shifts))
		events = append(events, HistoryEvent{"Change point", shiftTone(shifts), e.At, e.From, text})
	}
	for _, shifts := range byEvent(t.Drifts, shiftEvent) {
		e := shifts[0].Event
		text := prosef("%s in small steps over the %d commits from %s to %s%s",
			describeShifts(shifts), e.Commits, userText(e.FromName), userText(e.Name), describeSteps(shifts[0].Steps))
		events = append(events, HistoryEvent{"Drift", shiftTone(shifts), e.At, e.From, text})
	}
	for _, breaks := range byEvent(t.Breaks, breakEvent) {
		var pipelines, changed []string
		for _, b := range breaks {
			pipelines = append(pipelines, b.Pipeline)
			changed = append(changed, b.Changed...)
		}
		slices.Sort(changed)
		text := prosef("The %s of %s changed at %s, so earlier counts are not comparable",
			strings.Join(slices.Compact(changed), " and "), listNames(pipelines, fewShown), userText(breaks[0].Name))
		events = append(events, HistoryEvent{"Break", toneFlat, breaks[0].At, "", text})
	}
	for at, c := range t.Commits {
		if c.Status == compare.BuildFailed {
			text := prosef("%s at %s", autoQuote(capitalised(c.Message)), userText(c.Name))
			events = append(events, HistoryEvent{"Failed", toneWarn, at, "", text})
		}
	}
	slices.SortStableFunc(events, func(a, b HistoryEvent) int { return cmp.Compare(a.At, b.At) })
	return events
}

func shiftEvent(s *trend.Shift) trend.Event { return s.Event }
func breakEvent(b *trend.Break) trend.Event { return b.Event }

// byEvent groups the items that are about the same commits.
func byEvent[Item any](items []Item, event func(Item) trend.Event) (groups [][]Item) {
	positions := map[[2]string]int{}
	for _, item := range items {
		key := [2]string{event(item).From, event(item).Commit}
		if _, known := positions[key]; !known {
			positions[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[positions[key]] = append(groups[positions[key]], item)
	}
	return groups
}

func describeShifts(shifts []*trend.Shift) prose {
	var parts []prose
	for _, s := range firstOf(fewShown, shifts) {
		what := userText(s.Pipeline)
		if s.Benchmark != "" {
			what = prosef("%s under %s", userText(s.Benchmark), what)
		}
		parts = append(parts, prosef("%s %s", what, percent(new(s.Size()))))
	}
	if more := len(shifts) - fewShown; more > 0 {
		parts = append(parts, prosef("%d more", more))
	}
	return joinProse(parts, ", ")
}

// describeSteps names a drift's significant steps, the largest if there are many.
func describeSteps(steps []trend.Move) prose {
	bySize := func(a, b trend.Move) int { return cmp.Compare(math.Abs(b.Size()), math.Abs(a.Size())) }
	largest := firstOf(listedShown, slices.SortedStableFunc(slices.Values(steps), bySize))
	var parts []prose
	for _, s := range steps {
		if !slices.Contains(largest, s) {
			continue
		}
		where := prosef("at %s", userText(s.Name))
		if s.Commits > 1 {
			where = prosef("in the %d commits up to %s", s.Commits, userText(s.Name))
		}
		parts = append(parts, prosef("%s %s", percent(new(s.Size())), where))
	}
	if more := len(steps) - len(largest); more > 0 {
		parts = append(parts, prosef("%d more", more))
	}
	if parts == nil {
		return ""
	}
	return ": " + joinProse(parts, ", ")
}

// shiftCause names the first cause that is known.
func shiftCause(shifts []*trend.Shift) prose {
	for _, s := range shifts {
		if names := causeNames(s.Cause); names != nil {
			return ", most of all in " + joinProse(names, " and ")
		}
	}
	return ""
}

func shiftTone(shifts []*trend.Shift) tone {
	switch countOf(shifts, func(s *trend.Shift) bool { return s.Size() > 0 }) {
	case len(shifts):
		return toneUp
	case 0:
		return toneDown
	}
	return toneWarn
}

// historySummary counts a history's events, in a sentence without its full stop.
func historySummary(t *trend.Trend) string {
	var found []string
	add := func(count int, noun string) {
		if count > 0 {
			found = append(found, Plural(count, noun))
		}
	}
	add(countOf(t.Commits, func(c *trend.CommitResult) bool { return c.ChangePoint }), "change point")
	add(len(byEvent(t.Drifts, shiftEvent)), "drift")
	add(len(byEvent(t.Breaks, breakEvent)), "break")
	add(len(t.Failed()), "failed build")
	list := cmp.Or(enumerate(found, "and"), "no change point or drift")
	return fmt.Sprintf("%s has %s in %s", OneLine(t.Branch), list, Plural(len(t.Commits), "commit"))
}

func historyCaption(t *trend.Trend) prose {
	if len(t.Pipelines) == 0 {
		return "No commit could be measured"
	}
	var corpora []string
	for _, p := range t.Pipelines {
		if !slices.Contains(corpora, p.Corpus) {
			corpora = append(corpora, p.Corpus)
		}
	}
	text := caption(&compare.Comparison{
		Metric: t.Metric, Unit: t.Unit, Corpus: strings.Join(corpora, " and "), Counter: t.Pipelines[0].Counter,
	})
	isNet := func(p trend.Pipeline) bool { return compare.Change{Percent: p.Percent, Net: p.Net}.IsNet() }
	if slices.ContainsFunc(t.Pipelines, isNet) {
		text += ". Counts are exact, and changes are net of layout"
	}
	return text
}

// commitNotes returns the labels for a commit's row.
func commitNotes(c *trend.CommitResult) (notes []string) {
	note := func(applies bool, text string) {
		if applies && !slices.Contains(notes, text) {
			notes = append(notes, text)
		}
	}
	note(c.Status == compare.BuildFailed, "failed")
	note(c.ChangePoint, "change point")
	for _, step := range c.Pipelines {
		note(step.Break != nil, "new "+strings.Join(step.Break, ", "))
		if step.FilesFailed != nil {
			note(*step.FilesFailed > 0, Plural(*step.FilesFailed, "file")+" failed")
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
		return WriteJSON(w, shown)
	}
	columns := []column{{title: "Commit"}, {title: "Date"}}
	for _, p := range t.Pipelines {
		columns = append(columns, column{title: p.Name, numeric: true}, changeColumn)
	}
	var rows []row
	for _, c := range shown.Commits {
		cells := row{nameCell(c.Name), {text: prose(c.Date.Format("2006-01-02"))}}
		for _, step := range c.Pipelines {
			cells = append(cells,
				figureCell(formatter(t.Unit), step.Geomean), stepCell(step.Significant, step.GeomeanNet.Or(step.GeomeanPercent)))
		}
		rows = append(rows, append(cells, nameCell(strings.Join(commitNotes(c), ", ")), nameCell(c.Subject)))
	}
	var r textReport
	r.line("%s. Each change is of the geomean, from the measured commit before; * is beyond noise.\n",
		historyCaption(t).plain(sentenceWidth))
	r.grid(append(columns, column{}, column{title: "Subject"}), rows)
	r.line("\n%s.", historySummary(t))
	for _, e := range HistoryEvents(t) {
		r.line("%s: %s.", e.Label, e.Text.plain(sentenceWidth))
	}
	if len(t.Corpora) > 1 && !t.OneCorpus {
		r.line("It was measured on %s; --corpus shows one alone.",
			listNames(t.Corpora, listedShown).plain(sentenceWidth))
	}
	return r.writeTo(w)
}
