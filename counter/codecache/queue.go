package codecache

import (
	"container/heap"

	"tracker/counter/x86"
)

// A edge is a way into a block, from anywhere but the code just before it.
type edge struct {
	kind   edgeKind
	module int32
	addr   uint32
	from   fragmentID // the copy that it leaves, if its path was paid for
	site   x86.Site   // the jump or call that leads to it, if any
	runs   uint64     // how often the profile saw it taken
}

type edgeKind uint8

const (
	jumpEdge    edgeKind = iota
	callEdge             // with an extra stack slot
	onTraceCall          // the same, but paid for, so without a counter
	lookupEdge           // with an extra stack slot, and rax parked
)

// A edgeQueue decides the order of code in the cache: hot paths first, each
// followed by its warm side paths, and at the end what has never run.
type edgeQueue struct {
	near []edge
	hot  hottestFirst
	cold []edge
}

// A side path stays close to a block that takes it once in nearShare runs.
const nearShare = 128

func (q *edgeQueue) push(d edge, sourceRuns uint64) {
	switch {
	case d.runs == 0:
		q.cold = append(q.cold, d)
	case d.kind == jumpEdge && d.runs*nearShare >= sourceRuns:
		q.near = append(q.near, d)
	default:
		q.hot = append(q.hot, d)
		heap.Fix(&q.hot, len(q.hot)-1)
	}
}

func (q *edgeQueue) pop() (d edge, ok bool) {
	switch {
	case len(q.near) > 0:
		d, q.near = q.near[0], q.near[1:]
	case len(q.hot) > 0:
		d = heap.Pop(&q.hot).(edge)
	case len(q.cold) > 0:
		d, q.cold = q.cold[0], q.cold[1:]
	default:
		return edge{}, false
	}
	return d, true
}

type hottestFirst []edge

func (h hottestFirst) Len() int           { return len(h) }
func (h hottestFirst) Less(i, j int) bool { return h[i].runs > h[j].runs }
func (h hottestFirst) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *hottestFirst) Push(d any)        { *h = append(*h, d.(edge)) }

func (h *hottestFirst) Pop() any {
	d := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return d
}
