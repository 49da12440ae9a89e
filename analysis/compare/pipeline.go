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
	samples int                 // an input with fewer rounds is left out
	shared  map[string]Pipeline // see sharedFigures
}

func newPair(measured measure.Pair) pair {
	p := pair{Pair: &measured, noise: newNoiseModel(measured.Diagnostics), shared: map[string]Pipeline{}}
	for _, in := range p.From.Inputs {
		p.samples = max(p.samples, len(p.Rounds[in.Hash]))
	}
	return p
}

// compare gives the figures of a metric, their causes, and the figures of the other metrics.
func (p pair) compare(metric measure.Metric) Pipeline {
	result := p.figures(metric)
	p.addCauses(&result, metric)
	p.addCounters(&result)
	p.addMemory(&result)
	result.summarizeFiles()
	for _, other := range measure.Metrics {
		if other.OfSample != nil && p.samples == 0 {
			continue
		}
		figures := p.sharedFigures(other)
		if other.OfSample != nil {
			result.Native = append(result.Native, Native{other.Name, other.Unit, figures.Geomean()})
		}
		if figures.GeomeanPercent != nil {
			result.Metrics = append(result.Metrics,
				MetricChange{other.Name, other.Unit, figures.Geomean(), figures.Benchmarks})
		}
	}
	return result
}

// sharedFigures works out the figures of a metric only once. They must not be changed.
func (p pair) sharedFigures(metric measure.Metric) Pipeline {
	figures, known := p.shared[metric.Name]
	if !known {
		figures = p.figures(metric)
		p.shared[metric.Name] = figures
	}
	return figures
}

// figures compares the files, the benchmarks and the geomean.
func (p pair) figures(metric measure.Metric) Pipeline {
	noise := p.noiseOf(metric)
	result := Pipeline{
		Name: p.From.Pipeline.Name, MakesObjects: p.From.Pipeline.MakesObjects, Noise: noise.source(), measured: p.Pair,
		FromToolCommand: known(p.From.Pipeline.Command), ToToolCommand: known(p.To.Pipeline.Command),
		PreparedBy: known(p.To.Pipeline.PreparedBy), Tool: p.To.Pipeline.Tool,
		OnlyOpt: p.To.Corpus.Frozen && p.To.Pipeline.Tool == "opt",
	}
	var totals []values
	var summed []fileCosts
	for _, inputs := range measure.Benchmarks(p.From.Inputs) {
		total, files := p.addBenchmark(&result, metric, noise, inputs)
		totals = append(totals, total)
		summed = append(summed, files)
	}
	rows, thresholds := len(result.Benchmarks), noise.ofTotals(result.Benchmarks, summed)
	// Parts that were net of layout would not add up to a whole that is not.
	isNet := metric.Is(measure.Instructions) && p.Effects != nil
	if isNet && !thresholds[rows].Trusts(p.Effects.Geomean()) {
		p.Effects, p.FileEffects, p.PassEffects = nil, nil, nil
		return p.figures(metric)
	}
	for i := range result.Benchmarks {
		result.Benchmarks[i].setSignificance(thresholds[i].Exact(), rows)
		result.Benchmarks[i].setNet(metric, thresholds[i], p.Effects.At(i))
	}
	mean := geomean(totals).change(metric)
	mean.setSignificance(thresholds[rows].Exact(), 1)
	mean.setNet(metric, thresholds[rows], p.Effects.At(rows))
	result.GeomeanNet = mean.Net
	result.GeomeanFrom, result.GeomeanTo, result.GeomeanPercent = mean.From, mean.To, mean.Percent
	result.GeomeanNoise, result.Significant, result.GeomeanTest = mean.Noise, mean.Significant, mean.Test
	return result
}

func (p pair) addBenchmark(result *Pipeline, metric measure.Metric, noise metricNoise,
	inputs []measure.Input) (values, fileCosts) {
	var total values
	summed, undiagnosed := fileCosts{}, p.Undiagnosed()
	benchmark := Benchmark{Name: inputs[0].Benchmark, Files: make([]File, 0, len(inputs))}
	for _, in := range inputs {
		file := compareFile(in, p.From.ByInput[in.Hash], p.To.ByInput[in.Hash])
		file.diagnosed = file.Compared() && !undiagnosed(in)
		own := p.values(metric, in)
		file.Change = own.change(metric)
		if file.Compared() {
			cost := float64(*p.From.ByInput[in.Hash].Instructions)
			threshold := noise.ofFile(file, cost, len(p.From.Inputs))
			file.setSignificance(threshold.Exact(), len(p.From.Inputs))
			file.setNet(metric, threshold, p.FileEffect(in))
			if len(p.Rounds[in.Hash]) < p.samples {
				result.Unsampled++
			}
			file.summed = own.complete() && metric.Covers(in, inputs) && !file.LostDefinitions
			if file.summed {
				total.add(own, metric)
				summed[in.Hash] = append(summed[in.Hash], cost)
			}
		}
		benchmark.Files = append(benchmark.Files, file)
	}
	benchmark.Change = total.change(metric)
	result.Benchmarks = append(result.Benchmarks, benchmark)
	return total, summed
}

