package history

import (
	"maps"
	"slices"

	"tracker/measure"
	"tracker/store"
)

// A pointReader reads single measurements of a point, each at most once.
type pointReader struct {
	data   *store.Store
	point  *measure.Point
	inputs []measure.Input
	known  map[string]measure.Measurement
}

func newPointReader(data *store.Store, series *measure.Series, p *measure.Point) pointReader {
	return pointReader{data, p, series.Inputs, map[string]measure.Measurement{}}
}

func (r pointReader) read(inputs []measure.Input) error {
	var hashes []string
	for _, in := range inputs {
		if _, known := r.known[in.Hash]; !known {
			hashes = append(hashes, in.Hash)
		}
	}
	if hashes == nil {
		return nil
	}
	measurements, err := r.data.SomeMeasurements(r.point.KeyID, hashes)
	maps.Copy(r.known, measurements)
	return err
}

func inputsAt(inputs []measure.Input, positions []int) (some []measure.Input) {
	for _, position := range positions {
		some = append(some, inputs[position])
	}
	return some
}

func (r pointReader) failures() (all []measure.FileFailure, err error) {
	failed := inputsAt(r.inputs, r.point.Failed.List())
	err = r.read(failed)
	for _, in := range failed {
		m := r.known[in.Hash]
		all = append(all, measure.FileFailure{Path: in.Path(), Status: m.Status, Message: m.Message})
	}
	return all, err
}

// An exclusion is some inputs to leave out of the sums, by benchmark.
type exclusion []excluded

type excluded struct {
	benchmark    int
	all, leftOut []measure.Input
}

func newExclusion(inputs []measure.Input, positions []int) (e exclusion) {
	first := 0
	for b, all := range measure.Benchmarks(inputs) {
		outside := func(position int) bool { return position < first || position >= first+len(all) }
		if own := slices.DeleteFunc(slices.Clone(positions), outside); len(own) > 0 {
			e = append(e, excluded{b, all, inputsAt(inputs, own)})
		}
		first += len(all)
	}
	return e
}

// sumsWithout returns the point's sums over the other inputs. It reads those only where the stored sums cannot tell.
func (r pointReader) sumsWithout(e exclusion, metric measure.Metric) (measure.Sums, error) {
	sums := slices.Clone(r.point.Sums)
	for _, part := range e {
		if err := r.read(part.leftOut); err != nil {
			return nil, err
		}
		share := r.sumOf(part.leftOut, part.all, metric)
		switch sum := &sums[part.benchmark]; {
		case share == measure.NoSum || *sum == measure.NoSum:
		case share == *sum:
			if err := r.read(part.all); err != nil {
				return nil, err
			}
			isLeftOut := func(in measure.Input) bool { return slices.Contains(part.leftOut, in) }
			*sum = r.sumOf(slices.DeleteFunc(slices.Clone(part.all), isLeftOut), part.all, metric)
		case metric.Unit != measure.PeakBytes:
			*sum -= share
		}
	}
	return sums, nil
}

// sumOf returns the total of some of a benchmark's inputs.
func (r pointReader) sumOf(some, benchmark []measure.Input, metric measure.Metric) int64 {
	isNoPart := func(in measure.Input) bool { return !metric.Covers(in, benchmark) }
	if some = slices.DeleteFunc(slices.Clone(some), isNoPart); len(some) == 0 {
		return measure.NoSum
	}
	return metric.Sums(some, r.known)[0]
}
