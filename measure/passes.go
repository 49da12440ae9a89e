package measure

import (
	"cmp"
	"maps"
	"slices"
)

// A PassCost is the self cost of a pass or an analysis, in instructions. All
// its numbers can be summed over files.
type PassCost struct {
	Name         string `json:"name"` // its class, such as DSEPass
	Analysis     bool   `json:"analysis"`
	Instructions int64  `json:"instructions"`
	Runs         int64  `json:"runs"`
	// Requested is the cost of the analyses that ran because a pass asked for them.
	Requested int64 `json:"requested"`
}

// Passes returns the cost of each pass, analysis and phase, the dearest first.
func (t *Trace) Passes() []PassCost {
	return t.costsBy(func(*Span) string { return "" })[""]
}

// PassesByFunction returns the same for each function of the IR. The empty name
// has the work on the whole module.
func (t *Trace) PassesByFunction() map[string][]PassCost {
	return t.costsBy(func(span *Span) string { return span.Function })
}

func (t *Trace) costsBy(groupOf func(*Span) string) map[string][]PassCost {
	type key struct{ group, name string }
	rows := map[key]*PassCost{}
	// The row that pays for a span, and that of the nearest pass around it.
	payers, requesters := make([]*PassCost, len(t.Spans)), make([]*PassCost, len(t.Spans))
	for i := range t.Spans {
		span := &t.Spans[i]
		if span.Parent != NoParent {
			payers[i], requesters[i] = payers[span.Parent], requesters[span.Parent]
		}
		if span.Role.HasRow() {
			k := key{groupOf(span), span.Name}
			if rows[k] == nil {
				rows[k] = &PassCost{Name: span.Name, Analysis: span.Role == Analysis}
			}
			payers[i] = rows[k]
			payers[i].Runs++
		}
		switch span.Role {
		case Wrapper:
			payers[i], requesters[i] = nil, nil
		case Pass:
			requesters[i] = payers[i]
		}
		if payer := payers[i]; payer != nil {
			payer.Instructions += span.Self
			if payer.Analysis && requesters[i] != nil {
				requesters[i].Requested += span.Self
			}
		}
	}
	groups := map[string][]PassCost{}
	for _, k := range slices.SortedFunc(maps.Keys(rows), func(a, b key) int {
		return cmp.Or(cmp.Compare(rows[b].Instructions, rows[a].Instructions), cmp.Compare(a.name, b.name))
	}) {
		groups[k.group] = append(groups[k.group], *rows[k])
	}
	return groups
}

// HasAnalyses reports whether analyses have rows of their own. Where they have
// none, each is part of the pass that asked for it.
func HasAnalyses(costs []PassCost) bool {
	return slices.ContainsFunc(costs, func(cost PassCost) bool { return cost.Analysis })
}

// Comparable returns two sides' costs on equal terms. If only one side has
// rows for analyses, it folds them into the passes that asked for them.
func Comparable(from, to []PassCost) (fairFrom, fairTo []PassCost, folded bool) {
	if HasAnalyses(from) == HasAnalyses(to) || len(from) == 0 || len(to) == 0 {
		return from, to, false
	}
	return FoldAnalyses(from), FoldAnalyses(to), true
}

// FoldAnalyses charges each analysis to the pass that asked for it.
func FoldAnalyses(costs []PassCost) (passes []PassCost) {
	for _, cost := range costs {
		if !cost.Analysis {
			passes = append(passes, PassCost{Name: cost.Name, Instructions: cost.Instructions + cost.Requested, Runs: cost.Runs})
		}
	}
	return passes
}
