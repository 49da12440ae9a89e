package compare

import (
	"cmp"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"

	"tracker/measure"
)

// values are a quantity on the old and the new side: one value for a count, one
// for each round if it is sampled, and none if it was not measured.
type values [2][]float64

func (v values) complete() bool { return len(v[0]) > 0 && len(v[1]) > 0 }

// add combines the values of files, round by round.
func (v *values) add(other values, metric measure.Metric) {
	for side := range v {
		if v[side] == nil {
			v[side] = make([]float64, len(other[side]))
		}
		for round, value := range other[side] {
			v[side][round] = metric.Combine(v[side][round], value)
		}
	}
}

// geomean leaves out the benchmarks that lack a side, or are zero on one.
func geomean(benchmarks []values) (mean values) {
	benchmarks = slices.DeleteFunc(slices.Clone(benchmarks), func(v values) bool {
		return !v.complete() || slices.Contains(v[0], 0) || slices.Contains(v[1], 0)
	})
	if len(benchmarks) == 0 {
		return mean
	}
	for side := range mean {
		for round := range benchmarks[0][side] {
			var totals []float64
			for _, v := range benchmarks {
				totals = append(totals, v[side][round])
			}
			mean[side] = append(mean[side], measure.Geomean(totals))
		}
	}
	return mean
}

// change compares two counts, or else the medians of two samples, with the Mann-Whitney U test.
func (v values) change(metric measure.Metric) (c Change) {
	var samples [2]*benchmath.Sample
	var centers [2]float64
	for side, figure := range []**int64{&c.From, &c.To} {
		if len(v[side]) == 0 {
			continue
		}
		centers[side] = v[side][0]
		if metric.OfSample != nil {
			samples[side] = benchmath.NewSample(slices.Clone(v[side]), &benchmath.DefaultThresholds)
			centers[side] = benchmath.AssumeNothing.Summary(samples[side], 0.95).Center
		}
		*figure = new(int64(math.Round(centers[side])))
	}
	if !v.complete() {
		return c
	}
	c.Percent = percent(centers[0], centers[1])
	if metric.OfSample != nil {
		test := benchmath.AssumeNothing.Compare(samples[0], samples[1])
		c.Test = &Test{Samples: test.N1, P: test.P, Significant: test.P < test.Alpha}
	}
	return c
}

func percent(from, to float64) *float64 {
	if from == 0 {
		return nil
	}
	return new(100 * (to - from) / from)
}

// NewChange pairs two figures, of which either may be nil. It does not test for significance.
func NewChange(from, to *int64) Change {
	c := Change{From: from, To: to}
	if from != nil && to != nil {
		c.Percent = percent(float64(*from), float64(*to))
	}
	return c
}

// add ignores a change that lacks a side.
func (c *Change) add(other Change) {
	if other.From == nil || other.To == nil {
		return
	}
	if c.From != nil {
		other.From, other.To = new(*c.From+*other.From), new(*c.To+*other.To)
	}
	*c = NewChange(other.From, other.To)
}

func (c Change) magnitude() int64 { return max(*c.To-*c.From, *c.From-*c.To) }

// costChange compares two costs against a threshold in instructions.
func costChange(costs [2]float64, threshold float64) Change {
	c := NewChange(new(int64(costs[0])), new(int64(costs[1])))
	c.Significant = math.Abs(costs[1]-costs[0]) > threshold
	if costs[0] > 0 {
		c.Noise = new(100 * threshold / costs[0])
	}
	return c
}

// byImportance puts significant changes first, and then large ones.
func byImportance(a, b Change) int {
	return cmp.Or(trueFirst(a.Significant, b.Significant), cmp.Compare(math.Abs(b.netAmount()), math.Abs(a.netAmount())))
}

// OrZero returns a figure, or zero for one that is absent.
func OrZero[Value any](value *Value) Value { return *cmp.Or(value, new(Value)) }
