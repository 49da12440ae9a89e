package history

import (
	"cmp"
	"maps"
	"slices"

	"tracker/measure"
	"tracker/store"
)

// chooseTracks takes one point for each commit and pipeline. The series
// with the most points on the line wins, so that an experiment breaks no series.
func chooseTracks(h *measure.History, data *store.Store, query Query, line []measure.LineCommit, stored []measure.Point) error {
	positions := make(map[int64]int, len(line))
	for i, commit := range line {
		positions[commit.ID] = i
	}
	bySeries := map[int64][]*measure.Point{}
	for i, p := range stored {
		if _, onLine := positions[p.Commit]; onLine {
			bySeries[p.SeriesID] = append(bySeries[p.SeriesID], &stored[i])
		}
	}
	chosen := map[string][]measure.TrackPoint{}
	for _, id := range slices.SortedFunc(maps.Keys(bySeries), func(a, b int64) int {
		return cmp.Or(cmp.Compare(len(bySeries[a]), len(bySeries[b])), cmp.Compare(a, b))
	}) {
		series, err := loadSeries(data, id)
		if err != nil {
			return err
		}
		if !slices.Contains(h.Corpora, series.Corpus) {
			h.Corpora = append(h.Corpora, series.Corpus)
		}
		if !query.selects(&series.Series) {
			continue
		}
		if chosen[series.Pipeline] == nil {
			chosen[series.Pipeline] = make([]measure.TrackPoint, len(line))
		}
		for _, p := range bySeries[id] {
			at := positions[p.Commit]
			chosen[series.Pipeline][at] = measure.TrackPoint{Point: *p, At: at, Series: &series.Series}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		points := slices.DeleteFunc(chosen[name], func(p measure.TrackPoint) bool { return p.Series == nil })
		for i := len(points) - 1; i > 0; i-- {
			if before, p := &points[i-1], &points[i]; before.Series != p.Series {
				others := bySeries[p.SeriesID]
				if j := slices.IndexFunc(others, func(other *measure.Point) bool { return other.Commit == before.Commit }); j >= 0 {
					points = slices.Insert(points, i, measure.TrackPoint{Point: *others[j], At: before.At, Series: p.Series, Bridge: true})
				}
			}
		}
		h.Tracks = append(h.Tracks, measure.Track{Name: name, Points: points})
	}
	return nil
}

// link pairs each point with the one before it.
func link(t measure.Track, data *store.Store, metric measure.Metric) error {
	for i := range t.Points {
		p := &t.Points[i]
		if p.Series.Counts == nil {
			if err := loadNoise(p.Series, data, p.KeyID); err != nil {
				return err
			}
		}
		if i == 0 || t.Points[i-1].Series != p.Series {
			continue
		}
		before := &t.Points[i-1]
		var err error
		if p.From, err = sumsWithout(data, metric, before, p.Failed); err != nil {
			return err
		}
		if p.To, err = sumsWithout(data, metric, p, before.Failed); err != nil {
			return err
		}
	}
	return nil
}

// sumsWithout returns a point's sums over its inputs that did not fail at another point either.
func sumsWithout(data *store.Store, metric measure.Metric, p *measure.TrackPoint,
	failed measure.Positions) (measure.Sums, error) {
	if failed == p.Failed || failed == "" {
		return p.Sums, nil
	}
	var hashes []string
	leftOut := failed.List()
	for position, in := range p.Series.Inputs {
		if !slices.Contains(leftOut, position) {
			hashes = append(hashes, in.Hash)
		}
	}
	measurements, err := data.SomeMeasurements(p.KeyID, hashes)
	return metric.Sums(p.Series.Inputs, measurements), err
}

func loadNoise(c *measure.Series, data *store.Store, setup int64) error {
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
			c.LayoutRuns = append(c.LayoutRuns, measure.LayoutRun{})
		}
		last := &c.LayoutRuns[len(c.LayoutRuns)-1]
		last.Counts = append(last.Counts, measure.LayoutCount{Input: byHash[t.Input], Usual: t.Usual, Moved: *t.Instructions})
	}
	return cmp.Or(measurementsErr, err)
}
