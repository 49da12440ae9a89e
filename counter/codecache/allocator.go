package codecache

import (
	"tracker/counter/heap"
	"tracker/counter/x86"
	"tracker/measure"
)

// HasAllocator reports whether an allocator is known in any of the modules. Call it after ReadSymbols for them.
func (c *Cache) HasAllocator(modules []*Module) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range modules {
		if c.allocatorOf(m) != nil {
			return true
		}
	}
	return false
}

type moduleAllocator struct {
	heap.Allocator
	known bool
}

func (c *Cache) allocatorOf(m *Module) heap.Allocator {
	attr := &c.attribution
	for len(attr.allocators) <= int(m.index) {
		attr.allocators = append(attr.allocators, moduleAllocator{})
	}
	a := &attr.allocators[m.index]
	if !a.known && m.symbols != nil {
		*a = moduleAllocator{m.symbols.Allocator(), true}
		for symbol, f := range a.Allocator {
			attr.graph.Allocator[attr.functionIndex(symbol)] = f
		}
	}
	return a.Allocator
}

// withCall prepends an empty span to rest if the edge from a block to a fragment is a call or a tail call that an
// allocator may have made.
func (c *Cache) withCall(b *block, to fragmentID, rest spanID) spanID {
	attr, m, kind := &c.attribution, c.modules[b.module], b.terminator.Kind
	if b.terminator.Len == 0 || c.allocatorOf(m) == nil {
		return rest
	}
	operand := uint64(b.target)
	switch {
	case kind == x86.Call:
	case kind.HasTarget() && c.blocks.at(c.fragments.at(to).block).addr == b.target:
	case (kind == x86.IndirectCall || kind == x86.IndirectJump) && b.terminator.RIPAt != 0:
		operand = b.terminator.RIPOperand(m.code(b.bodyEnd()), uint64(b.bodyEnd()))
	default:
		return rest
	}
	caller := c.knownExtentAt(b, b.bodyEnd()).function
	callee, name := m.symbols.Callee(m.fileOffset(b.bodyEnd()), operand-uint64(b.bodyEnd()))
	if f := heap.Named(name); f != nil { // the loader may find it in any file
		callee.Symbol = measure.Symbol{Name: name}
		attr.graph.Allocator[attr.functionIndex(callee.Symbol)] = f
	} else if !callee.Entry || callee.Symbol == attr.symbols[caller] && kind != x86.Call && name == "" {
		return rest
	}
	return attr.spans.add(span{caller, rest, c.fragments.at(to).traceLen, attr.functionIndex(callee.Symbol)})
}
