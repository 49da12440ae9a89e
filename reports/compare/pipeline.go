package compare

import (
	"cmp"
	"slices"

	"tracker/bench"
	"tracker/pipeline"
	"tracker/store"
)

// comparePipelines takes the rounds of the two sides, if they were sampled.
func comparePipelines(stat bench.Stat, from, to *bench.Side, rounds []map[string][]store.Round) []Pipeline {
	var pipelines []Pipeline
	for i := range from.Series {
		pair := pair{from: from.Series[i], to: to.Series[i]}
		if i < len(rounds) {
			pair.setRounds(rounds[i])
		}
		p := pair.compare(stat)
		if pair.from.HasStatistics && pair.to.HasStatistics {
			p.Statistics = compareStatistics(pair.from, pair.to)
			p.ChangedStatistics = slices.DeleteFunc(slices.Clone(p.Statistics), func(s Statistic) bool { return s.distance() == 0 })
		}
		for _, sampled := range bench.Stats {
			if sampled.OfSample != nil && pair.samples > 0 {
				p.Native = append(p.Native, Native{sampled.Name, sampled.Unit, pair.compare(sampled).Geomean()})
			}
		}
		pipelines = append(pipelines, p)
	}
	return pipelines
}

// A pair is one pipeline on both sides.
type pair struct {
	from, to *bench.Series
	rounds   map[string][]store.Round
	samples  int // the rounds that an input must have to count
}

func (p *pair) setRounds(rounds map[string][]store.Round) {
	p.rounds = rounds
	for _, in := range p.from.Inputs {
		p.samples = max(p.samples, len(rounds[in.Hash]))
	}
}

func (p pair) compare(stat bench.Stat) Pipeline {
	result := Pipeline{Name: p.from.Name, MakesObjects: p.from.MakesObjects()}
	var totals []values
	for inputs := p.from.Inputs; len(inputs) > 0; {
		n := slices.IndexFunc(inputs, func(in pipeline.Input) bool { return in.Benchmark != inputs[0].Benchmark })
		if n < 0 {
			n = len(inputs)
		}
		totals, inputs = append(totals, p.addBenchmark(&result, stat, inputs[:n])), inputs[n:]
	}
	slices.SortStableFunc(result.Moved, func(a, b File) int { return cmp.Compare(b.distance(), a.distance()) })
	if result.FilesCompared > 0 {
		result.OutputsChanged = new(len(result.Changed))
	}
	mean := geomean(totals).change(stat)
	result.GeomeanFrom, result.GeomeanTo, result.GeomeanPercent, result.GeomeanTest = mean.From, mean.To, mean.Percent, mean.Test
	return result
}

func (p pair) addBenchmark(result *Pipeline, stat bench.Stat, inputs []pipeline.Input) (total values) {
	benchmark := Benchmark{Name: inputs[0].Benchmark}
	// A program's size is not the sum of its own and its objects'.
	linksOnly := stat.Unit == bench.OutputBytes && inputs[len(inputs)-1].IsLink
	for _, in := range inputs {
		file, own := compareFile(in, p.from.ByInput[in.Hash], p.to.ByInput[in.Hash]), p.values(stat, in)
		file.Change = own.change(stat)
		benchmark.Files = append(benchmark.Files, file)
		if file.OutputChanged == nil {
			result.Failed = append(result.Failed, file)
			continue
		}
		result.FilesCompared++
		result.IRAfter.add(file.IRAfter)
		result.OutputSize.add(file.OutputSize)
		if len(p.rounds[in.Hash]) < p.samples {
			result.Unsampled++
		}
		if *file.OutputChanged {
			result.Changed = append(result.Changed, file)
		}
		if own.complete() && (in.IsLink || !linksOnly) {
			total.add(own, stat.Unit)
			if file.distance() > 0 {
				result.Moved = append(result.Moved, file)
			}
		}
	}
	benchmark.Change = total.change(stat)
	result.Benchmarks = append(result.Benchmarks, benchmark)
	return total
}

func (p pair) values(stat bench.Stat, in pipeline.Input) (v values) {
	for side, series := range []*bench.Series{p.from, p.to} {
		if stat.Of != nil {
			if value := stat.Of(series.ByInput[in.Hash]); value != nil {
				v[side] = []float64{float64(*value)}
			}
		} else if rounds := p.rounds[in.Hash]; len(rounds) == p.samples {
			for _, round := range rounds {
				v[side] = append(v[side], float64(stat.OfSample(round[side])))
			}
		}
	}
	return v
}

func compareFile(in pipeline.Input, from, to store.Measurement) File {
	file := File{
		Benchmark: in.Benchmark, Name: in.Name,
		FromStatus: from.Status, ToStatus: to.Status, FromMessage: from.Message, ToMessage: to.Message,
		IRBefore:   change(from.IRBefore, to.IRBefore),
		IRAfter:    change(from.IRAfter, to.IRAfter),
		OutputSize: change(from.OutputSize, to.OutputSize),
	}
	if from.Status == store.OK && to.Status == store.OK {
		file.OutputChanged = new(*from.OutputHash != *to.OutputHash)
	}
	return file
}
