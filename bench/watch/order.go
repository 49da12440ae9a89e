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
		for b, ratio := range measure.LogRatios(len(to.Sums), from.Sums, to.Sums) {
			if b < len(to.Sums) {
				ratio *= benchmarkWeight
			}
			if !math.IsNaN(ratio) {
				percent = max(percent, 100*math.Abs(ratio))
			}
		}
	}
	return percent
}

// A gap is the longest run of unvisited commits between two measured ones, which avoids failed builds.
type gap struct {
	start, end int
	difference float64 // between the two measured commits, if it is worth bisecting
}

func (g gap) size() int { return g.end - g.start }

func gapsOf(visits []*visit) (gaps []gap) {
	var (
		old          *visit
		longest, run gap
	)
	closeGap := func(next *visit) {
		if old != nil && next != nil && difference(old, next) >= worthBisecting {
			longest.difference = difference(old, next)
		}
		if longest.end > longest.start {
			gaps = append(gaps, longest)
		}
		old = next
		longest = gap{}
	}
	for i, v := range visits {
		if v != nil {
			run.start = i + 1
			if v.points != nil {
				closeGap(v)
			}
			continue
		}
		run.end = i + 1
		if run.size() >= longest.size() {
			longest = run
		}
	}
	closeGap(nil)
	slices.SortFunc(gaps, func(a, b gap) int {
		return cmp.Or(cmp.Compare(b.difference, a.difference), cmp.Compare(b.size(), a.size()),
			cmp.Compare(b.start, a.start))
	})
	return gaps
}

// watchOrder returns up to limit positions of unvisited commits, the most informative
// first: the newest, the oldest, then the middles of gaps. Right after the newest, a gap whose
// ends differ goes first, since a busy branch would otherwise starve the gap.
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
	// Breadth first, so that a cluster can build ahead.
	for ; len(gaps) > 0 && len(order) < limit; gaps = gaps[1:] {
		if g := gaps[0]; g.end > g.start {
			middle := (g.start + g.end) / 2
			add(middle)
			gaps = append(gaps, gap{start: middle + 1, end: g.end}, gap{start: g.start, end: middle})
		}
	}
	return order
}
