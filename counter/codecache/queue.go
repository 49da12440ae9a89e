package codecache

import (
	"container/heap"

	"tracker/counter/x86"
)

// A door is a way into a block, from anywhere but the code just before it.
type door struct {
	kind   doorKind
	module int32
	addr   uint32
	from   copyID   // the copy that it leaves, if its path was paid for
	site   x86.Site // the jump or call that leads to it, if any
	runs   uint64   // how often the profile saw it taken
}

type doorKind uint8

const (
	byJump      doorKind = iota
	byCall               // with an extra stack slot
	byUsualCall          // the same, but paid for, so without a counter
	byLookup             // with an extra stack slot, and rax parked
)

// A doorQueue decides the order of code in the cache: hot paths first, each
// followed by its warm side paths, and at the end what has never run.
type doorQueue struct {
	near []door
	hot  hottestFirst
	cold []door
}

// A side path stays close to a block that takes it once in nearShare runs.
const nearShare = 128

func (q *doorQueue) push(d door, sourceRuns uint64) {
	switch {
	case d.runs == 0:
		q.cold = append(q.cold, d)
	case d.kind == byJump && d.runs*nearShare >= sourceRuns:
		q.near = append(q.near, d)
	default:
		q.hot = append(q.hot, d)
		heap.Fix(&q.hot, len(q.hot)-1)
	}
}

func (q *doorQueue) pop() (d door, ok bool) {
	switch {
	case len(q.near) > 0:
		d, q.near = q.near[0], q.near[1:]
	case len(q.hot) > 0:
		d = heap.Pop(&q.hot).(door)
	case len(q.cold) > 0:
		d, q.cold = q.cold[0], q.cold[1:]
	default:
		return door{}, false
	}
	return d, true
}

type hottestFirst []door

func (h hottestFirst) Len() int           { return len(h) }
func (h hottestFirst) Less(i, j int) bool { return h[i].runs > h[j].runs }
func (h hottestFirst) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *hottestFirst) Push(d any)        { *h = append(*h, d.(door)) }

func (h *hottestFirst) Pop() any {
	d := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return d
}
