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

// HistoryFuncs are what the templates of a history's pages may call, besides TemplateFuncs.
var HistoryFuncs = template.FuncMap{
	"historySummary": historySummary, "historyCaption": historyCaption, "failingNow": failingNow,
	"commitNotes": commitNotes, "stepLegend": stepLegend,
}

// Percent formats a change as the reports do.
func Percent(change float64) string { return percent(&change) }

// historySummary counts a history's events, in a sentence without its full stop.
func historySummary(t *trend.Trend) string {
	var found []string
	add := func(count int, noun string) {
		if count > 0 {
			found = append(found, Plural(count, noun))
		}
	}
	groups := failureGroups(t)
	for _, status := range []measure.Status{measure.Crash, measure.Timeout, measure.Error} {
		starts := func(group []*trend.FileFailure) bool { return group[0].Status == status && !group[0].Fixed }
		add(countOf(groups, starts), failureNouns[status])
	}
	add(countOf(t.Commits, func(c *trend.CommitResult) bool { return c.ChangePoint }), "change point")
	add(len(byEvent(t.MemoryChangePoints, shiftEvent)), "memory change point")
	add(len(byEvent(t.Drifts, shiftEvent)), "drift")
	add(len(byEvent(t.Breaks, breakEvent)), "break")
	add(len(t.Failed()), "failed build")
	list := cmp.Or(enumerate(found, "and"), "no change point or drift")
	return fmt.Sprintf("%s has %s in %s", OneLine(t.Branch), list, Plural(len(t.Commits), "commit"))
}

// failingNow names a file that fails at the newest commit of its pipeline, if any does.
func failingNow(t *trend.Trend) prose {
	var first prose
	files := map[string]bool{}
	for _, p := range t.Pipelines {
		for _, f := range p.Failing {
			files[f.Path] = true
			first = cmp.Or(first, prosef("%s %s under %s", userText(f.Path), failureVerbs[f.Status], userText(p.Name)))
		}
	}
	if first == "" {
		return ""
	}
	return first + alongWith(len(files)-1)
}

// overall says what the steps of a pipeline add up to.
func overall(t *trend.Trend, p trend.Pipeline) prose {
	change, but := p.Change(), prose("")
	if p.StepsLeftOut > 0 {
		but = prosef(", apart from %s at a break", Plural(p.StepsLeftOut, "step"))
	}
	switch {
	case p.Percent == nil:
		return prosef("%s has no two commits that can be compared", userText(p.Name))
	case *change.Judged().Percent == 0:
		return prosef("%s has not changed%s", userText(p.Name), but)
	case !p.Significant:
		return describeChange(t.Metric, userText(p.Name), change) + ", which is within noise" + but
	}
	return describeChange(t.Metric, userText(p.Name), change) + but
}

// stepLegend says what the figures of a list of commits are.
func stepLegend(t *trend.Trend) string {
	if t.IsNet() {
		return "The geomean is exact. Net is its change from the measured commit before, without what layout explains"
	}
	return "Each change is of the geomean, from the measured commit before"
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
	return caption(&compare.Comparison{
		Metric: t.Metric, Unit: t.Unit, Corpus: strings.Join(corpora, " and "), Counter: t.Pipelines[0].Counter,
	})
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
	note(c.MemoryChangePoint, "memory change point")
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

// WriteHistory says what happened on a branch, and then lists its commits, or only the interesting ones.
func (f Format) WriteHistory(w io.Writer, t *trend.Trend, onlyInteresting bool) error {
	shown := t
	if onlyInteresting {
		shown = t.OnlyInteresting()
	}
	if f == JSON {
		return WriteJSON(w, shown)
	}
	var r textReport
	r.line("%s.", historySummary(t))
	if failing := failingNow(t); failing != "" {
		r.line("Failing now: %s.", failing.plain(sentenceWidth))
	}
	for _, p := range t.Pipelines {
		r.line("Overall: %s.", overall(t, p).plain(sentenceWidth))
	}
	r.gap()
	for _, e := range HistoryEvents(t) {
		r.line("%s: %s.", e.Label, e.Text.plain(sentenceWidth))
	}
	r.gap()
	if len(shown.Commits) > 0 {
		r.commits(shown.Commits, t)
		r.gap()
		r.line("%s. * marks a change beyond noise.\n%s.", historyCaption(t).plain(sentenceWidth), stepLegend(t))
	}
	if len(t.Corpora) > 1 && !t.OneCorpus {
		r.line("The branch was measured on %s; --corpus shows one alone.",
			listNames(t.Corpora, listedShown).plain(sentenceWidth))
	}
	return r.writeTo(w)
}

func (r *textReport) commits(commits []*trend.CommitResult, t *trend.Trend) {
	columns, change := []column{{title: "Commit"}, {title: "Date"}}, changeColumn
	if t.IsNet() {
		change.title = "Net"
	}
	for _, p := range t.Pipelines {
		columns = append(columns, column{title: p.Name, numeric: true}, change)
	}
	var rows []row
	for _, c := range commits {
		cells := row{nameCell(c.Name), {text: prose(c.Date.Format("2006-01-02"))}}
		for _, step := range c.Pipelines {
			cells = append(cells,
				figureCell(formatter(t.Unit), step.Geomean), stepCell(step.Significant, step.Change().Judged().Percent))
		}
		rows = append(rows, append(cells, nameCell(strings.Join(commitNotes(c), ", ")), nameCell(c.Subject)))
	}
	r.grid(append(columns, column{}, column{title: "Subject"}), rows)
}
