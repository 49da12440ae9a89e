package reports

import (
	"cmp"
	"math"
	"slices"

	"tracker/analysis/compare"
	"tracker/measure"
)

// This file reports peak memory and allocations, beside a comparison's own metric.

// unstatedMemoryFinding returns the first finding about memory, unless the first sentence states it,
// or it is a fall of the geomean with no cause, of which the summary says all.
func unstatedMemoryFinding(c *compare.Comparison) *compare.Finding {
	i := slices.IndexFunc(c.Findings, compare.Finding.OfMemory)
	if c.Metric != measure.Instructions.Name || i < 0 || slices.Contains(statedFindings(c), c.Findings[i]) {
		return nil
	}
	if f := &c.Findings[i]; f.Worse || f.Subject != compare.OfGeomean || f.HeapCause != nil {
		return f
	}
	return nil
}

// byPercent orders changes that have a percentage: significant ones last, and else by its size.
func byPercent(a, b compare.Change) int {
	switch {
	case a.Significant == b.Significant:
		return cmp.Compare(math.Abs(*a.Percent), math.Abs(*b.Percent))
	case a.Significant:
		return 1
	}
	return -1
}

func memoryColumns(name string) []column {
	return costColumns(name, noiseColumn, column{title: "Allocations", numeric: true})
}

func memoryCells(name cell, m compare.Memory) row {
	var allocations cell
	if m.Allocations.Percent != nil {
		allocations = changeCell(2, m.Allocations)
	}
	return costCells(name, formatter(measure.PeakBytes), 2, m.PeakMemory, noiseCell(m.PeakMemory), allocations)
}

// memorySection shows the benchmarks in text and Markdown only if one of them changed beyond noise.
func memorySection(c *compare.Comparison, p compare.Pipeline) section {
	s := section{title: "Peak memory", shown: benchmarksShown, unranked: true, columns: memoryColumns("Peak memory")}
	if c.Metric != measure.Instructions.Name || p.PeakMemory.Percent == nil {
		return s
	}
	moved := func(b compare.Benchmark) bool { return b.PeakMemory.Significant || b.Allocations.Significant }
	notable := p.PeakMemory.Significant || slices.ContainsFunc(p.Benchmarks, moved)
	for _, b := range p.Benchmarks {
		s.add(notable, memoryCells(nameCell(b.Name), b.Memory)...)
	}
	s.total = memoryCells(cell{text: "geomean"}, p.Memory)
	s.dropEmptyColumns()
	return s
}

func memoryFilesSection(c *compare.Comparison, p compare.Pipeline) section {
	s := section{title: "Peak memory of files", shown: fewShown, columns: memoryColumns("Peaks that moved most")}
	if c.Metric != measure.Instructions.Name {
		return s
	}
	moved := filter(filesOf(mainMetric(c, p)), func(f compare.File) bool { return f.PeakMemory.Significant })
	for _, f := range largestFirst(moved, func(f *compare.File) compare.Change { return f.PeakMemory }) {
		s.add(true, memoryCells(nameCell(f.Path()), f.Memory)...)
	}
	s.dropEmptyColumns()
	return s
}

// allocationsSection has what the summary lacks of one file's memory.
func allocationsSection(c *compare.Comparison, p compare.Pipeline) section {
	s := section{title: "Allocations"}
	if a := p.Allocations; c.Metric == measure.Instructions.Name && a.Significant {
		s.addSentence("Allocations went from %s to %s", whole(a.From), whole(a.To))
	}
	return s
}

// peakCell is the change of peak memory in a table of another metric. It is empty if there is none.
func peakCell(c *compare.Comparison, m compare.Memory) cell {
	if c.Metric != measure.Instructions.Name || m.PeakMemory.Percent == nil {
		return cell{}
	}
	return changeCell(2, m.PeakMemory)
}

var peakColumn = column{title: "Peak memory", numeric: true}

// nativeNote names each sampled metric that changed beyond noise, but for the comparison's own.
func nativeNote(c *compare.Comparison) prose {
	var parts []prose
	for _, p := range c.Pipelines {
		for _, m := range p.Metrics {
			if m.Geomean.Test != nil && m.Name != c.Metric {
				parts = append(parts, sampledChange(p, m))
			}
		}
	}
	if text := joinProse(parts, "; "); text != "" {
		return text + "."
	}
	return ""
}

// sampledChange describes the geomean if it is significant, or else the largest significant benchmark or file.
func sampledChange(p compare.Pipeline, m compare.MetricChange) prose {
	name, most := p.Name, m.Geomean
	consider := func(part string, c compare.Change) {
		if !m.Geomean.Significant && c.Significant && c.Percent != nil && byPercent(c, most) > 0 {
			name, most = part, c
		}
	}
	for _, b := range m.Benchmarks {
		consider(b.Name, b.Change)
		for _, f := range b.Files {
			consider(f.Path(), f.Change)
		}
	}
	if !most.Significant {
		return ""
	}
	text := describeChange(m.Name, userText(name), most)
	if !m.Geomean.Significant {
		text += " under " + userText(p.Name)
	}
	return prosef("%s (%s)", text, noiseOf(most))
}
