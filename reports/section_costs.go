package reports

import (
	"cmp"
	"slices"

	"tracker/analysis/compare"
)

// The sections in this file say what a change cost.

// findingsSection is empty where the verdict's sentence says it all.
func findingsSection(c *compare.Comparison) section {
	s := section{title: "Findings", shown: fewShown, columns: []column{
		{title: "Finding"}, {title: "Pipeline", detail: true}, changeColumn, {"Noise", true, true}, causeColumn, {title: "Gate"},
	}}
	if len(c.Findings) < 2 {
		return s
	}
	for _, f := range c.Findings {
		change, noise, cause := cell{text: prose(percent(f.Percent)), value: f.Percent}, cell{}, causeName(&f.Cause)
		if f.Noise != nil {
			noise = noiseCell(compare.Change{Noise: f.Noise})
		}
		switch f.Subject {
		case compare.OfFailure:
			if change.text, cause = "mended", quoted(gist(f.Message)); f.Worse {
				change.text = prose(f.Status)
			}
		case compare.OfOutput:
			change.text = "lost definitions"
		case compare.OfGrowth:
			change.text, cause = "growth", loose(f.Message)
		}
		if change.tone = toneDown; f.Worse {
			change.tone = toneUp
		}
		var pipeline, gate cell
		if f.Accepted != "" {
			gate.text = "accepted"
		}
		if len(c.Pipelines) > 1 || f.Pipeline != c.Pipelines[0].Name {
			pipeline = nameCell(f.Pipeline)
		}
		s.add(true, cell{text: findingName(f)}, pipeline, change, noise, cell{text: cause}, gate)
	}
	s.dropEmptyColumns()
	return s
}

func findingName(f compare.Finding) prose {
	return cmp.Or(quoted(cmp.Or(f.File, f.Benchmark)), prose(f.Subject))
}

// acceptedSection gives each reason once, with what it covers.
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
			size = percent(f.Percent)
		}
		covered := say("%s under %s (%s)", findingName(f), quoted(f.Pipeline), size)
		if others := countOf(c.Findings, func(other compare.Finding) bool { return other.Accepted == f.Accepted }) - 1; others > 0 {
			covered += say(" and %s", plural(others, "other finding"))
		}
		s.say("Accepted for %s: \"%s\"", covered, loose(f.Accepted))
	}
	return s
}

func benchmarksSection(m compare.MetricChange) section {
	const mostShown = 40
	s := section{title: "Benchmarks", shown: mostShown, columns: []column{{title: "Benchmark"}, oldColumn, newColumn, changeColumn, noiseColumn, causeColumn}}
	figure, decimals := formatter(m.Unit), decimalsFor(m.Geomean)
	for _, b := range m.Benchmarks {
		s.add(true, costCells(nameCell(b.Name), figure, decimals, b.Change, cell{text: causeName(&b.Cause)})...)
	}
	s.total = costCells(cell{text: "geomean"}, figure, decimals, m.Geomean, cell{})
	s.dropEmptyColumns()
	return s
}

func movedSection(c *compare.Comparison, p compare.Pipeline) section {
	s := section{title: "Files", shown: fewShown, columns: []column{{title: "Files that moved most"}, oldColumn, newColumn, changeColumn, noiseColumn, causeColumn}}
	if p.FilesCompared == 0 {
		return s
	}
	s.say("%s", beyondNoise(significantFiles(p), p.FilesCompared, "file"))
	for i, f := range p.Moved {
		// Files that are each within their noise may add up to a geomean that is not.
		s.add(f.Significant || p.Significant && i < fewShown, costCells(nameCell(f.Path()), formatter(c.Unit), 2, f.Change, cell{text: causeName(f.Cause)})...)
	}
	s.dropEmptyColumns()
	return s
}

func beyondNoise(significant, all int, noun string) prose {
	if significant == 0 {
		return say("No %s changed beyond noise", noun)
	}
	return say("%d of %s changed beyond noise", significant, plural(all, noun))
}

// filesSection has every file, the significant ones and the large changes first.
func filesSection(p compare.Pipeline, m compare.MetricChange) section {
	s := section{title: "Files", columns: []column{{title: "File"}, oldColumn, newColumn, changeColumn, {"Difference", true, true}, {"Noise", true, true}, {title: "Output"}, causeColumn}}
	files := largestFirst(filesOf(m), func(f compare.File) compare.Change { return f.Change })
	figure := formatter(m.Unit)
	for _, significant := range []bool{true, false} {
		for _, f := range files {
			if f.Significant == significant {
				s.add(significant, nameCell(f.Path()), figureCell(figure, f.From), figureCell(figure, f.To), judgedCell(2, f.Change),
					figureCell(signed(figure), difference(f.Change)), noiseCell(f.Change), outcomeCell(f), cell{text: causeName(f.Cause)})
			}
		}
	}
	s.say("%s", beyondNoise(s.notable, p.FilesCompared, "file"))
	s.dropEmptyColumns()
	return s
}

func filesOf(m compare.MetricChange) (files []compare.File) {
	for _, b := range m.Benchmarks {
		files = append(files, b.Files...)
	}
	return files
}

