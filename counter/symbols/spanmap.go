package symbols

import (
	"cmp"
	"slices"
	"sort"
)

// A spanMap gives values to spans. It must be sorted between add and at.
type spanMap[Value any] []spanValue[Value]

type spanValue[Value any] struct {
	span
	value Value
}

func (m *spanMap[Value]) add(s span, value Value) { *m = append(*m, spanValue[Value]{s, value}) }

// sort also makes the spans disjoint. Of those with one start, it keeps the first that was added: linkers keep the
// first copy of an inline function, and may point the debug info of the other copies at it.
func (m *spanMap[Value]) sort() {
	slices.SortStableFunc(*m, func(a, b spanValue[Value]) int { return cmp.Compare(a.start, b.start) })
	kept, end := (*m)[:0], uint64(0)
	for _, s := range *m {
		s.start = max(s.start, end)
		if s.start < s.end {
			kept, end = append(kept, s), s.end
		}
	}
	*m = kept
}

func (m spanMap[Value]) at(n uint64) (value Value, ok bool) {
	i := sort.Search(len(m), func(i int) bool { return m[i].end > n })
	if i == len(m) || n < m[i].start {
		return value, false
	}
	return m[i].value, true
}
