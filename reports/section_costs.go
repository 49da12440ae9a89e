package reports

import (
	"cmp"
	"fmt"
	"slices"

	"tracker/analysis/compare"
)

// The sections in this file say what a change cost.

// findingsSection is empty for a single finding, which the headline already states.
func findingsSection(c *compare.Comparison) section {
	s := section{title: "Findings", shown: fewShown, columns: []column{
		{title: "Finding"}, {title: "Pipeline", detail: true}, changeColumn, {"Noise", true, true},
		causeColumn, {title: "Gate"},
	}}
	if len(c.Findings) < 2 {
		return s
	}
	for _, f := range c.Findings {
		judged := f.Judged()
		change := cell{prose(percent(judged.Percent)), judged.Percent, toneDown}
		if f.Worse {
			change.tone = toneUp
		}
		cause := causeCell(&f.Cause)
		switch f.Subject {
		case compare.OfFailure:
			change.text = "mended"
			if f.Worse {
				change.text = prose(f.Status)
			}
			cause = nameCell(errorLine(f.Message))
		case compare.OfOutput:
			change.text = "lost definitions"
		case compare.OfGrowth:
			change.text = "growth"
			cause.text = autoQuote(f.Message)
		}
		var pipeline, noise, gate cell
		if f.Noise != nil {
			noise = noiseCell(judged)
		}
		if f.Accepted != "" {
			gate.text = "accepted"
		}
		if len(c.Pipelines) > 1 || f.Pipeline != c.Pipelines[0].Name {
			pipeline = nameCell(f.Pipeline)
		}
		s.add(true, cell{text: findingName(f)}, pipeline, change, noise, cause, gate)
	}
	s.dropEmptyColumns()
	return s
}

func findingName(f compare.Finding) prose {
	name := cmp.Or(userText(cmp.Or(f.File, f.Benchmark)), prose(f.Subject))
	if f.OfMemory() {
		return "peak memory, " + name
	}
	return name
}

// acceptedSection gives each acceptance reason once, with the findings that it covers.
func acceptedSection(c *compare.Comparison) section {
	s := section{title: "Accepted"}
	var reasons []string
	for _, f := range c.Findings {
		if f.Accepted == "" || slices.Contains(reasons, f.Accepted) {
			continue
		}
		reasons = append(reasons, f.Accepted)
		size := cmp.Or(string(f.Status), "lost definitions")
		if f.Percent != nil {
			size = percent(f.Judged().Percent)
		}
		covered := prosef("%s under %s (%s)", findingName(f), userText(f.Pipeline), size)
		others := countOf(c.Findings, func(other compare.Finding) bool { return other.Accepted == f.Accepted }) - 1
		if others > 0 {
			covered += prosef(" and %s", Plural(others, "other finding"))
		}
		s.addSentence("Accepted for %s: \"%s\"", covered, autoQuote(f.Accepted))
	}
	return s
}

func benchmarksSection(m compare.MetricChange) section {
	s := section{title: "Benchmarks", shown: benchmarksShown, columns: costColumns("Benchmark", noiseColumn, causeColumn)}
	figure, decimals := formatter(m.Unit), decimalsFor(m.Geomean)
	for _, b := range m.Benchmarks {
		s.add(true, costCells(nameCell(b.Name), figure, decimals, b.Change,
			noiseCell(b.Change), causeCell(&b.Cause))...)
	}
	if tooFew := tooFewSamples(m, len(m.Benchmarks), "benchmark"); tooFew != "" {
		s.addSentence("%s", tooFew)
	}
	s.total = costCells(cell{text: "geomean"}, figure, decimals, m.Geomean, noiseCell(m.Geomean), cell{})
	s.showNet(decimals, benchmarkChanges(m))
	s.dropEmptyColumns()
	return s
}

// benchmarkChanges ends with the geomean's.
func benchmarkChanges(m compare.MetricChange) (changes []compare.Change) {
	for _, b := range m.Benchmarks {
		changes = append(changes, b.Change)
	}
	return append(changes, m.Geomean)
}

