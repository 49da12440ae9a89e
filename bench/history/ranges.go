package history

import (
	"maps"
	"slices"

	"tracker/measure"
	"tracker/store"
)

// addRanges compares directly the points between which the steps need not add up, since each leaves out other files.
func addRanges(t *measure.Track, data *store.Store, metric measure.Metric) error {
	first := 0
	for last, p := range t.Points {
		if last+1 < len(t.Points) && t.Points[last+1].Series == p.Series {
			continue
		}
		if err := addWhole(t, data, metric, first, last); err != nil {
			return err
		}
		if err := addReturns(t, data, metric, first, last); err != nil {
			return err
		}
		first = last + 1
	}
	return nil
}

// addWhole skips the points at either end that have no sum at all.
func addWhole(t *measure.Track, data *store.Store, metric measure.Metric, first, last int) error {
	isEmpty := func(i int) bool { return slices.Max(t.Points[i].Sums) == measure.NoSum }
	for first < last && isEmpty(first) {
		first++
	}
	for first < last && isEmpty(last) {
		last--
	}
	if first == last {
		return nil
	}
	r, err := newRange(t.Points, data, metric, first, last, t.Points[last].Series.Inputs)
	t.Wholes = append(t.Wholes, r)
	return err
}

func addReturns(t *measure.Track, data *store.Store, metric measure.Metric, first, last int) error {
	lastRan := map[int]int{} // for the position of each input that fails, the point at which it last did not
	for i := first + 1; i <= last; i++ {
		before, p := t.Points[i-1], t.Points[i]
		if p.Failed == before.Failed {
			continue
		}
		failing, failed := p.Failed.List(), before.Failed.List()
		starts := map[int]bool{}
		for position, at := range lastRan {
			if !slices.Contains(failing, position) {
				starts[at] = true
				delete(lastRan, position)
			}
		}
		for _, position := range failing {
			if !slices.Contains(failed, position) {
				lastRan[position] = i - 1
			}
		}
		for _, start := range slices.Sorted(maps.Keys(starts)) {
			r, err := newRange(t.Points, data, metric, start, i, nil)
			if err != nil {
				return err
			}
			t.Returns = append(t.Returns, r)
		}
	}
	return nil
}

// newRange leaves out the inputs that fail at either end, and those of checked that lose definitions.
func newRange(points []measure.TrackPoint, data *store.Store, metric measure.Metric, first, last int,
	checked []measure.Input) (r measure.Range, err error) {
	series := points[last].Series
	from, to := newPointReader(data, series, &points[first].Point), newPointReader(data, series, &points[last].Point)
	if err := from.read(checked); err != nil {
		return r, err
	}
	if err := to.read(checked); err != nil {
		return r, err
	}
	positions, _ := leftOutOfSums(series.Inputs,
		Class{failed: from.point.Failed, outputs: from.known}, Class{failed: to.point.Failed, outputs: to.known})
	r = measure.Range{First: first, Last: last}
	if r.From, err = from.sumsWithout(newExclusion(series.Inputs, positions), metric); err != nil {
		return r, err
	}
	r.To, err = to.sumsWithout(newExclusion(series.Inputs, positions), metric)
	return r, err
}
