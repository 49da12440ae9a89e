package reports

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"tracker/analysis/compare"
	"tracker/analysis/trend"
	"tracker/measure"
)

// A HistoryEvent is one sentence about something that happened on a branch.
type HistoryEvent struct {
	Label string
	Tone  tone
	At    int    // the index of its commit
	From  string // the commit to compare with, or "" if there is none
	Text  prose
	IsLog bool // the commit's build log says more
}

// HistoryEvents lists the change points, drifts, breaks, failed files and failed builds, the oldest first.
func HistoryEvents(t *trend.Trend) (events []HistoryEvent) {
	add := func(label string, tone tone, e trend.Event, text prose) {
		events = append(events, HistoryEvent{Label: label, Tone: tone, At: e.At, From: e.From, Text: text})
	}
	for _, shifts := range byEvent(t.ChangePoints, shiftEvent) {
		e := shifts[0].Event
		add("Change point", shiftTone(shifts), e, prosef("%s %s%s", describeShifts(shifts), whereOf(e), shiftCause(shifts)))
	}
	for _, shifts := range byEvent(t.MemoryChangePoints, shiftEvent) {
		e := shifts[0].Event
		add("Peak memory", shiftTone(shifts), e, prosef("%s %s", describeShifts(shifts), whereOf(e)))
	}
	for _, shifts := range byEvent(t.Drifts, shiftEvent) {
		e := shifts[0].Event
		text := prosef("%s in small steps over the %d commits from %s to %s%s",
			describeShifts(shifts), e.Commits, userText(e.FromName), userText(e.Name), describeSteps(shifts[0].Steps))
		add("Drift", shiftTone(shifts), e, text)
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
		add("Break", toneFlat, trend.Event{At: breaks[0].At}, text)
	}
	for _, failures := range failureGroups(t) {
		if f := failures[0]; f.Fixed {
			add("Fixed", toneDown, f.Event, describeFailures(failures))
		} else {
			add(capitalised(failureNouns[f.Status]), toneUp, f.Event, describeFailures(failures))
		}
	}
	for at, c := range t.Commits {
		if c.Status == compare.BuildFailed {
			_, line, _ := measure.CutBuildError(c.Log)
			what := prosef("%s at %s", autoQuote(capitalised(c.Message)), userText(c.Name))
			text := joinProse([]prose{what, messageOf(line)}, ": ")
			events = append(events, HistoryEvent{Label: "Failed", Tone: toneWarn, At: at, Text: text, IsLog: true})
		}
	}
	slices.SortStableFunc(events, func(a, b HistoryEvent) int { return cmp.Compare(a.At, b.At) })
	return events
}

// whereOf names an event's commit, or its range if the commits between were not measured.
func whereOf(e trend.Event) prose {
	if e.Commits > 1 {
		return prosef("in the %d commits from %s to %s", e.Commits, userText(e.FromName), userText(e.Name))
	}
	return prosef("at %s", userText(e.Name))
}

var failureNouns = map[measure.Status]string{
	measure.Crash: "crash", measure.Timeout: "timeout", measure.Error: "tool error",
}

// failureGroups puts together the files that start to fail in one way at one commit, and those that stop.
func failureGroups(t *trend.Trend) [][]*trend.FileFailure {
	type key struct {
		from, commit string
		status       measure.Status
		fixed        bool
	}
	return groupBy(t.FileFailures, func(f *trend.FileFailure) key { return key{f.From, f.Commit, f.Status, f.Fixed} })
}

func describeFailures(failures []*trend.FileFailure) prose {
	first := failures[0]
	var pipelines []string
	files := map[string]bool{}
	for _, f := range failures {
		if files[f.File] = true; f.File == first.File {
			pipelines = append(pipelines, f.Pipeline)
		}
	}
	verb := failureVerbs[first.Status]
	if first.Fixed {
		verb = "no longer " + verb
	} else if first.From != "" {
		verb = "now " + verb
	}
	text := prosef("%s %s under %s %s%s", userText(first.File), verb, listNames(pipelines, fewShown),
		whereOf(first.Event), alongWith(len(files)-1))
	if first.Fixed {
		return text
	}
	return joinProse([]prose{text, messageOf(errorLine(first.Message))}, ": ")
}

// messageOf leaves the full stop to the sentence that ends with the message.
func messageOf(line string) prose { return userText(strings.TrimSuffix(line, ".")) }

func alongWith(otherFiles int) prose {
	if otherFiles == 0 {
		return ""
	}
	return prosef(", along with %s", Plural(otherFiles, "other file"))
}

// DescribeFailure gives the form "json/parse.cpp crashes: Assertion failed".
func DescribeFailure(f measure.FileFailure) string {
	what := prosef("%s %s", userText(f.Path), failureVerbs[f.Status])
	return joinProse([]prose{what, userText(errorLine(f.Message))}, ": ").plain(sentenceWidth)
}

func shiftEvent(s *trend.Shift) trend.Event { return s.Event }
func breakEvent(b *trend.Break) trend.Event { return b.Event }

// byEvent groups the items that are about the same commits.
func byEvent[Item any](items []Item, event func(Item) trend.Event) [][]Item {
	return groupBy(items, func(item Item) [2]string { return [2]string{event(item).From, event(item).Commit} })
}

// groupBy keeps the order of the items, and of each group's first.
func groupBy[Item any, Key comparable](items []Item, keyOf func(Item) Key) (groups [][]Item) {
	positions := map[Key]int{}
	for _, item := range items {
		key := keyOf(item)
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
		part := prosef("%s %s", what, percent(new(s.Size())))
		if (compare.Change{Percent: &s.Percent, Net: s.Net}).IsNet() {
			part += " net"
		}
		parts = append(parts, part)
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
		if s.FilesLosing > 0 {
			return prosef(", but %s lost definitions, which is no saving", Plural(s.FilesLosing, "output"))
		}
	}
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
