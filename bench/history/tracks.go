package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"tracker/bench"
	"tracker/measure"
	"tracker/store"
)

// A Track is the history of one pipeline name.
type Track struct {
	Name   string
	Points []Point // the oldest first
}

// A Point is one commit of a track.
type Point struct {
	measure.Point
	At     int // in the history's commits
	Config *Config
	// Bridge marks a commit's second point, in the configuration that the track
	// goes on with. It is there so that a break does not hide the next commit's change.
	Bridge bool
	// From and To are the sums of the point before and of this one, over the
	// inputs that succeeded on both. They are nil where the two cannot be compared.
	From, To measure.Sums
}

// Steps gives the logarithms of the ratios to the point before: for each
// benchmark, and last for the geomean. NaN is not known.
func (p Point) Steps() []float64 { return measure.LogRatios(len(p.Sums), p.From, p.To) }

// A Config is a stored configuration, with what a history needs to know of it.
type Config struct {
	store.StoredSeries
	Benchmarks []string
	// Counts are the instructions of each benchmark's files at one point, and
	// Trials what moved addresses did at one. Both tell the noise.
	Counts [][]int64
	Trials []bench.LayoutRun

	bench.RecordedCorpus
	settings bench.RecordedSettings
}

func loadConfig(data *store.Store, id int64) (c *Config, err error) {
	c = new(Config)
	if c.StoredSeries, err = data.Series(id); err != nil {
		return nil, err
	}
	err = errors.Join(json.Unmarshal(c.Content, &c.RecordedCorpus), json.Unmarshal(c.Definition, &c.settings))
	c.Benchmarks, c.Content = measure.BenchmarkNames(c.Inputs), nil
	return c, err
}

// CounterName returns the name of the counter, without the rest of its identity.
func (c *Config) CounterName() string { return c.settings.Counter }

// Differences names what keeps two configurations of a pipeline from being compared.
func (c *Config) Differences(other *Config) (all []string) {
	note := func(what, own, others string) {
		if own != others {
			all = append(all, what)
		}
	}
	note("counter", c.Counter, other.Counter)
	note("corpus", c.Listing, other.Listing)
	note("arguments", c.Invocation, other.Invocation)
	note("build settings", c.Recipe, other.Recipe)
	return all
}

// chooseTracks takes one point for each commit and pipeline. The configuration
// with the most points on the line wins, so that an experiment breaks no series.
func (h *History) chooseTracks(data *store.Store, query Query, line []measure.LineCommit, stored []measure.Point) error {
	positions := make(map[int64]int, len(line))
	for i, commit := range line {
		positions[commit.ID] = i
	}
	byConfig := map[int64][]*measure.Point{}
	for i, p := range stored {
		if _, onLine := positions[p.Commit]; onLine {
			byConfig[p.SeriesID] = append(byConfig[p.SeriesID], &stored[i])
		}
	}
	chosen := map[string][]Point{}
	for _, id := range slices.SortedFunc(maps.Keys(byConfig), func(a, b int64) int {
		return cmp.Or(cmp.Compare(len(byConfig[a]), len(byConfig[b])), cmp.Compare(a, b))
	}) {
		config, err := loadConfig(data, id)
		if err != nil {
			return err
		}
		if !slices.Contains(h.Corpora, config.Corpus) {
			h.Corpora = append(h.Corpora, config.Corpus)
		}
		if !query.selects(config) {
			continue
		}
		if chosen[config.Pipeline] == nil {
			chosen[config.Pipeline] = make([]Point, len(line))
		}
		for _, p := range byConfig[id] {
			at := positions[p.Commit]
			chosen[config.Pipeline][at] = Point{Point: *p, At: at, Config: config}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		points := slices.DeleteFunc(chosen[name], func(p Point) bool { return p.Config == nil })
		for i := len(points) - 1; i > 0; i-- {
			if before, p := &points[i-1], &points[i]; before.Config != p.Config {
				others := byConfig[p.SeriesID]
				if j := slices.IndexFunc(others, func(other *measure.Point) bool { return other.Commit == before.Commit }); j >= 0 {
					points = slices.Insert(points, i, Point{Point: *others[j], At: before.At, Config: p.Config, Bridge: true})
				}
			}
		}
		h.Tracks = append(h.Tracks, Track{name, points})
	}
	return nil
}

// link pairs each point with the one before it.
func (t Track) link(data *store.Store, stat measure.Metric) error {
	for i := range t.Points {
		p := &t.Points[i]
		if p.Config.Counts == nil {
			if err := p.Config.loadNoise(data, p.KeyID); err != nil {
				return err
			}
		}
		if i == 0 || t.Points[i-1].Config != p.Config {
			continue
		}
		before := &t.Points[i-1]
		var fromErr, toErr error
		p.From, fromErr = before.without(data, stat, p.Failed)
		p.To, toErr = p.without(data, stat, before.Failed)
		if err := cmp.Or(fromErr, toErr); err != nil {
			return err
		}
	}
	return nil
}

// without returns a point's sums, less the inputs that failed at another point.
func (p *Point) without(data *store.Store, stat measure.Metric, failed measure.Positions) (measure.Sums, error) {
	if failed == p.Failed || failed == "" {
		return p.Sums, nil
	}
	var hashes []string
	for _, position := range failed.List() {
		hashes = append(hashes, p.Config.Inputs[position].Hash)
	}
	measurements, err := data.SomeMeasurements(p.KeyID, hashes)
	sums := stat.Sums(p.Config.Inputs, measurements)
	for i, part := range sums {
		sums[i] = p.Sums[i] - max(part, 0)
	}
	return sums, err
}

func (c *Config) loadNoise(data *store.Store, setup int64) error {
	byHash := map[string]measure.Input{}
	for _, in := range c.Inputs {
		byHash[in.Hash] = in
	}
	measurements, measurementsErr := data.SomeMeasurements(setup, slices.Collect(maps.Keys(byHash)))
	c.Counts = make([][]int64, len(c.Benchmarks))
	for i, benchmark := range measure.Benchmarks(c.Inputs) {
		for _, in := range benchmark {
			if count := measurements[in.Hash].Instructions; count != nil {
				c.Counts[i] = append(c.Counts[i], *count)
			}
		}
	}
	trials, err := data.LayoutCountPairs(c.ID)
	trials = slices.DeleteFunc(trials, func(t store.LayoutCountPair) bool { return byHash[t.Input].Hash == "" })
	for i, t := range trials {
		if i == 0 || t.Layout != trials[i-1].Layout {
			c.Trials = append(c.Trials, bench.LayoutRun{})
		}
		last := &c.Trials[len(c.Trials)-1]
		last.Counts = append(last.Counts, bench.LayoutCount{Input: byHash[t.Input], Usual: t.Usual, Moved: *t.Instructions})
	}
	return cmp.Or(measurementsErr, err)
}
