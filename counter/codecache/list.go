package codecache

// A list numbers its items from 1. ID 0 is a zero item that stands for "none".
type list[ID ~int32, T any] struct {
	items []T
	last  ID
}

func (l *list[ID, T]) reserve(a *arena, n int) { l.items = allocate[T](a, n) }

func (l *list[ID, T]) add(item T) ID {
	l.last++
	l.items[l.last] = item
	return l.last
}

func (l *list[ID, T]) at(id ID) *T { return &l.items[id] }

// fill is the share of the list's room that is used.
func (l *list[ID, T]) fill() float64 { return float64(l.last) / float64(len(l.items)) }
