package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"tracker/measure"
)

// Memory has the metrics that stand beside a comparison's own, for a file, a benchmark or a geomean.
type Memory struct {
	PeakMemory  Change `json:"peak_memory"`
	Allocations Change `json:"allocations"`
}

// addMemory gives the figures of any metric their Memory.
func (p pair) addMemory(result *Pipeline) {
	peaks, calls := p.sharedFigures(measure.PeakMemory), p.sharedFigures(measure.Allocations)
	result.Memory = Memory{peaks.Geomean(), calls.Geomean()}
	for b := range result.Benchmarks {
		benchmark, peak, call := &result.Benchmarks[b], peaks.Benchmarks[b], calls.Benchmarks[b]
		benchmark.Memory = Memory{peak.Change, call.Change}
		for f := range benchmark.Files {
			benchmark.Files[f].Memory = Memory{peak.Files[f].Change, call.Files[f].Change}
		}
	}
}

// judgesMemory reports whether peak memory has a part in the verdict of a comparison in this metric.
func judgesMemory(metric string) bool {
	return metric == measure.Instructions.Name || metric == measure.PeakMemory.Name
}

// OfMemory reports whether a finding is about peak memory.
func (f Finding) OfMemory() bool { return f.Metric == measure.PeakMemory.Name }

// hasPeak reports whether a file is part of its benchmark's peak.
func (f File) hasPeak() bool {
	return f.Compared() && f.PeakMemory.Percent != nil && !f.LostDefinitions
}

// filesLackingPeak counts the compared files that have no peak memory on one side or both.
func (p Pipeline) filesLackingPeak() (files int) {
	for _, b := range p.Benchmarks {
		for _, f := range b.Files {
			if f.Compared() && f.PeakMemory.Percent == nil {
				files++
			}
		}
	}
	return files
}

// memoryFindings has none of a benchmark, whose peak is that of one of its files.
func (r Rules) memoryFindings(p Pipeline, limits measure.Limits) (all []Finding) {
	check := func(f Finding, c Change, limit float64) {
		if c.Significant && math.Abs(*c.Percent) >= limit {
			f.Metric, f.Pipeline = measure.PeakMemory.Name, p.Name
			f.Worse, f.Percent, f.Noise = *c.Percent > 0, c.Percent, c.Noise
			f.HeapCause = p.Heap.leadOf(f)
			all = append(all, f)
		}
	}
	check(Finding{Subject: OfGeomean}, p.PeakMemory, limits.MemoryGeomean)
	for _, b := range p.Benchmarks {
		for _, f := range b.Files {
			if f.hasPeak() && f.PeakMemory.magnitude() >= limits.MemoryFileBytes {
				check(Finding{Subject: OfFile, Benchmark: b.Name, File: f.Path()}, f.PeakMemory, limits.MemoryFile)
			}
		}
	}
	r.MarkAccepted(all)
	if len(all) > 0 && all[0].Subject == OfGeomean && all[0].Worse {
		residual, reason := r.residualPeak(p)
		if residual < limits.MemoryGeomean || residual <= *all[0].Noise {
			all[0].Accepted = cmp.Or(all[0].Accepted, reason)
		}
	}
	return all
}

// residualPeak returns the change of the geomean had the accepted files and benchmarks not risen, and a reason.
func (r Rules) residualPeak(p Pipeline) (percentage float64, anyReason string) {
	accepted := func(from, to float64, benchmark, file string) bool {
		reason := r.reasonForPart(measure.PeakMemory, *percent(from, to), p.Name, benchmark, file)
		anyReason = cmp.Or(anyReason, reason)
		return reason != ""
	}
	var ratios []float64
	for _, b := range p.Benchmarks {
		if b.PeakMemory.Percent == nil {
			continue
		}
		old, peak := float64(*b.PeakMemory.From), 0.0
		for _, f := range b.Files {
			if !f.hasPeak() {
				continue
			}
			from, to := float64(*f.PeakMemory.From), float64(*f.PeakMemory.To)
			if accepted(from, to, b.Name, f.Path()) {
				to = from
			}
			peak = max(peak, to)
		}
		if accepted(old, peak, b.Name, "") {
			peak = old
		}
		ratios = append(ratios, peak/old)
	}
	return 100 * (measure.Geomean(ratios) - 1), anyReason
}

// unjudgedMemory warns the user of a gate whose counter gives no peak memory.
func (c *Comparison) unjudgedMemory() (warnings []string) {
	counted := slices.ContainsFunc(c.Pipelines, func(p Pipeline) bool { return p.FilesCompared > 0 })
	hasPeaks := slices.ContainsFunc(c.Pipelines, func(p Pipeline) bool { return p.measured.HasPeakMemory() })
	if judgesMemory(c.Metric) && counted && !hasPeaks {
		return []string{fmt.Sprintf("The %s counter gave no peak memory, so that is not judged.", c.Counter)}
	}
	return nil
}