// largestFirst returns files in the order of what they gained or lost in some quantity.
func largestFirst(files []compare.File, quantity func(compare.File) compare.Change) []compare.File {
	// A File is too large to be moved often.
	order, distances := make([]int, len(files)), make([]int64, len(files))
	for i, f := range files {
		moved := *cmp.Or(difference(quantity(f)), new(int64(0)))
		order[i], distances[i] = i, max(moved, -moved)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distances[b], distances[a]) })
	sorted := make([]compare.File, len(files))
	for place, i := range order {
		sorted[place] = files[i]
	}
	return sorted
}

func difference(c compare.Change) *int64 {
	if c.From == nil || c.To == nil {
		return nil
	}
	return new(*c.To - *c.From)
}

func signed(figure func(*int64) string) func(*int64) string {
	return func(value *int64) string {
		if *value > 0 {
			return "+" + figure(value)
		}
		return figure(value)
	}
}

func outcomeCell(f compare.File) cell {
	switch {
	case f.Unchecked != "":
		return cell{text: "unchecked", tone: toneWarn}
	case f.LostDefinitions:
		return cell{text: "lost definitions", tone: toneWarn}
	case f.OutputChanged == nil:
		return cell{text: say("%s → %s", f.FromStatus, f.ToStatus), tone: toneWarn}
	case *f.OutputChanged:
		return cell{text: "changed"}
	}
	return cell{text: "same"}
}

func nativeSection(p compare.Pipeline) section {
	s := section{title: "Native runs", shown: len(p.Native), columns: []column{{title: "Native runs, geomean"}, oldColumn, newColumn, changeColumn, noiseColumn}}
	for _, n := range p.Native {
		s.add(true, costCells(cell{text: prose(n.Name)}, formatter(n.Unit), 2, n.Change)...)
	}
	return s
}

func commitsSection(c *compare.Comparison, pipeline int) section {
	s := section{title: "Commits", shown: len(c.Commits), columns: []column{{title: "Commit"}, {"Geomean", true, true}, changeColumn, {title: "Subject"}, {title: "Notes"}}}
	if len(c.Commits) == 0 {
		return s
	}
	var problems []prose
	for _, commit := range c.Commits {
		cost, change, notes := cell{}, cell{text: prose(commit.Status), tone: toneWarn}, cell{}
		switch commit.Status {
		case compare.Measured:
			step := commit.Pipelines[pipeline]
			cost, change, notes = figureCell(formatter(c.Unit), step.Geomean), stepCell(step), cell{text: stepNote(step)}
		case compare.BuildFailed:
			problems = append(problems, say("%s: build failed, see %s for why", quoted(commit.Name), quoted(commit.Log)))
		default:
			problems = append(problems, say("%s: %s", quoted(commit.Name), loose(commit.Message)))
		}
		s.add(true, nameCell(commit.Name), cost, change, nameCell(commit.Subject), notes)
	}
	summary := plural(len(c.Commits)-len(problems), "commit") + " measured"
	if failed := countOf(c.Commits, func(commit compare.CommitResult) bool { return commit.Status == compare.BuildFailed }); failed > 0 {
		summary += string(say(", %d failed to build", failed))
	}
	s.say("%s. Each change is from the measured commit above", summary)
	s.summary = append(s.summary, problems...)
	s.dropEmptyColumns()
	return s
}

func stepCell(step compare.Step) cell {
	change := cell{text: prose(percentTo(3, step.GeomeanPercent)), value: step.GeomeanPercent}
	if step.Significant {
		if change.tone = toneDown; *step.GeomeanPercent > 0 {
			change.tone = toneUp
		}
	}
	return change
}

// stepNote says what a commit did besides its cost.
func stepNote(step compare.Step) prose {
	var notes []prose
	if step.Verdict != compare.Unchanged {
		notes = append(notes, prose(step.Verdict))
	}
	if step.OutputsChanged != nil && *step.OutputsChanged > 0 {
		notes = append(notes, say("%s changed", plural(*step.OutputsChanged, "output")))
	}
	if step.FilesFailed > 0 {
		notes = append(notes, say("%s failed", plural(step.FilesFailed, "file")))
	}
	return joined(notes, ", ")
}

// overviewSection has a row for each pipeline.
func overviewSection(c *compare.Comparison) section {
	s := section{title: "Pipelines", shown: len(c.Pipelines), columns: []column{
		{title: "Pipeline"}, {title: "Geomean", numeric: true}, noiseColumn, {title: "Verdict"},
		{"Benchmarks up / down", true, true}, {"Range", true, true}, {"Outputs changed", true, true}, {"Failed", true, true}, causeColumn,
	}}
	for _, p := range c.Pipelines {
		decimals := decimalsFor(p.Geomean())
		var changes []float64
		moved := map[tone]int{}
		for _, b := range p.Benchmarks {
			if moved[toneOf(b.Change)]++; b.Percent != nil {
				changes = append(changes, *b.Percent)
			}
		}
		var spread, failed cell
		if len(changes) > 1 {
			spread.text = say("%s to %s", percentTo(decimals, new(slices.Min(changes))), percentTo(decimals, new(slices.Max(changes))))
		}
		if len(p.Failed) > 0 {
			failed = figureCell(whole, new(int64(len(p.Failed))))
		}
		s.add(true, nameCell(p.Name), judgedCell(decimals, p.Geomean()), noiseCell(p.Geomean()), cell{text: prose(p.Verdict)},
			cell{text: say("%d / %d", moved[toneUp], moved[toneDown])}, spread, cell{text: say("%d of %d", len(p.Changed), p.FilesCompared)}, failed, cell{text: causeName(&p.Cause)})
	}
	s.dropEmptyColumns()
	return s
}
