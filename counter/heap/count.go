package heap

// A CallGraph holds what one thread called. Functions are numbered from zero.
type CallGraph struct {
	Allocator map[int32]*Function
	Entered   []uint64 // by function: how often it was called or jumped to, from anywhere
	// Calls need only be those that the allocator's own files make. Two may have the same ends.
	Calls []Call
}

// A Call is some calls or jumps from one function to the start of another.
type Call struct {
	Caller, Callee int32
	Times          uint64
}

// Allocations counts the calls for memory that the allocator did not make itself, as operator new does to malloc.
// A function that only the allocator called is part of it.
func (g *CallGraph) Allocations() uint64 {
	inside := make([]bool, len(g.Entered))
	for id := range g.Allocator {
		inside[id] = true
	}
	fromInside := map[int32]uint64{}
	for grew := true; grew; {
		clear(fromInside)
		for _, c := range g.Calls {
			if inside[c.Caller] {
				fromInside[c.Callee] += c.Times
			}
		}
		grew = false
		for id, times := range fromInside {
			if !inside[id] && times > 0 && times == g.Entered[id] {
				inside[id], grew = true, true
			}
		}
	}
	var count int64
	for id, f := range g.Allocator {
		if f.allocates() {
			count += int64(g.Entered[id] - fromInside[id])
		}
	}
	return uint64(max(count, 0)) // a thread can be killed between a call and its callee
}