// FilesDiagnosed counts the files in which a cause is sought.
func (p Pipeline) FilesDiagnosed() int { return p.FilesCompared - p.filesUndiagnosed }

// FilesLosingDefinitions counts the files that the sums leave out for that reason.
func (p Pipeline) FilesLosingDefinitions() (files int) {
	for _, benchmark := range p.Benchmarks {
		for _, file := range benchmark.Files {
			if file.LostDefinitions {
				files++
			}
		}
	}
	return files
}

// summarizeFiles fills in the totals and the lists of files.
func (p *Pipeline) summarizeFiles() {
	for _, benchmark := range p.Benchmarks {
		for _, file := range benchmark.Files {
			if !file.Compared() {
				p.Failed = append(p.Failed, file)
				continue
			}
			p.FilesCompared++
			if !file.diagnosed {
				p.filesUndiagnosed++
			}
			p.IRAfter.add(file.IRAfter)
			p.OutputSize.add(file.OutputSize)
			if file.OutputChanged == nil {
				p.Unchecked = append(p.Unchecked, file)
			} else if *file.OutputChanged {
				p.Changed = append(p.Changed, file)
			}
			if file.summed && file.magnitude() > 0 {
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

func (p pair) values(metric measure.Metric, in measure.Input) (v values) {
	for side, set := range p.Sets() {
		if metric.Of != nil {
			if value := metric.Of(set.ByInput[in.Hash]); value != nil {
				v[side] = []float64{float64(*value)}
			}
		} else if rounds := p.Rounds[in.Hash]; len(rounds) == p.samples {
			for _, round := range rounds {
				v[side] = append(v[side], float64(metric.OfSample(round[side])))
			}
		}
	}
	return v
}

func compareFile(in measure.Input, from, to measure.Measurement) File {
	file := File{
		Benchmark: in.Benchmark, Name: in.Name, hash: in.Hash,
		FromStatus: from.Status, ToStatus: to.Status, FromMessage: from.Message, ToMessage: to.Message,
		Transient:  from.Transient || to.Transient,
		IRBefore:   NewChange(from.IRBefore, to.IRBefore),
		IRAfter:    NewChange(from.IRAfter, to.IRAfter),
		OutputSize: NewChange(from.OutputSize, to.OutputSize),
	}
	if excess := exceedsLimit(to, from); excess != "" {
		file.FromStatus, file.FromMessage = to.Status, excess
	} else if excess := exceedsLimit(from, to); excess != "" {
		file.ToStatus, file.ToMessage = from.Status, excess
	}
	if !file.Compared() {
		return file
	}
	file.OutputChanged, file.LostDefinitions = measure.OutputChanged(from, to), measure.LostDefinitions(from, to)
	if file.OutputChanged == nil {
		file.Unchecked = cmp.Or(to.Unchecked, from.Unchecked,
			"two versions of the tracker hashed them; tracker run does so again")
	}
	return file
}

// exceedsLimit returns a message if other, which had a higher limit, also exceeded
// the limit at which stopped was stopped. Such a failure is not the change's fault.
func exceedsLimit(stopped, other measure.Measurement) string {
	switch {
	case stopped.Status == measure.Timeout && other.Time != nil && *other.Time > stopped.Timeout &&
		other.Timeout > stopped.Timeout:
		return fmt.Sprintf("took %v, which is past the other side's limit too; --timeout sets the limit",
			other.Time.Round(time.Millisecond))
	case stopped.MemoryLimit != nil && other.Memory != nil && *other.Memory > *stopped.MemoryLimit:
		return fmt.Sprintf("held %d MiB, which is past the other side's limit too; --max-memory sets the limit",
			*other.Memory>>20)
	}
	return ""
}

func known(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
