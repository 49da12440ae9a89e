package codecache

import (
	"container/heap"

	"tracker/counter/x86"
)

// An edge is a control transfer into a block, other than falling through along a trace.
type edge struct {
	kind   edgeKind
	module int32
	addr   uint32
	from   fragmentID // the source, if the edge leaves a trace that was counted
	site   x86.Site   // the jump or call to patch, if any
	runs   uint64     // according to the profile
}

type edgeKind uint8

const (
	jumpEdge    edgeKind = iota
	callEdge             // holds an extra stack slot
	onTraceCall          // the same, but needs no counter: the caller's trace includes the callee
	lookupEdge           // holds an extra stack slot, and rax is spilled
	returnEdge           // holds the return address and, below it, the program's rax
)

// An edgeQueue decides the order of code in the cache: hot traces first, each followed by its warm side exits, and
// at the end the code that has never run.
type edgeQueue struct {
	near []edge
	hot  hottestFirst
	cold []edge
}

// A side exit stays close to its source if it is taken at least once in nearShare runs.
const nearShare = 128

func (q *edgeQueue) push(e edge, sourceRuns uint64) {
	switch {
	case e.runs == 0:
		q.cold = append(q.cold, e)
	case e.kind == jumpEdge && e.runs*nearShare >= sourceRuns:
		q.near = append(q.near, e)
	default:
		q.hot = append(q.hot, e)
		heap.Fix(&q.hot, len(q.hot)-1)
	}
}

func (q *edgeQueue) empty() bool { return len(q.near)+len(q.hot)+len(q.cold) == 0 }

func (q *edgeQueue) pop() (e edge) {
	switch {
	case len(q.near) > 0:
		e, q.near = q.near[0], q.near[1:]
	case len(q.hot) > 0:
		e = heap.Pop(&q.hot).(edge)
	default:
		e, q.cold = q.cold[0], q.cold[1:]
	}
	return e
}

type hottestFirst []edge

func (h hottestFirst) Len() int           { return len(h) }
func (h hottestFirst) Less(i, j int) bool { return h[i].runs > h[j].runs }
func (h hottestFirst) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *hottestFirst) Push(x any)        { *h = append(*h, x.(edge)) }

func (h *hottestFirst) Pop() any {
	e := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return e
}
