package watch

import (
	"cmp"
	"math"
	"slices"

	"tracker/measure"
)

// A visit is what a watch knows of one commit. It has no points if the commit could not be measured.
type visit struct{ points []measure.Point }

// A gap is bisected ahead of the others if its ends differ by worthBisecting
// percent. A benchmark is noisier than the geomean, and counts for less.
const (
	worthBisecting  = 0.05
	benchmarkWeight = 0.2
)

// difference says how far apart two measured commits are. A file that fails at only one outranks any figure.
func difference(old, next *visit) (percent float64) {
	for i, to := range next.points {
		from := old.points[i]
		if from.SeriesID != to.SeriesID {
			continue
		}
		if from.Failed != to.Failed {
			return math.Inf(1)
		}
		for b, step := range measure.LogRatios(len(to.Sums), from.Sums, to.Sums) {
			if b < len(to.Sums) {
				step *= benchmarkWeight
			}
			if !math.IsNaN(step) {
				percent = max(percent, 100*math.Abs(step))
			}
		}
	}
	return percent
}

// A gap is the longest run of unvisited commits between two measured ones, so that it steps round failed builds.
type gap struct {
	start, end int
	difference float64 // of those two, if it is worth bisecting
}

func gapsOf(visits []*visit) (gaps []gap) {
	var (
		old          *visit
		longest, run gap
	)
	closeGap := func(next *visit) {
		if old != nil && next != nil {
			if longest.difference = difference(old, next); longest.difference < worthBisecting {
				longest.difference = 0
			}
		}
		if longest.end > longest.start {
			gaps = append(gaps, longest)
		}
		old, longest = next, gap{}
	}
	for i, v := range visits {
		if v == nil {
			if run.end = i + 1; run.end-run.start >= longest.end-longest.start {
				longest = run
			}
		} else if run.start = i + 1; v.points != nil {
			closeGap(v)
		}
	}
	closeGap(nil)
	slices.SortFunc(gaps, func(a, b gap) int {
		return cmp.Or(cmp.Compare(b.difference, a.difference), cmp.Compare(b.end-b.start, a.end-a.start), cmp.Compare(b.start, a.start))
	})
	return gaps
}

// watchOrder returns up to limit positions of unvisited commits, the most
// telling first: the newest, the oldest, then the middles of gaps. After the
// newest has had a turn it yields to a gap that differs, which a busy branch would otherwise starve.
func watchOrder(visits []*visit, newestWentLast bool, limit int) (order []int) {
	add := func(i int) {
		if visits[i] == nil && len(order) < limit && !slices.Contains(order, i) {
			order = append(order, i)
		}
	}
	gaps := gapsOf(visits)
	if newestWentLast && len(gaps) > 0 && gaps[0].difference > 0 {
		add((gaps[0].start + gaps[0].end) / 2)
	}
	add(len(visits) - 1)
	add(0)
	// The halves of each gap wait at the back, for a cluster that builds ahead.
	for ; len(gaps) > 0 && len(order) < limit; gaps = gaps[1:] {
		if g := gaps[0]; g.end > g.start {
			middle := (g.start + g.end) / 2
			add(middle)
			gaps = append(gaps, gap{start: middle + 1, end: g.end}, gap{start: g.start, end: middle})
		}
	}
	return order
}
