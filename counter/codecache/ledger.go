package codecache

import (
	"tracker/counter/symbols"
	"tracker/counter/x86"
	"tracker/measure"
)

// A ledger shares a thread's count out among functions. A door pays for one path
// and takes back another, so it is enough to know the functions along each path.
// That is worked out when a door is first seen to have been taken.
type ledger struct {
	stretches list[stretchID, stretch]
	ofCopy    []stretchID
	ofDoor    []doorStretches
	numbers   map[measure.Symbol]int32
	symbols   []measure.Symbol

	// These are zero between threads.
	flows []uint64 // how often each stretch was paid for
	costs []cost   // of each function
}

type stretchID int32

// A stretch is the start of a path, as far as it stays in one call of one function.
type stretch struct {
	function int32
	insts    uint32
	next     stretchID // always a lower ID
	entry    bool
}

type doorStretches struct{ enters, leaves stretchID }

type cost struct{ instructions, entries uint64 }

// A Debt is the end of a path, which was counted but has not run.
type Debt struct {
	Instructions uint64
	path         copyID
}

func (c *Cache) wholePath(id copyID) Debt { return Debt{uint64(c.copies.at(id).ahead), id} }

func (c *Cache) pathAfter(id copyID) Debt { return c.wholePath(c.copies.at(id).next) }

func (l *ledger) reserve(a *arena) {
	const most = 3 * maxCounters
	l.stretches.reserve(a, most)
	l.ofCopy, l.ofDoor, l.flows = allocate[stretchID](a, 2*maxCounters), allocate[doorStretches](a, maxCounters), allocate[uint64](a, most)
	l.numbers = map[measure.Symbol]int32{}
}

// Functions gives the cost of each function that a thread has run, in no order.
// It comes before Collect, and needs the symbols of the thread's modules. The
// debts say how many times the thread left each of them unpaid.
func (c *Cache) Functions(a *Area, debts map[Debt]uint64) []measure.Function {
	c.mu.Lock()
	defer c.mu.Unlock()
	l := &c.ledger
	for i, count := range a.counts[:len(c.counters.weights)] {
		if count == 0 {
			continue
		}
		s := &l.ofDoor[i]
		if *s == (doorStretches{}) {
			d := c.counters.doors.at(int32(i + 1))
			*s = doorStretches{c.stretchAfter(d.from, d.to), c.stretchAfter(d.from, c.copies.at(d.from).next)}
		}
		l.flows[s.enters] += count
		l.flows[s.leaves] -= count
	}
	for debt, times := range debts {
		c.takeBack(debt, times)
	}
	return l.settle()
}

func (c *Cache) takeBack(debt Debt, times uint64) {
	l, ran := &c.ledger, uint64(c.copies.at(debt.path).ahead)-debt.Instructions
	id := c.stretchOf(debt.path)
	for ran > 0 {
		s := l.stretches.at(id)
		done := min(ran, uint64(s.insts))
		l.costs[s.function].instructions -= times * (uint64(s.insts) - done)
		id, ran = s.next, ran-done
	}
	l.flows[id] -= times
}

// settle follows the flows to the ends of their paths.
func (l *ledger) settle() []measure.Function {
	for id := l.stretches.last; id > 0; id-- {
		flow := l.flows[id]
		if flow == 0 {
			continue
		}
		s := l.stretches.at(id)
		l.flows[id] = 0
		l.flows[s.next] += flow
		l.costs[s.function].instructions += flow * uint64(s.insts)
		if s.entry {
			l.costs[s.function].entries += flow
		}
	}
	ran := 0
	for _, c := range l.costs {
		if c.instructions != 0 {
			ran++
		}
	}
	functions := make([]measure.Function, 0, ran)
	for i, c := range l.costs {
		if c.instructions != 0 {
			functions = append(functions, measure.Function{Symbol: l.symbols[i], Instructions: c.instructions, Calls: c.entries})
		}
	}
	clear(l.costs)
	return functions
}

// stretchAfter is the path of one copy when it is reached from another. A jump
// back to the start of a function is a loop, and no entry.
func (c *Cache) stretchAfter(from, to copyID) stretchID {
	id := c.stretchOf(to)
	s := *c.ledger.stretches.at(id)
	if from == 0 || !s.entry {
		return id
	}
	if b := c.blocks.at(c.copies.at(from).block); b.end.Kind == x86.Call || c.extentAt(b, b.follower()-1).Symbol != c.ledger.symbols[s.function] {
		return id
	}
	s.entry = false
	return c.ledger.stretches.add(s)
}

func (c *Cache) stretchOf(id copyID) stretchID {
	l := &c.ledger
	if id != 0 && l.ofCopy[id] == 0 {
		copied := c.copies.at(id)
		if b := c.blocks.at(copied.block); !b.foreign {
			l.ofCopy[id] = c.stretchFrom(b, b.addr, uint32(b.insts), c.stretchAfter(id, copied.next))
		}
	}
	return l.ofCopy[id]
}

// stretchFrom puts the last instructions of a block, from addr on, before a path.
func (c *Cache) stretchFrom(b *block, addr, insts uint32, path stretchID) stretchID {
	l, m, extent := &c.ledger, c.modules[b.module], c.extentAt(b, addr)
	s := stretch{function: l.number(extent.Symbol), insts: insts, next: path, entry: extent.Entry}
	if m.offset(b.follower()) > extent.End { // it runs on into another function
		for s.insts = 0; s.insts < insts && m.offset(addr) < extent.End; s.insts++ {
			addr += uint32(c.decoder.Decode(m.code(addr)).Len)
		}
		if s.insts < insts {
			s.next = c.stretchFrom(b, addr, insts-s.insts, path)
		}
	}
	if next := l.stretches.at(s.next); s.next != 0 && next.function == s.function && !next.entry {
		s.insts, s.next = s.insts+next.insts, next.next
	}
	return l.stretches.add(s)
}

func (c *Cache) extentAt(b *block, addr uint32) symbols.Extent {
	m := c.modules[b.module]
	return m.symbols.At(m.offset(addr))
}

func (l *ledger) number(symbol measure.Symbol) int32 {
	number, known := l.numbers[symbol]
	if !known {
		number = int32(len(l.symbols))
		l.numbers[symbol], l.symbols, l.costs = number, append(l.symbols, symbol), append(l.costs, cost{})
	}
	return number
}