func movedSection(c *compare.Comparison, p compare.Pipeline) section {
	s := section{title: "Files", shown: fewShown, columns: costColumns("Files that moved most",
		noiseColumn, causeColumn)}
	if p.FilesCompared == 0 {
		return s
	}
	var changes []compare.Change
	m := mainMetric(c, p)
	s.addSentence("%s", filesBeyondNoise(significantFiles(p), p, m))
	untested := tooFewSamples(m, len(filesOf(m)), "file") != ""
	for i, f := range p.Moved {
		changes = append(changes, f.Change)
		// Files that are each within their noise may add up to a geomean that is not.
		notable := f.Significant || (p.Significant || untested) && i < fewShown
		s.add(notable, costCells(nameCell(f.Path()), formatter(c.Unit), 2, f.Change,
			noiseCell(f.Change), causeCell(f.Cause))...)
	}
	s.showNet(decimalsFor(p.Geomean()), changes)
	s.dropEmptyColumns()
	return s
}

func filesBeyondNoise(significant int, p compare.Pipeline, m compare.MetricChange) prose {
	if significant > 0 {
		return beyondNoise(significant, p.FilesCompared, "file")
	}
	return cmp.Or(tooFewSamples(m, len(filesOf(m)), "file"), beyondNoise(0, p.FilesCompared, "file"))
}

// tooFewSamples is empty unless no row of a table could have been significant.
func tooFewSamples(m compare.MetricChange, rows int, noun string) prose {
	needed := m.Geomean.TooFewSamples(rows)
	if needed == 0 {
		return ""
	}
	return prosef("With %s, no change in one of %s can be told from noise; that takes %s",
		Plural(m.Geomean.Test.Samples, "sample"), Plural(rows, noun), userText(fmt.Sprint("--samples ", needed)))
}

func beyondNoise(significant, all int, noun string) prose {
	if significant == 0 {
		return prosef("No %s changed beyond noise", noun)
	}
	return prosef("%d of %s changed beyond noise", significant, Plural(all, noun))
}

// filesSection has every file: the significant ones first, then by size of change.
func filesSection(p compare.Pipeline, m compare.MetricChange) section {
	s := section{title: "Files", columns: costColumns("File",
		column{"Difference", true, true}, column{"Noise", true, true}, column{title: "Output"}, causeColumn)}
	files := largestFirst(filesOf(m), func(f *compare.File) compare.Change { return f.Change })
	figure := formatter(m.Unit)
	var changes []compare.Change
	for _, significant := range []bool{true, false} {
		for _, f := range files {
			if f.Significant == significant {
				changes = append(changes, f.Change)
				s.add(significant, costCells(nameCell(f.Path()), figure, 2, f.Change,
					differenceCell(figure, f.Change), noiseCell(f.Change), outcomeCell(f), causeCell(f.Cause))...)
			}
		}
	}
	s.showNet(decimalsFor(m.Geomean), changes)
	s.addSentence("%s", filesBeyondNoise(s.notable, p, m))
	s.dropEmptyColumns()
	return s
}

func filesOf(m compare.MetricChange) (files []compare.File) {
	for _, b := range m.Benchmarks {
		files = append(files, b.Files...)
	}
	return files
}

// largestFirst orders files by the absolute change of a quantity. It sorts pointers, since a File is large.
func largestFirst(files []compare.File, quantity func(*compare.File) compare.Change) (sorted []*compare.File) {
	for i := range files {
		sorted = append(sorted, &files[i])
	}
	size := func(f *compare.File) int64 {
		if d := difference(quantity(f)); d != nil {
			return max(*d, -*d)
		}
		return 0
	}
	slices.SortStableFunc(sorted, func(a, b *compare.File) int { return cmp.Compare(size(b), size(a)) })
	return sorted
}

func outcomeCell(f *compare.File) cell {
	switch {
	case f.Unchecked != "":
		return cell{text: "unchecked", tone: toneWarn}
	case f.LostDefinitions:
		return cell{text: "lost definitions", tone: toneWarn}
	case f.OutputChanged == nil:
		return cell{text: prosef("%s → %s", f.FromStatus, f.ToStatus), tone: toneWarn}
	case *f.OutputChanged:
		return cell{text: "changed"}
	}
	return cell{text: "same"}
}

func nativeSection(p compare.Pipeline) section {
	s := section{title: "Native runs", shown: len(p.Native), columns: costColumns("Native runs, geomean", noiseColumn)}
	for _, n := range p.Native {
		s.add(true, costCells(cell{text: prose(n.Name)}, formatter(n.Unit), 2, n.Change, noiseCell(n.Change))...)
	}
	return s
}

