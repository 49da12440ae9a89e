package reports

import (
	"cmp"
	"fmt"
	"slices"

	"tracker/analysis/compare"
)

// distinctFindings leaves out each that repeats another's figure, as that of a benchmark's only file does.
func distinctFindings(c *compare.Comparison) []compare.Finding {
	type scope struct{ pipeline, benchmark string } // without a benchmark, the geomean
	type figure struct {
		scope
		metric, accepted string
	}
	parts, sums := map[scope]int{}, map[figure]bool{}
	for _, p := range c.Pipelines {
		parts[scope{p.Name, ""}] = len(p.Benchmarks)
		for _, b := range p.Benchmarks {
			parts[scope{p.Name, b.Name}] = len(b.Files)
		}
	}
	for _, f := range c.Findings {
		if f.Subject == compare.OfGeomean || f.Subject == compare.OfBenchmark {
			sums[figure{scope{f.Pipeline, f.Benchmark}, f.Metric, f.Accepted}] = true
		}
	}
	return filter(c.Findings, func(f compare.Finding) bool {
		geomean, benchmark := scope{f.Pipeline, ""}, scope{f.Pipeline, f.Benchmark}
		isGeomean := parts[geomean] == 1 && sums[figure{geomean, f.Metric, f.Accepted}]
		switch f.Subject {
		case compare.OfBenchmark:
			return !isGeomean
		case compare.OfFile:
			return parts[benchmark] != 1 || !isGeomean && !sums[figure{benchmark, f.Metric, f.Accepted}]
		}
		return true
	})
}

// findingsSection is empty for a single finding, which the headline already states.
func findingsSection(c *compare.Comparison) section {
	findings := distinctFindings(c)
	if len(findings) < 2 {
		return section{}
	}
	s := findingsTable(c, findings)
	s.title = fmt.Sprint(len(findings), " changes decide the verdict")
	return s
}

// otherFindings are those that neither the headline nor its notes state. Those of
// geomeans and benchmarks have their own tables, so they are listed only for a gate, which counts them.
func otherFindings(c *compare.Comparison) []compare.Finding {
	stated := slices.Clone(statedFindings(c))
	if f := unstatedMemoryFinding(c); f != nil {
		stated = append(stated, *f)
	}
	return filter(distinctFindings(c), func(f compare.Finding) bool {
		isSum := f.Subject == compare.OfGeomean || f.Subject == compare.OfBenchmark
		return f.Subject != compare.OfFailure && (!isSum || c.Gate != nil) && !slices.Contains(stated, f)
	})
}

func otherFindingsSection(c *compare.Comparison) section {
	s := findingsTable(c, otherFindings(c))
	s.title, s.columns[0].title = "Changes over a limit", "Also over a limit"
	return s
}

func findingsTable(c *compare.Comparison, findings []compare.Finding) section {
	s := section{shown: fewShown, columns: []column{
		{title: "What changed"}, {title: "Pipeline"}, changeColumn, detailColumn("Noise"), causeColumn, {title: "Gate"},
	}}
	for _, f := range findings {
		judged := f.Judged()
		change := cell{prose(percent(judged.Percent)), judged.Percent, toneDown}
		if f.Worse {
			change.tone = toneUp
		}
		cause := causeCell(&f.Cause)
		switch f.Subject {
		case compare.OfFailure:
			change.text = "fixed"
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
		if underPipeline(c, f.Pipeline) != "" {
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
