package compare

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"

	"tracker/bench"
	"tracker/corpus"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

func comparePipelines(inputs *corpus.Corpus, from, to *bench.Side) []Pipeline {
	var pipelines []Pipeline
	for i := range from.Series {
		p := comparePipeline(inputs, from.Series[i], to.Series[i])
		if from.Toolchain.HasStatistics(toolchain.Opt) && to.Toolchain.HasStatistics(toolchain.Opt) {
			p.Statistics = compareStatistics(inputs, from.Series[i], to.Series[i])
			p.ChangedStatistics = slices.DeleteFunc(slices.Clone(p.Statistics), func(s Statistic) bool { return s.distance() == 0 })
		}
		pipelines = append(pipelines, p)
	}
	return pipelines
}

func comparePipeline(inputs *corpus.Corpus, from, to *bench.Series) Pipeline {
	p := Pipeline{Name: from.Pipeline.Name}
	for _, input := range inputs.Files {
		if len(p.Benchmarks) == 0 || p.Benchmarks[len(p.Benchmarks)-1].Name != input.Benchmark {
			p.Benchmarks = append(p.Benchmarks, Benchmark{Name: input.Benchmark})
		}
		benchmark := &p.Benchmarks[len(p.Benchmarks)-1]
		file := compareFile(input, from.ByInput[input.Hash], to.ByInput[input.Hash])
		benchmark.Files = append(benchmark.Files, file)
		if file.OutputChanged == nil {
			p.Failed = append(p.Failed, file)
			continue
		}
		p.FilesCompared++
		benchmark.add(file.Change)
		p.IRAfter.add(file.IRAfter)
		p.OutputSize.add(file.OutputSize)
		if *file.OutputChanged {
			p.Changed = append(p.Changed, file)
		}
		if file.distance() > 0 {
			p.Moved = append(p.Moved, file)
		}
	}
	slices.SortStableFunc(p.Moved, func(a, b File) int { return cmp.Compare(b.distance(), a.distance()) })
	if p.FilesCompared > 0 {
		p.OutputsChanged = new(len(p.Changed))
		p.GeomeanFrom, p.GeomeanTo, p.GeomeanPercent = geomean(p.Benchmarks)
	}
	return p
}

func compareFile(input corpus.File, from, to store.Measurement) File {
	file := File{
		Benchmark: input.Benchmark, Name: input.Name,
		FromStatus: from.Status, ToStatus: to.Status, FromMessage: from.Message, ToMessage: to.Message,
		Change:     change(from.Instructions, to.Instructions),
		IRBefore:   change(from.IRBefore, to.IRBefore),
		IRAfter:    change(from.IRAfter, to.IRAfter),
		OutputSize: change(from.OutputSize, to.OutputSize),
	}
	if from.Status == store.OK && to.Status == store.OK {
		file.OutputChanged = new(*from.OutputHash != *to.OutputHash)
	}
	return file
}

// geomean leaves out the benchmarks in which no file succeeded on both sides.
func geomean(benchmarks []Benchmark) (from, to *int64, percent *float64) {
	var logFrom, logTo, n float64
	for _, b := range benchmarks {
		if b.From != nil {
			logFrom += math.Log(float64(*b.From))
			logTo += math.Log(float64(*b.To))
			n++
		}
	}
	mean := func(logSum float64) *int64 { return new(int64(math.Round(math.Exp(logSum / n)))) }
	return mean(logFrom), mean(logTo), new(100 * math.Expm1((logTo-logFrom)/n))
}

// LLVM does not mark the counters that are maxima, but names them so.
var maximumName = regexp.MustCompile(`\.(Max|Largest)[A-Z]`)

// compareStatistics takes a counter that a run did not print as zero, as LLVM means it.
func compareStatistics(inputs *corpus.Corpus, from, to *bench.Series) []Statistic {
	totals := map[string]*[2]int64{}
	for _, input := range inputs.Files {
		pair := [2]store.Measurement{from.ByInput[input.Hash], to.ByInput[input.Hash]}
		if pair[0].Status != store.OK || pair[1].Status != store.OK {
			continue
		}
		for side, m := range pair {
			for name, value := range m.Statistics {
				if totals[name] == nil {
					totals[name] = new([2]int64)
				}
				if total := &totals[name][side]; maximumName.MatchString(name) {
					*total = max(*total, value)
				} else {
					*total += value
				}
			}
		}
	}
	statistics := []Statistic{}
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		statistics = append(statistics, Statistic{name, change(&totals[name][0], &totals[name][1])})
	}
	slices.SortStableFunc(statistics, func(a, b Statistic) int { return cmp.Compare(b.distance(), a.distance()) })
	return statistics
}

func change(from, to *int64) Change {
	c := Change{From: from, To: to}
	if from != nil && to != nil && *from != 0 {
		c.Percent = new(100 * float64(*to-*from) / float64(*from))
	}
	return c
}

// add takes a change that has both sides.
func (c *Change) add(other Change) {
	if c.From != nil {
		other.From, other.To = new(*c.From+*other.From), new(*c.To+*other.To)
	}
	*c = change(other.From, other.To)
}

func (c Change) distance() int64 { return max(*c.To-*c.From, *c.From-*c.To) }