func commitsSection(c *compare.Comparison, pipeline int) section {
	s := section{title: "Commits", shown: len(c.Commits), columns: []column{
		{title: "Commit"}, {"Geomean", true, true}, changeColumn, peakColumn, {title: "Subject"}, {title: "Notes"},
	}}
	if len(c.Commits) == 0 {
		return s
	}
	var problems []prose
	for _, commit := range c.Commits {
		var cost, peak, notes cell
		change := cell{text: prose(commit.Status), tone: toneWarn}
		switch commit.Status {
		case compare.Measured:
			step := commit.Pipelines[pipeline]
			cost = figureCell(formatter(c.Unit), step.Geomean)
			change = stepCell(step.Significant, step.GeomeanNet.Or(step.GeomeanPercent))
			peak, notes.text = peakCell(c, step.Memory), stepNote(step)
		case compare.BuildFailed:
			problems = append(problems,
				prosef("%s: build failed, see %s for why", userText(commit.Name), userText(commit.Log)))
		default:
			problems = append(problems, prosef("%s: %s", userText(commit.Name), autoQuote(commit.Message)))
		}
		s.add(true, nameCell(commit.Name), cost, change, peak, nameCell(commit.Subject), notes)
	}
	summary := Plural(len(c.Commits)-len(problems), "commit") + " measured"
	failed := countOf(c.Commits, func(commit compare.CommitResult) bool { return commit.Status == compare.BuildFailed })
	if failed > 0 {
		summary += fmt.Sprintf(", %d failed to build", failed)
	}
	s.addSentence("%s. Each change is from the measured commit above%s",
		summary, netOfLayout(c.Pipelines[pipeline].Geomean()))
	s.summary = append(s.summary, problems...)
	s.dropEmptyColumns()
	return s
}

// stepNote says what a commit did besides its cost.
func stepNote(step compare.Step) prose {
	var notes []prose
	if step.Verdict != compare.Unchanged {
		notes = append(notes, prose(step.Verdict))
	}
	if step.OutputsChanged != nil && *step.OutputsChanged > 0 {
		notes = append(notes, prosef("%s changed", Plural(*step.OutputsChanged, "output")))
	}
	if step.FilesFailed > 0 {
		notes = append(notes, prosef("%s failed", Plural(step.FilesFailed, "file")))
	}
	return joinProse(notes, ", ")
}

func overviewSection(c *compare.Comparison) section {
	s := section{title: "Pipelines", shown: len(c.Pipelines), columns: []column{
		{title: "Pipeline"}, {title: "Geomean", numeric: true}, noiseColumn, {"Exact", true, true}, peakColumn,
		{title: "Verdict"},
		{"Benchmarks up / down", true, true}, {"Range", true, true},
		{"Outputs changed", true, true}, {"Failed", true, true}, causeColumn,
	}}
	for _, p := range c.Pipelines {
		decimals := decimalsFor(p.Geomean())
		var changes []float64
		moved := map[tone]int{}
		for _, b := range p.Benchmarks {
			moved[toneOf(b.Change)]++
			if b.Percent != nil {
				changes = append(changes, *b.Judged().Percent)
			}
		}
		var exact, spread, failed cell
		if p.Geomean().IsNet() {
			exact = percentCell(decimals, p.Geomean())
		}
		if len(changes) > 1 {
			spread.text = prosef("%s to %s",
				percentTo(decimals, new(slices.Min(changes))), percentTo(decimals, new(slices.Max(changes))))
		}
		if len(p.Failed) > 0 {
			failed = wholeCell(len(p.Failed))
		}
		s.add(true, nameCell(p.Name), changeCell(decimals, p.Geomean().Judged()), noiseCell(p.Geomean()), exact,
			peakCell(c, p.Memory), cell{text: prose(outcome(p.Verdict, c.Unit, p.Geomean()))},
			cell{text: prosef("%d / %d", moved[toneUp], moved[toneDown])}, spread,
			cell{text: prosef("%d of %d", len(p.Changed), p.FilesCompared)}, failed, causeCell(&p.Cause))
	}
	s.dropEmptyColumns()
	return s
}
