package symbols

import "iter"

// A multimap has a list of values for each of some indexes. It holds no pointer for each, and copies nothing as it
// grows.
type multimap struct {
	newest []entry // by index
	pages  []*[pageEntries]entry
	used   int32
}

type entry struct {
	value    int32
	previous int32 // the ID of the entry before it in its list, or none; 0 only in an empty list
}

const none = -1

const pageEntries = 4096

func newMultimap(indexes int) multimap { return multimap{newest: make([]entry, indexes)} }

func (m *multimap) at(id int32) *entry { return &m.pages[id/pageEntries][id%pageEntries] }

// add ignores a value that repeats the newest.
func (m *multimap) add(index, value int) {
	switch e := &m.newest[index]; {
	case e.previous == 0:
		*e = entry{int32(value), none}
	case e.value != int32(value):
		m.used++
		if int(m.used/pageEntries) == len(m.pages) {
			m.pages = append(m.pages, new([pageEntries]entry))
		}
		*m.at(m.used), *e = *e, entry{int32(value), m.used}
	}
}

func (m *multimap) of(index int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for e := &m.newest[index]; e.previous != 0 && yield(int(e.value)) && e.previous != none; {
			e = m.at(e.previous)
		}
	}
}
