package compare

import (
	"cmp"
	"slices"

	"tracker/measure"
)

// A SourceCost is what clang's front end spent on one declaration or one header, without those nested in it.
type SourceCost struct {
	Name string `json:"name"`
	Change
	// Impact is the change in percent of the file's whole cost.
	Impact float64 `json:"impact_percent"`
}

// OutsideDeclarations names the front end's work that no timer of both sides ties to a declaration.
const OutsideDeclarations = "(rest of the front end)"

// sourceCostsListed is how many declarations or headers are listed besides the significant ones.
const sourceCostsListed = 100

// declarationCosts goes by the phases that both sides time, or else a new timer would make declarations appear.
func declarationCosts(traces [2]*measure.Trace, total int64) []SourceCost {
	old, shared := map[string]bool{}, map[string]bool{}
	for i := range traces[0].Spans {
		old[traces[0].Spans[i].Name] = true
	}
	for i := range traces[1].Spans {
		name := traces[1].Spans[i].Name
		shared[name] = old[name]
	}
	return sourceCosts(traces[0].Declarations(shared), traces[1].Declarations(shared), total)
}

// sourceCosts has the thresholds of passes. It returns nil if neither side has any cost.
func sourceCosts(from, to map[string]int64, total int64) (rows []SourceCost) {
	costs := map[string][2]float64{}
	for side, byName := range []map[string]int64{from, to} {
		for name, cost := range byName {
			both := costs[name]
			both[side] = float64(cost)
			costs[name] = both
		}
	}
	file := fileSet{}.with(tracedFile{cost: float64(total)})
	significant := 0
	for name, cost := range costs {
		row := file.pass(cost)
		rows = append(rows, SourceCost{cmp.Or(name, OutsideDeclarations), row.Change, row.Impact})
		if row.Significant {
			significant++
		}
	}
	slices.SortFunc(rows, func(a, b SourceCost) int {
		return cmp.Or(byImportance(a.Change, b.Change), cmp.Compare(*b.To, *a.To), cmp.Compare(a.Name, b.Name))
	})
	return rows[:min(len(rows), significant+sourceCostsListed)]
}
