package codecache

// A list grows without moving its items, and holds no pointers for the garbage
// collector to follow: a compiler's cache has about a million items. ID 0 is a
// zero item that stands for "none".
type list[ID ~int32, T any] struct {
	chunks []*[chunkLen]T
	last   ID
}

const chunkLen = 1 << 10

func (l *list[ID, T]) add(item T) ID {
	l.last++
	if int(l.last)/chunkLen == len(l.chunks) {
		l.chunks = append(l.chunks, new([chunkLen]T))
	}
	*l.at(l.last) = item
	return l.last
}

func (l *list[ID, T]) at(id ID) *T {
	if len(l.chunks) == 0 {
		return new(T)
	}
	return &l.chunks[uint32(id)/chunkLen][uint32(id)%chunkLen]
}
