// Package stackdiff compares the call trees of two runs on one input, and finds where each difference starts.
package stackdiff

import (
	"cmp"
	"maps"
	"slices"

	"tracker/measure"
)

// A Kind says what differs at a cause.
type Kind string

const (
	Calls    Kind = "calls"         // the function calls its callee more or less often
	CallCost Kind = "cost of calls" // its code changed, and its callee's did not, but does more or less for it
	OwnCode  Kind = "own code"      // its code changed, and runs more or fewer instructions
	Loops    Kind = "loops"         // its code and its calls are the same, and it runs more or fewer instructions
)

// A Place identifies a cause.
type Place struct {
	Kind     Kind
	Function string
	Callee   string // empty unless the kind is about calls
	Line     Line   // zero if unknown
}

// An Effect is what a cause changed.
type Effect struct {
	Instructions int64
	Calls        [2]int64 // of the callee, from the stacks on which the cause acts
	// Doubt names a changed function above the cause, whose own change in calls may be the reason for it.
	Doubt string
}

func (e *Effect) Add(other Effect) {
	e.Instructions += other.Instructions
	e.Calls[0] += other.Calls[0]
	e.Calls[1] += other.Calls[1]
	e.Doubt = cmp.Or(e.Doubt, other.Doubt)
}

func (e *Effect) addedCalls() int64 { return e.Calls[1] - e.Calls[0] }

// Start names the caller of a thread's first function, and so holds the dynamic loader's unnamed code.
const Start = "(start of a thread)"

// Causes divides the whole difference between two runs among the places where it starts. changed has the functions
// whose code differs. The patch may be nil, and then only a line that needs no matching is given.
func Causes(runs [2]*measure.CallTree, changed map[string]bool, patch *Patch) map[Place]Effect {
	trees := [2]*tree{newTree(runs[0]), newTree(runs[1])}
	changed, renamed := maps.Clone(changed), onlyRenamed(trees)
	maps.DeleteFunc(changed, func(name string, _ bool) bool { return renamed[name] })
	w := &walk{trees: trees, changed: changed, renamed: renamed, patch: patch, whole: trees[0].total()}
	var mayBeEdited map[string]bool
	w.edited, mayBeEdited = w.findEdited()
	b := w.newBody()
	for side, t := range w.trees {
		t.hasChanged, t.hasEdited = t.leadsTo(changed), t.leadsTo(mayBeEdited)
		b.addCallees(side, t.roots(), Start)
	}
	causes := map[Place]Effect{}
	w.visit(Start, b)
	for _, p := range w.causes {
		p.Add(causes[p.Place])
		causes[p.Place] = p.Effect
	}
	return causes
}

// A walk goes down both trees for as long as they make the same calls.
type walk struct {
	trees   [2]*tree
	changed map[string]bool
	edited  map[string]bool // those of changed that ran a line of the patch
	renamed map[string]bool
	patch   *Patch
	whole   int64
	causes  []part // so far
}

func (w *walk) newBody() *body { return &body{trees: w.trees, byKey: map[groupKey]*group{}} }

// A part is a cause within one body.
type part struct {
	Place
	Effect
}

// isNew reports whether a function's code changed, or only one side ran that code.
func (w *walk) isNew(function string) bool {
	return w.changed[function] || w.trees[0].ran[function] != w.trees[1].ran[function] && !w.renamed[function]
}

// visit adds the causes in a body and below it.
func (w *walk) visit(function string, b *body) {
	b.match()
	own := part{Place{Kind: Loops, Function: b.selfOwner(function)}, Effect{Instructions: b.self.change()}}
	if w.isNew(own.Function) {
		own.Kind, own.Line = OwnCode, w.costliestLine(b)
	}
	netted, others := []part{own}, []part(nil)
	for _, callee := range b.callees {
		if callee.total.change() == 0 && !callee.hasChanged {
			continue
		}
		for _, g := range w.splitByPatch(callee) {
			calls := Place{Kind: Calls, Function: g.caller()}
			switch {
			case g.total.oneSided():
				netted = append(netted, w.bySite(calls, g, g.total.change())...)
			case g.callsExplain():
				others = append(others, w.bySite(calls, g, g.total.change())...)
			default:
				others = append(others, w.descend(g, b.calls)...)
			}
		}
	}
	replaced, others := w.splitReplaced(others, netted)
	parts := append(net(append(netted, replaced...)), others...)
	w.chargeRecursion(function, parts)
	// A function that calls others more often also has more to do itself, which is no cause of its own.
	if i := largest(parts[1:], parts[0].Instructions); i >= 0 && own.Kind == Loops &&
		magnitude(parts[1+i].Instructions) >= magnitude(parts[0].Instructions) {
		parts[1+i].Instructions += parts[0].Instructions
		parts = parts[1:]
	}
	w.causes = append(w.causes, slices.DeleteFunc(parts, func(p part) bool { return p.Instructions == 0 })...)
}

