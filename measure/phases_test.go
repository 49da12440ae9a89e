package measure

import (
	"maps"
	"testing"
)

func TestPhasesOfOneSideAreNetted(t *testing.T) {
	type costs = map[string]int64
	phase := func(name string, within costs) PassCost {
		cost := PassCost{Name: name, Phase: true, Within: within}
		for _, instructions := range within {
			cost.Instructions += instructions
		}
		return cost
	}
	printer := PassCost{Name: "X86 Assembly Printer", Instructions: 1}
	for name, test := range map[string]struct {
		sides [2][]PassCost
		want  [2]costs
	}{
		"against each of their parents, through others of their kind": {
			[2][]PassCost{{{Name: "Link", Instructions: 100}, phase("Write", costs{"Link": 50})}, {
				{Name: "Link", Instructions: 10}, phase("Write", costs{"Link": 20}), phase("Scan", costs{"Link": 60}),
				phase("Sort", costs{"Scan": 10, "Write": 30}), {Name: "NewPass", Instructions: 7},
			}},
			[2]costs{{"Link": 100, "Write": 50}, {"Link": 80, "Write": 50, "NewPass": 7}},
		},
		"when they nest both ways round": {
			[2][]PassCost{{{Name: "Link", Instructions: 5}}, {
				{Name: "Link", Instructions: 1}, phase("A", costs{"Link": 2, "B": 4}), phase("B", costs{"A": 8}),
			}},
			[2]costs{{"Link": 5}, {"Link": 15}},
		},
		"by their names, if stored without parents": {
			[2][]PassCost{
				{{Name: Frontend, Instructions: 1}, {Name: FrontendPrefix + "ParseClass", Instructions: 8}},
				{{Name: Frontend, Instructions: 10}},
			},
			[2]costs{{Frontend: 9}, {Frontend: 10}},
		},
		"with emission, if stored before that had a row": {
			[2][]PassCost{
				{{Name: ModulePasses, Instructions: 100}, printer},
				{phase(ModulePasses, costs{"Backend": 3}), phase(ObjectEmission, costs{ModulePasses: 97}), printer},
			},
			[2]costs{{EmissionAndModulePasses: 100, printer.Name: 1}, {EmissionAndModulePasses: 100, printer.Name: 1}},
		},
		"but not as emission, if nothing was emitted": {
			[2][]PassCost{{{Name: ModulePasses, Instructions: 5}}, {phase(ModulePasses, costs{"Backend": 6})}},
			[2]costs{{ModulePasses: 5}, {ModulePasses: 6}},
		},
	} {
		netted, _ := NetPhases(test.sides)
		for side, rows := range netted {
			got := costs{}
			for _, row := range rows {
				got[row.Name] += row.Instructions
			}
			if !maps.Equal(got, test.want[side]) {
				t.Errorf("%s: side %d has %v, want %v", name, side, got, test.want[side])
			}
		}
	}
}
