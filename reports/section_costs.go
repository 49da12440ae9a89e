package reports

import (
	"cmp"
	"fmt"
	"slices"

	"tracker/analysis/compare"
)

// The sections in this file say what a change cost.

func benchmarksSection(m compare.MetricChange) section {
	s := section{title: "Benchmarks", shown: benchmarksShown, unranked: true,
		columns: costColumns("Benchmark", noiseColumn, causeColumn)}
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
		detailColumn("Difference"), detailColumn("Noise"), column{title: "Output"}, causeColumn)}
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
	s := section{title: "Commits", shown: len(c.Commits), unranked: true, columns: []column{
		{title: "Commit"}, detailColumn("Geomean"), changeColumn, peakColumn, {title: "Subject"}, {title: "Notes"},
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
	s.addSentence("%s. Each change is from the measured commit before it", summary)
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
	if step.FilesLosing > 0 {
		notes = append(notes, prosef("%s lost definitions", Plural(step.FilesLosing, "output")))
	}
	if step.OutputsChanged != nil && *step.OutputsChanged > step.FilesLosing {
		notes = append(notes, prosef("%s changed", Plural(*step.OutputsChanged, "output")))
	}
	if step.FilesFailed > 0 {
		notes = append(notes, prosef("%s failed", Plural(step.FilesFailed, "file")))
	}
	return joinProse(notes, ", ")
}