// splitReplaced separates the parts whose calls gave way to just as many others of the same changed function, as when
// a wrapper was inlined. Half of such an exchange is no cause.
func (w *walk) splitReplaced(parts, beside []part) (replaced, others []part) {
	all := slices.Concat(parts, beside)
	for _, p := range parts {
		replaces := func(other part) bool {
			return other.Kind == Calls && other.Function == p.Function && other.addedCalls() == -p.addedCalls()
		}
		if p.Kind == Calls && p.addedCalls() != 0 && w.isNew(p.Function) && slices.ContainsFunc(all, replaces) {
			replaced = append(replaced, p)
		} else {
			others = append(others, p)
		}
	}
	return replaced, others
}

// descend visits a callee. If it is unchanged and changed code calls it, descend returns what that code asked of it.
func (w *walk) descend(g *group, callerCalls sided) []part {
	b := w.newBody()
	b.calls = g.calls
	b.inline(g)
	start := len(w.causes)
	w.visit(g.name, b)
	below := w.causes[start:]
	// A caller of much of the program, such as main, would be charged for every change of data.
	const widest = 5
	patched, elsewhere := w.isPatched(g)
	asked := !g.hasChanged && (patched || !elsewhere && w.isNew(g.caller()) && g.total[0] <= w.whole/widest)
	// A few calls can hold most of the cost, as when an early exit skips the largest inputs. The host compiler often
	// changes the callee too, so only line tables can tell which of the two the patch changed.
	recounted := sameSign(g.calls.change(), g.total.change()) && callerCalls.change() == 0
	if !asked && !(recounted && w.edited[g.caller()] && !g.hasEdited) {
		for i, p := range below {
			if recounted && w.changed[g.caller()] && p.Function != g.caller() && sameSign(p.Instructions, g.calls.change()) {
				below[i].Doubt = g.caller()
			}
		}
		return nil
	}
	var work, loops int64
	for _, p := range below {
		if p.Kind == Loops {
			loops += p.Instructions
		} else {
			work += p.Instructions
		}
	}
	// Layout alone makes loops longer or shorter, but not by this part of a call.
	const beyondLayout = 5
	if beyondLayout*magnitude(loops) > g.total[0] {
		work, below = work+loops, nil
	}
	below = slices.DeleteFunc(below, func(p part) bool { return p.Kind != Loops })
	w.causes = w.causes[:start+len(below)]
	return w.bySite(Place{Kind: CallCost, Function: g.caller()}, g, work)
}

// callsExplain reports whether the change in the number of calls accounts for half the change in cost.
func (g *group) callsExplain() bool {
	if g.calls.oneSided() || g.total.change() == 0 {
		return false
	}
	// Calls differ in cost, so their mean says little of a few of them, or of calls into code that changed.
	const fewCalls, smallPart = 8, 4
	added, common := magnitude(g.calls.change()), min(g.calls[0], g.calls[1])
	if added < fewCalls && added < common || g.hasChanged && smallPart*added < common {
		return false
	}
	perCall := max(float64(g.total[0])/float64(g.calls[0]), float64(g.total[1])/float64(g.calls[1]))
	return perCall*float64(g.calls.change())/float64(g.total.change()) >= 0.5
}

// chargeRecursion moves what unchanged functions add to a cycle of calls to the changed function of that cycle.
func (w *walk) chargeRecursion(function string, parts []part) {
	recursive := func(p part) bool { return p.Kind == Calls && p.Function != function && !w.changed[p.Function] }
	if !slices.ContainsFunc(parts, recursive) {
		return
	}
	inChanged := slices.Clone(parts)
	for i, p := range parts {
		if p.Kind != Calls || !w.changed[p.Function] {
			inChanged[i] = part{}
		}
	}
	for i, p := range parts {
		if !recursive(p) {
			continue
		}
		if most := largest(inChanged, p.Instructions); most >= 0 {
			parts[most].Instructions += p.Instructions
			parts[i].Instructions = 0
		}
	}
}

// largest returns the index of the largest part that has the sign of like, or -1.
func largest(parts []part, like int64) int {
	best := -1
	for i, p := range parts {
		if sameSign(p.Instructions, like) &&
			(best < 0 || magnitude(p.Instructions) > magnitude(parts[best].Instructions)) {
			best = i
		}
	}
	return best
}

// net cancels the parts that rose against those that fell, and keeps their sum.
func net(parts []part) []part {
	var sum int64
	for _, p := range parts {
		sum += p.Instructions
	}
	return scaleTo(parts, sum)
}

// scaleTo divides a sum among the parts that have its sign, in proportion, and gives the others zero, in place.
func scaleTo(parts []part, sum int64) []part {
	var along float64
	for _, p := range parts {
		if sameSign(p.Instructions, sum) {
			along += float64(p.Instructions)
		}
	}
	most, left := max(largest(parts, sum), 0), sum
	for i, p := range parts {
		parts[i].Instructions = 0
		if sameSign(p.Instructions, sum) {
			parts[i].Instructions = int64(float64(sum) * float64(p.Instructions) / along)
		}
		left -= parts[i].Instructions
	}
	parts[most].Instructions += left
	return parts
}

func sameSign(a, b int64) bool { return a > 0 && b > 0 || a < 0 && b < 0 }

func magnitude(n int64) int64 { return max(n, -n) }
