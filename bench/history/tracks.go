package history

import (
	"cmp"
	"maps"
	"slices"

	"tracker/measure"
	"tracker/store"
)

// chooseTracks takes one point for each commit and pipeline. The series
// with the most points on the line wins, so that a brief experiment does not split a track.
func chooseTracks(h *measure.History, data *store.Store, query Query, line []measure.LineCommit,
	stored []measure.Point) error {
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
	byLength := func(a, b int64) int { return cmp.Or(len(bySeries[a])-len(bySeries[b]), cmp.Compare(a, b)) }
	for _, id := range slices.SortedFunc(maps.Keys(bySeries), byLength) {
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
		// Where the series changes, the commit before may be in the new series too, which gives the step its old side.
		for i := len(points) - 1; i > 0; i-- {
			before, p := points[i-1], points[i]
			if before.Series == p.Series {
				continue
			}
			others := bySeries[p.SeriesID]
			j := slices.IndexFunc(others, func(other *measure.Point) bool { return other.Commit == before.Commit })
			if j >= 0 {
				bridge := measure.TrackPoint{Point: *others[j], At: before.At, Series: p.Series, Bridge: true}
				points = slices.Insert(points, i, bridge)
			}
		}
		h.Tracks = append(h.Tracks, measure.Track{Name: name, Points: points})
	}
	return nil
}

// pairPoints gives each point its failures, and the two sums of its step from the point before.
func pairPoints(t measure.Track, data *store.Store, metric measure.Metric) (err error) {
	var stepEffects map[[2]int64]measure.LayoutEffects
	for i := range t.Points {
		p := &t.Points[i]
		if p.Series.Counts == nil {
			if err := loadNoise(p.Series, data, p.KeyID); err != nil {
				return err
			}
		}
		if i == 0 || t.Points[i-1].Series != p.Series {
			if p.Failures, err = newPointReader(data, p.Series, &p.Point).failures(); err != nil {
				return err
			}
			if metric.Is(measure.Instructions) {
				if stepEffects, err = data.AllStepEffects(p.Series.Listing); err != nil {
					return err
				}
			}
			continue
		}
		before := &t.Points[i-1]
		p.Effects = stepEffects[[2]int64{before.KeyID, p.KeyID}]
		if p.Failed == before.Failed {
			p.From, p.To, p.Failures = before.Sums, p.Sums, before.Failures
		} else if err := pairWith(before, p, data, metric); err != nil {
			return err
		}
	}
	return nil
}

// pairWith is pairPoints for a point at which other files fail than at the one before.
func pairWith(before, p *measure.TrackPoint, data *store.Store, metric measure.Metric) (err error) {
	old, own := newPointReader(data, p.Series, &before.Point), newPointReader(data, p.Series, &p.Point)
	if p.Failures, err = own.failures(); err != nil {
		return err
	}
	if p.From, err = old.sumsWithout(newExclusion(p.Series.Inputs, p.Failed.List()), metric); err != nil {
		return err
	}
	p.To, err = own.sumsWithout(newExclusion(p.Series.Inputs, before.Failed.List()), metric)
	return err
}

// loadNoise gives a series what its noise model needs: the counts under one key, and the layout runs.
func loadNoise(s *measure.Series, data *store.Store, keyID int64) error {
	byHash := map[string]measure.Input{}
	for _, in := range s.Inputs {
		byHash[in.Hash] = in
	}
	measurements, err := data.SomeMeasurements(keyID, slices.Collect(maps.Keys(byHash)))
	if err != nil {
		return err
	}
	s.Counts = make([][]int64, len(s.Benchmarks))
	for i, benchmark := range measure.Benchmarks(s.Inputs) {
		for _, in := range benchmark {
			if count := measurements[in.Hash].Instructions; count != nil {
				s.Counts[i] = append(s.Counts[i], *count)
			}
		}
	}
	pairs, err := data.LayoutCountPairs(s.ID)
	pairs = slices.DeleteFunc(pairs, func(p store.LayoutCountPair) bool { return byHash[p.Input].Hash == "" })
	for i, p := range pairs {
		if i == 0 || p.Layout != pairs[i-1].Layout {
			s.LayoutRuns = append(s.LayoutRuns, measure.LayoutRun{Shifted: p.Shifted})
		}
		run := &s.LayoutRuns[len(s.LayoutRuns)-1]
		run.Counts = append(run.Counts, p.Of(byHash[p.Input]))
	}
	return err
}
