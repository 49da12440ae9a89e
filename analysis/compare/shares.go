package compare

import (
	"cmp"
	"math"
	"slices"
)

// A Share says how much of a change one pass or function explains.
type Share struct {
	// Percent is of the change in instructions. It is over 100 if other rows went the other way.
	Percent float64 `json:"percent"`
	// NetOf names a row whose opposite change was first taken off, because one of the two ran on one side only.
	NetOf string `json:"net_of,omitempty"`
}

// A Spread describes a change of which no function explains enough to be its cause.
type Spread struct {
	// Functions is the fewest that add up to SpreadPercent of the change.
	Functions int `json:"functions"`
}

const (
	// minShare is the percentage of a change that a row must explain to be its cause.
	minShare = 25
	// SpreadPercent leaves out the long tail of functions that barely moved.
	SpreadPercent = 80
)

// A shift sums the changes of some files, in instructions.
type shift struct {
	rises, falls float64
	correction   float64 // what makes their sum that of the benchmarks, net of layout
}

func (s *shift) add(change float64) {
	s.rises += max(change, 0)
	s.falls += min(change, 0)
}

// toward returns the amount that a cause of c has to explain, or 0 if c has no direction. That is the net change,
// unless it goes against c, as a sum can against a geomean. It is then that of the files that went with c.
func (s shift) toward(c Change) float64 {
	c = c.Judged()
	switch net := s.rises + s.falls + s.correction; {
	case c.Percent == nil:
		return 0
	case net**c.Percent > 0:
		return net
	case *c.Percent > 0:
		return s.rises
	}
	return s.falls
}

// A candidate is a significant row that may be a cause.
type candidate struct {
	row      int // in its table
	name     string
	change   float64
	oneSided bool
	sameCode bool // so it cannot have taken over another function's work, nor handed its own over
	netOf    string
}

func newCandidate(row int, name string, c Change) candidate {
	return candidate{row: row, name: name, change: c.netAmount(), oneSided: *c.From == 0 || *c.To == 0}
}

// netReplacements pairs each row that only one side has with the row whose opposite change is nearest in size, and
// leaves the difference with the larger. Such work has most likely only moved: by a rename, a split or inlining.
func netReplacements(rows []candidate) {
	const maxRatio = 4 // between the sizes of a pair
	for i := range rows {
		row := &rows[i]
		if !row.oneSided || row.netOf != "" {
			continue
		}
		var nearest *candidate
		least := float64(maxRatio)
		for j := range rows {
			if other := &rows[j]; other.change*row.change < 0 && other.netOf == "" && !other.sameCode {
				if ratio := max(-other.change/row.change, -row.change/other.change); ratio < least {
					nearest, least = other, ratio
				}
			}
		}
		if nearest == nil {
			continue
		}
		if math.Abs(nearest.change) > math.Abs(row.change) {
			row, nearest = nearest, row
		}
		row.change, nearest.change = row.change+nearest.change, 0
		row.netOf, nearest.netOf = nearest.name, row.name
	}
}

// leading returns the row that went furthest in the direction of c, if it explains enough of whole.
// If c has no percentage either direction will do, and if whole is 0 there is no share.
func leading(rows []candidate, c Change, whole float64) (row int, share *Share, found bool) {
	c = c.Judged()
	netReplacements(rows)
	rows = slices.DeleteFunc(rows, func(r candidate) bool {
		return r.change == 0 || c.Percent != nil && (r.change > 0) != (*c.Percent > 0)
	})
	if len(rows) == 0 {
		return 0, nil, false
	}
	best := slices.MaxFunc(rows, func(a, b candidate) int {
		return cmp.Compare(math.Abs(a.change), math.Abs(b.change))
	})
	if whole == 0 {
		return best.row, nil, true
	}
	share = &Share{Percent: 100 * best.change / whole, NetOf: best.netOf}
	return best.row, share, share.Percent >= minShare
}

func (cause *Cause) setPass(passes []Pass, c Change, whole float64) {
	var rows []candidate
	for i, p := range passes {
		if p.Significant {
			rows = append(rows, newCandidate(i, p.Name, p.Change))
		}
	}
	if i, share, found := leading(rows, c, whole); found {
		cause.Pass, cause.PassShare = new(passes[i]), share
	}
}

func (cause *Cause) setFunction(functions []Function, c Change, whole float64) {
	var rows []candidate
	for i, f := range functions {
		if f.Significant {
			row := newCandidate(i, f.Name, f.Change)
			row.sameCode = f.CodeChanged != nil && !*f.CodeChanged
			rows = append(rows, row)
		}
	}
	if i, share, found := leading(rows, c, whole); found {
		cause.Function, cause.FunctionShare = new(functions[i]), share
	}
}

// spreadOf returns nil if a few functions hold the change, though none was significant or more than a replacement.
func spreadOf(all []functionTotal, whole float64) *Spread {
	var shares []float64
	for i := range all {
		if share := 100 * (all[i].instructions[1] - all[i].instructions[0]) / whole; share > 0 {
			shares = append(shares, share)
		}
	}
	slices.Sort(shares)
	slices.Reverse(shares)
	sum := 0.0
	for i, share := range shares {
		if share >= minShare {
			break
		}
		sum += share
		if sum >= SpreadPercent {
			return &Spread{Functions: i + 1}
		}
	}
	return nil
}
