package measure

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// The names of phases. They are stored with pass costs.
const (
	Frontend       = "Frontend"
	FrontendPrefix = Frontend + ": " // of each phase within it
	ObjectEmission = "Object emission"
	ModulePasses   = "Module passes of the old pass manager"
	// EmissionAndModulePasses stands for both where a side's stored costs do not tell them apart.
	EmissionAndModulePasses = "Object emission and module passes"
)

// IsAssemblyPrinter reports whether a pass is a target's AsmPrinter, the last pass of code generation.
func IsAssemblyPrinter(pass string) bool { return strings.HasSuffix(pass, " Assembly Printer") }

// NetPhases charges each phase that only one side times to the phases that it ran within, where the other
// side has that work. It also returns the names of those that it moved. It does not change its arguments.
func NetPhases(sides [2][]PassCost) (netted [2][]PassCost, moved []string) {
	if slices.ContainsFunc(sides[:], lumpsEmission) {
		sides = [2][]PassCost{lumpEmission(sides[0]), lumpEmission(sides[1])}
	}
	for side := range sides {
		var own []string
		netted[side], own = netAgainst(sides[side], sides[1-side])
		moved = append(moved, own...)
	}
	return netted, moved
}

// lumpsEmission recognizes costs that were stored before object emission had a row.
func lumpsEmission(costs []PassCost) bool {
	return slices.ContainsFunc(costs, func(c PassCost) bool { return c.Name == ModulePasses && !c.Phase }) &&
		slices.ContainsFunc(costs, func(c PassCost) bool { return IsAssemblyPrinter(c.Name) })
}

func lumpEmission(costs []PassCost) (lumped []PassCost) {
	both := PassCost{Name: EmissionAndModulePasses, Phase: true}
	for _, cost := range costs {
		if cost.Name == ModulePasses || cost.Name == ObjectEmission {
			both.Instructions += cost.Instructions
			both.Runs = max(both.Runs, cost.Runs)
		} else {
			lumped = append(lumped, cost)
		}
	}
	return append(lumped, both)
}

// parents returns Within, or what the name says of it in costs that were stored without.
func (c PassCost) parents() map[string]int64 {
	if c.Within == nil && strings.HasPrefix(c.Name, FrontendPrefix) {
		return map[string]int64{Frontend: c.Instructions}
	}
	return c.Within
}

func netAgainst(costs, other []PassCost) (netted []PassCost, moved []string) {
	if !slices.ContainsFunc(costs, func(c PassCost) bool { return c.parents() != nil }) {
		return costs, nil
	}
	tree := phaseTree{rows: map[string]PassCost{}, shared: map[string]bool{}}
	for _, cost := range costs {
		tree.rows[cost.Name] = cost
	}
	for _, cost := range other {
		_, tree.shared[cost.Name] = tree.rows[cost.Name]
	}
	gains := map[string]int64{}
	for _, cost := range costs {
		if tree.shared[cost.Name] || !tree.charge(gains, cost.Instructions, cost.Name) {
			netted = append(netted, cost)
		} else {
			moved = append(moved, cost.Name)
		}
	}
	for i := range netted {
		netted[i].Instructions += gains[netted[i].Name]
	}
	return netted, moved
}

// A phaseTree is one side's rows by name, and says which of them the other side has too.
type phaseTree struct {
	rows   map[string]PassCost
	shared map[string]bool
}

// charge divides an amount among the nearest shared phases around a phase, and reports whether there are any.
func (t phaseTree) charge(gains map[string]int64, amount int64, name string) bool {
	// Phases can nest both ways round, so each is visited once, with the nearest first.
	shares, queue := map[string]float64{name: 1}, []string{name}
	visited := map[string]bool{}
	var targets []string
	var reached float64
	for ; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if visited[at] {
			continue
		}
		visited[at] = true
		if t.shared[at] {
			targets = append(targets, at)
			continue
		}
		parents := t.rows[at].parents()
		for _, parent := range slices.Sorted(maps.Keys(parents)) {
			shares[parent] += shares[at] * float64(max(parents[parent], 1)) / float64(max(t.rows[at].Instructions, 1))
			queue = append(queue, parent)
		}
	}
	if targets == nil {
		return false
	}
	for _, target := range targets {
		reached += shares[target]
	}
	left := amount
	for _, target := range targets[1:] {
		part := int64(float64(amount) * shares[target] / reached)
		gains[target] += part
		left -= part
	}
	gains[targets[0]] += left
	return true
}

// Declarations returns the front end's cost for each declaration. A span belongs to the innermost declaration
// that one of the given phases names. Work outside them all is under the empty name.
func (t *Trace) Declarations(phases map[string]bool) map[string]int64 {
	costs := map[string]int64{}
	owners := make([]string, len(t.Spans))
	for i := range t.Spans {
		span := &t.Spans[i]
		if span.Name != Frontend && !strings.HasPrefix(span.Name, FrontendPrefix) {
			continue
		}
		if span.Parent != NoParent {
			owners[i] = owners[span.Parent]
		}
		if phases[span.Name] {
			owners[i] = cmp.Or(span.Declaration, owners[i])
		}
		costs[owners[i]] += span.Self
	}
	return costs
}
