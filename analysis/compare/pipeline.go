package compare

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"tracker/measure"
)

// A pair is one pipeline on both sides, with its noise.
type pair struct {
	*measure.Pair
	noise   noiseModel
	samples int // the rounds that an input must have to count
}

func newPair(measured measure.Pair) pair {
	p := pair{Pair: &measured, noise: newNoiseModel(measured.Diagnostics)}
	for _, in := range p.From.Inputs {
		p.samples = max(p.samples, len(p.Rounds[in.Hash]))
	}
	return p
}

// inFull gives the figures of a stat, with their causes and the other stats beside them.
func (p pair) inFull(stat measure.Metric) Pipeline {
	result := p.figures(stat)
	p.explain(&result, stat)
	p.addCounters(&result)
	result.list()
	for _, other := range measure.Metrics {
		if other.OfSample != nil && p.samples == 0 {
			continue
		}
		figures := p.figures(other)
		if other.OfSample != nil {
			result.Native = append(result.Native, Native{other.Name, other.Unit, figures.Geomean()})
		}
		if figures.GeomeanPercent != nil {
			result.Metrics = append(result.Metrics, MetricChange{other.Name, other.Unit, figures.Geomean(), figures.Benchmarks})
		}
	}
	return result
}

// figures compares the files, the benchmarks and the geomean.
func (p pair) figures(stat measure.Metric) Pipeline {
	result := Pipeline{
		Name: p.From.Pipeline.Name, MakesObjects: p.From.Pipeline.MakesObjects, Noise: p.noise.Noise, measured: p.Pair,
	}
	var (
		totals []values
		names  []string
		summed []costs
	)
	for _, inputs := range measure.Benchmarks(p.From.Inputs) {
		total, files := p.addBenchmark(&result, stat, inputs)
		totals, names, summed = append(totals, total), append(names, inputs[0].Benchmark), append(summed, files)
	}
	thresholds := p.noise.thresholds(stat, names, summed)(p.noise.pastSteps(names))
	for i := range result.Benchmarks {
		result.Benchmarks[i].setNoise(thresholds[i], len(names))
	}
	mean := geomean(totals).change(stat)
	mean.setNoise(thresholds[len(names)], 1)
	result.GeomeanFrom, result.GeomeanTo, result.GeomeanPercent, result.GeomeanTest = mean.From, mean.To, mean.Percent, mean.Test
	result.GeomeanNoise, result.Significant = mean.Noise, mean.Significant
	return result
}

func (p pair) addBenchmark(result *Pipeline, stat measure.Metric, inputs []measure.Input) (total values, summed costs) {
	summed = costs{}
	benchmark := Benchmark{Name: inputs[0].Benchmark}
	deviations := sigmas(len(p.From.Inputs))
	for _, in := range inputs {
		file, own := compareFile(in, p.From.ByInput[in.Hash], p.To.ByInput[in.Hash]), p.values(stat, in)
		file.Change = own.change(stat)
		if file.Compared() {
			cost := float64(*p.From.ByInput[in.Hash].Instructions)
			file.setNoise(deviations*p.noise.ofFile(stat, in.Hash, cost), len(p.From.Inputs))
			if len(p.Rounds[in.Hash]) < p.samples {
				result.Unsampled++
			}
			file.summed = own.complete() && stat.Covers(in, inputs) && !file.LostDefinitions
			if file.summed {
				total.add(own, stat)
				summed[in.Hash] = append(summed[in.Hash], cost)
			}
		}
		benchmark.Files = append(benchmark.Files, file)
	}
	benchmark.Change = total.change(stat)
	result.Benchmarks = append(result.Benchmarks, benchmark)
	return total, summed
}

// list fills in the totals and the views of the files.
func (p *Pipeline) list() {
	for _, benchmark := range p.Benchmarks {
		for _, file := range benchmark.Files {
			if !file.Compared() {
				p.Failed = append(p.Failed, file)
				continue
			}
			p.FilesCompared++
			p.IRAfter.add(file.IRAfter)
			p.OutputSize.add(file.OutputSize)
			if file.OutputChanged == nil {
				p.Unchecked = append(p.Unchecked, file)
			} else if *file.OutputChanged {
				p.Changed = append(p.Changed, file)
			}
			if file.summed && file.distance() > 0 {
				p.Moved = append(p.Moved, file)
			}
		}
	}
	slices.SortStableFunc(p.Moved, func(a, b File) int { return byImportance(a.Change, b.Change) })
	hasDiff := func(f File) bool { return f.Output != nil && f.Output.Diff != "" }
	slices.SortStableFunc(p.Changed, func(a, b File) int { return trueFirst(hasDiff(a), hasDiff(b)) })
	if p.FilesCompared > len(p.Unchecked) {
		p.OutputsChanged = new(len(p.Changed))
	}
}

// Blamed counts the changed outputs that have this blame.
func (p Pipeline) Blamed(blame Blame) (files int) {
	for _, file := range p.Changed {
		if file.Output != nil && file.Output.Blame == blame {
			files++
		}
	}
	return files
}

func (p pair) values(stat measure.Metric, in measure.Input) (v values) {
	for side, series := range p.Sets() {
		if stat.Of != nil {
			if value := stat.Of(series.ByInput[in.Hash]); value != nil {
				v[side] = []float64{float64(*value)}
			}
		} else if rounds := p.Rounds[in.Hash]; len(rounds) == p.samples {
			for _, round := range rounds {
				v[side] = append(v[side], float64(stat.OfSample(round[side])))
			}
		}
	}
	return v
}

func compareFile(in measure.Input, from, to measure.Measurement) File {
	file := File{
		Benchmark: in.Benchmark, Name: in.Name, hash: in.Hash,
		FromStatus: from.Status, ToStatus: to.Status, FromMessage: from.Message, ToMessage: to.Message,
		Disturbed:  from.Transient || to.Transient,
		IRBefore:   NewChange(from.IRBefore, to.IRBefore),
		IRAfter:    NewChange(from.IRAfter, to.IRAfter),
		OutputSize: NewChange(from.OutputSize, to.OutputSize),
	}
	if excess := pastLimitOf(to, from); excess != "" {
		file.FromStatus, file.FromMessage = to.Status, excess
	} else if excess := pastLimitOf(from, to); excess != "" {
		file.ToStatus, file.ToMessage = from.Status, excess
	}
	if !file.Compared() {
		return file
	}
	file.OutputChanged, file.LostDefinitions = measure.OutputChanged(from, to), measure.LostDefinitions(from, to)
	if file.OutputChanged == nil {
		file.Unchecked = cmp.Or(to.Unchecked, from.Unchecked, "two versions of the tracker hashed them; tracker run does so again")
	}
	return file
}

// pastLimitOf says how a side that succeeded, under a higher limit, passed the
// one for which the other side was stopped. Such a failure is not the change's doing.
func pastLimitOf(stopped, other measure.Measurement) string {
	switch {
	case stopped.Status == measure.Timeout && other.Time != nil && *other.Time > stopped.Timeout && other.Timeout > stopped.Timeout:
		return fmt.Sprintf("took %v, which is past the other side's limit too; --timeout sets the limit",
			other.Time.Round(time.Millisecond))
	case stopped.MemoryLimit != nil && other.Memory != nil && *other.Memory > *stopped.MemoryLimit:
		return fmt.Sprintf("held %d MiB, which is past the other side's limit too; --max-memory sets the limit",
			*other.Memory>>20)
	}
	return ""
}
