package stackdiff

import (
	"regexp"

	"tracker/measure"
)

// A Holder is a place that asks for memory.
type Holder struct {
	Function  string
	Line      Line   // zero if unknown
	Allocator string // the function that gave it
	Pass      string // on its stack, if any
}

// Held is an amount of memory, or a change in one.
type Held struct{ Bytes, Blocks int64 }

func (h Held) Plus(other Held) Held { return Held{h.Bytes + other.Bytes, h.Blocks + other.Blocks} }

// container matches the containers and wrappers that allocate for whoever calls them.
var container = regexp.MustCompile(`^(std|__gnu_cxx|__cxxabiv1)::|operator new|::[Aa]llocate(<.*>)?$|` +
	`^_*(strn?dup|s?brk|x(m|c|re)alloc)$|^llvm::(allocate_buffer|safe_|raw_|(Writable)?MemoryBuffer|sys::Memory|` +
	`(detail::)?(Small|Set|Map|TinyPtr|Paged|Bit|Dense|String|Folding)\w*(Vector|Map|Set)|\w*(Allocator|Recycler))`)

// HeapChange divides the difference between what two runs hold among the holders. changed has the functions whose
// code differs. The patch may be nil, and then no line of one side matches one of the other.
func HeapChange(held [2]*measure.CallTree, changed map[string]bool, patch *Patch) map[Holder]Held {
	wide := holdersOfMuch(held[0])
	change := map[Holder]Held{}
	for side, t := range held {
		h := heapSide{CallTree: t, side: side, patch: patch}
		for _, f := range t.Functions {
			r := role{named: !f.Unnamed() && !f.Stubs(), changed: changed[f.Name], wide: wide[f.Name]}
			r.container = container.MatchString(f.Name)
			r.pass, r.runsPass = f.Pass()
			h.roles = append(h.roles, r)
		}
		sign := int64(2*side - 1)
		for i, node := range t.Nodes {
			if node.Self > 0 {
				holder := h.holderOf(int32(i))
				change[holder] = change[holder].Plus(Held{sign * int64(node.Self), sign * int64(node.Calls)})
			}
		}
	}
	return change
}

// holdersOfMuch returns the functions, such as main, that would be charged for every change if their code changed.
func holdersOfMuch(t *measure.CallTree) map[string]bool {
	const widest = 5
	inclusive, whole := map[string]uint64{}, uint64(t.Total())
	for i, bytes := range t.Inclusive() {
		inclusive[t.Functions[i].Name] += bytes
	}
	wide := map[string]bool{}
	for name, bytes := range inclusive {
		wide[name] = bytes > whole/widest
	}
	return wide
}

type heapSide struct {
	*measure.CallTree
	side  int
	patch *Patch
	roles []role // by function
}

// A role is what a function means on the stack of an allocation.
type role struct {
	named, container, changed, wide bool

	runsPass bool
	pass     string
}

// A claim is how good a reason there is to charge a call for the memory that it leads to.
type claim int

const (
	noClaim claim = iota
	unchangedCode
	changedContainer
	changedCode
)

func (h heapSide) claimOf(site measure.Site) (claim, Line) {
	r := h.roles[site.Function]
	line := h.patch.lineOf(h.side, site.Frames)
	switch {
	case !r.named:
		return noClaim, line
	case line.Patched, r.changed && !r.wide && !r.container:
		return changedCode, line
	case !r.container:
		return unchangedCode, line
	case r.changed && h.patch != nil: // between releases, every container has changed
		return changedContainer, line
	}
	return noClaim, line
}

// holderOf picks the innermost call with the best claim.
func (h heapSide) holderOf(leaf int32) Holder {
	holder := Holder{Function: Start, Allocator: h.Functions[h.Nodes[leaf].Function].Name}
	best, inPass := noClaim, false
	for site := range h.Callers(leaf) {
		if claim, line := h.claimOf(site); claim > best {
			best, holder.Function, holder.Line = claim, h.Functions[site.Function].Name, line
		}
		if r := h.roles[site.Function]; r.runsPass && !inPass {
			holder.Pass, inPass = r.pass, true
		}
	}
	return holder
}
