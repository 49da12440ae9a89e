package symbols

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
)

// An origin is something with a name that leads to a function without one.
type origin struct {
	kind originKind
	name []byte // mangled
}

// Of origins at the same distance, an earlier kind says more about a function.
type originKind int

const (
	virtualTable originKind = iota
	namedCaller
	startup
)

func compareOrigins(a, b origin) int {
	return cmp.Or(cmp.Compare(a.kind, b.kind), bytes.Compare(a.name, b.name))
}

// A call is some code that seems to refer to an unnamed function.
type call struct {
	caller span
	callee int
}

// A reached function is the one being described, which comes first, or seems to call one that was reached before.
type reached struct {
	function int
	callee   int // an index among the reached
}

// A lead is an origin that seems to lead straight to a reached function.
type lead struct {
	origin
	caller *part // nil for a table
	to     int   // an index among the reached
}

// describe finds the nearest origin among a function's callers. Almost every site is real, so only those that lead to
// the answer are decoded, and the search is repeated without any that is not.
func (u *unnamedCode) describe(function int) string {
	for {
		nearest, distance := u.nearestLeads(function)
		if len(nearest) == 0 {
			return u.neighbour(function)
		}
		if u.confirm(nearest) {
			return ", " + u.phrase(nearest[0].origin, distance, len(nearest) > 1)
		}
	}
}

// confirm checks each call from the origins down to the function being described.
func (u *unnamedCode) confirm(leads []lead) bool {
	isReal := func(caller span, callee int) bool {
		c := call{caller, u.reached[callee].function}
		if !u.callers.confirm(c.caller, c.callee) {
			u.refuted[c] = true
		}
		return !u.refuted[c]
	}
	for _, l := range leads {
		if l.caller != nil && !isReal(l.caller.span, l.to) {
			return false
		}
		for i := l.to; i > 0; i = u.reached[i].callee {
			if r := u.reached[i]; !isReal(u.functions[r.function].span, r.callee) {
				return false
			}
		}
	}
	return true
}

// nearestLeads searches breadth first. The distance is the number of unnamed callers between.
func (u *unnamedCode) nearestLeads(function int) (nearest []lead, distance int) {
	for _, r := range u.reached {
		u.seen[r.function] = false
	}
	u.reached, u.seen[function] = append(u.reached[:0], reached{function: function}), true
	for next := 0; next < len(u.reached); distance++ {
		nearest = u.leadsFrom(next)
		if len(nearest) > 0 {
			break
		}
		for end := len(u.reached); next < end; next++ {
			callee := u.reached[next].function
			for caller := range u.callers.unnamed.of(callee) {
				if !u.seen[caller] && !u.refuted[call{u.functions[caller].span, callee}] {
					u.reached, u.seen[caller] = append(u.reached, reached{caller, next}), true
				}
			}
		}
	}
	return nearest, distance
}

// leadsFrom returns the first origin of the reached functions from an index on, and the second if it is of the same
// kind. Names break ties, since addresses would give another answer after each link.
func (u *unnamedCode) leadsFrom(start int) (first []lead) {
	for to := start; to < len(u.reached); to++ {
		callee := u.reached[to].function
		for i := range u.holders.byFunction.of(callee) {
			first = withLead(first, lead{u.holders.origins[i], nil, to})
		}
		for i := range u.callers.named.of(callee) {
			if p := &u.file.parts[i]; !u.refuted[call{p.span, callee}] {
				first = withLead(first, lead{origin{namedCaller, u.file.functions[p.function].mangled}, p, to})
			}
		}
	}
	if len(first) == 2 && first[1].kind != first[0].kind {
		return first[:1]
	}
	return first
}

// withLead keeps the leads of the first two origins, in order.
func withLead(first []lead, l lead) []lead {
	const kept = 2
	i, known := slices.BinarySearchFunc(first, l, func(a, b lead) int { return compareOrigins(a.origin, b.origin) })
	if known || i == kept {
		return first
	}
	return slices.Insert(first[:min(len(first), kept-1)], i, l)
}

// phrase describes a function that is so many calls below one that an origin leads straight to.
func (u *unnamedCode) phrase(o origin, distance int, shared bool) string {
	var subject string
	switch o.kind {
	case virtualTable:
		name := u.file.demangled(append([]byte("_ZTS"), o.name...))
		subject = "a virtual function of " + strings.TrimPrefix(name, "typeinfo name for ")
	case namedCaller:
		subject, distance = u.file.demangled(o.name), distance+1
	case startup:
		subject = string(o.name)
	}
	if shared {
		subject += " and others"
	}
	switch distance {
	case 0:
		return subject
	case 1:
		return "called by " + subject
	}
	return fmt.Sprintf("%d calls below %s", distance, subject)
}

// neighbour describes a function by the symbol before it, which is likely to be from the same source file.
func (u *unnamedCode) neighbour(function int) string {
	f, start := u.file, u.functions[function].start
	i := sort.Search(len(f.parts), func(i int) bool { return f.parts[i].start > start })
	if i == 0 || f.functions[f.parts[i-1].function].isStubs() {
		return ""
	}
	return ", placed after " + f.demangled(parentName(f.parts[i-1].name))
}
