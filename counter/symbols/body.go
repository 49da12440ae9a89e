package symbols

import (
	"bytes"
	"cmp"
	"slices"
)

// A body is a part with what its instructions refer to.
type body struct {
	*part
	addresses  *addressMap
	hash       uint64
	references []reference
}

func (m *addressMap) bodiesOf(fn *function) (bodies []body) {
	f, h := m.file, hashers.Get().(*hasher)
	defer hashers.Put(h)
	f.hashParts(fn, func(p *part) uint64 {
		hash := h.hash(h.read(f.content, p.span), f.image)
		bodies = append(bodies, body{p, m, hash, slices.Clone(h.references)})
		return hash
	})
	return bodies
}

// bodyAt returns the code at a target, if the target is one of the file's functions.
func (m *addressMap) bodyAt(at target) (body, bool) {
	parts := m.file.parts
	i, found := slices.BinarySearchFunc(parts, at.symbols[0].address, func(p part, address uint64) int {
		return cmp.Compare(p.address, address)
	})
	if !found {
		return body{}, false
	}
	bodies := m.bodiesOf(&m.file.functions[parts[i].function])
	return bodies[slices.IndexFunc(bodies, func(b body) bool { return b.part == &parts[i] })], true
}

// sameAs reports whether two parts have the same instructions, and none is known to refer to something else.
func (a body) sameAs(b body) bool {
	const renamedCallees = 4 // a limit, since they may call each other
	return same(a, b, renamedCallees)
}

// same follows calls to functions that have lost their names, down to a depth.
func same(a, b body, depth int) bool {
	if a.hash != b.hash {
		return false
	}
	return depth == 0 || slices.EqualFunc(a.references, b.references, func(x, y reference) bool {
		// A jump to unreachable code can lead just past the end, to whatever the linker put there.
		if x.use == jumpedTo && x.distance == a.end-a.start && y.distance == b.end-b.start {
			return true
		}
		toA, toB := a.addresses.at(a.address+x.distance), b.addresses.at(b.address+y.distance)
		if !differ(toA, toB, x.use) {
			return true
		}
		// When gold folds a local function into an identical one, it drops its symbol.
		calleeA, okA := a.addresses.bodyAt(toA)
		calleeB, okB := b.addresses.bodyAt(toB)
		return okA && okB && (a.addresses.lacks(toB.symbols) || b.addresses.lacks(toA.symbols)) &&
			same(calleeA, calleeB, depth-1)
	})
}

// differ reports whether targets in two builds are known to have different names or offsets.
func differ(a, b target, how use) bool {
	if len(a.symbols) == 0 || len(b.symbols) == 0 || agree(a.address, a.symbols, b.address, b.symbols) {
		return false
	}
	// A pointer past the end of an array, or just before its start, lands in a neighbour.
	return how != addressTaken || a.symbols[0].isFunction() || !agree(a.address, a.nearby, b.address, b.nearby)
}

// agree reports whether a and b are at the same offset from symbols of the same name. Offsets into functions are
// not compared, since they depend on padding.
func agree(a uint64, fromA []elfSymbol, b uint64, fromB []elfSymbol) bool {
	for _, x := range fromA {
		for _, y := range fromB {
			if bytes.Equal(x.name, y.name) && (x.isFunction() || a-x.address == b-y.address) {
				return true
			}
		}
	}
	return false
}
