package layout

import (
	"math"

	"tracker/measure"
)

// An Examined file has a call tree, and the pass costs of the same side.
type Examined struct {
	Tree   *measure.CallTree
	Passes []measure.PassCost
}

// mostMismatch is how far a pass's cost in the call trees may be from its timer's, for the two to be the same pass.
const mostMismatch = 0.15

// PassEffects divides the effect of layout on some traced runs among their passes. Timers cannot say which
// functions a pass ran, so each function's effect goes to the passes that run it on the examined files.
// A pass that the call trees do not show, as in a stripped tool, has no effect.
func PassEffects(sensitivity measure.Sensitivity, traced Sum, examined []Examined) map[string]measure.LayoutEffect {
	w := weigh(sensitivity, traced)
	if w.unknown > mostUnknown {
		return nil
	}
	placed := place(examined)
	sums := map[string]*effectSum{}
	for pass, timed := range placed.timed {
		if math.Abs(placed.all.byPass[pass]-timed) <= mostMismatch*timed {
			sums[pass] = new(effectSum)
		}
	}
	for _, f := range w.functions {
		costs := placed.functions[f.Name]
		if costs == nil {
			costs = &placed.all // it may have run anywhere
		}
		effect := w.judge(f)
		for pass, cost := range costs.byPass {
			if sum := sums[pass]; sum != nil {
				sum.add(effect, cost/costs.total)
			}
		}
	}
	effects := map[string]measure.LayoutEffect{}
	for pass, sum := range sums {
		effects[pass] = sum.effect(w.unmeasured, w.unknown)
	}
	return effects
}

// A placement says in which passes functions run.
type placement struct {
	functions map[string]*passCosts // by name
	all       passCosts
	timed     map[string]float64 // each pass's cost by its timers
}

type passCosts struct {
	byPass map[string]float64
	total  float64
}

func (c *passCosts) add(pass string, cost float64) {
	if c.byPass == nil {
		c.byPass = map[string]float64{}
	}
	c.byPass[pass] += cost
	c.total += cost
}

func place(examined []Examined) placement {
	p := placement{functions: map[string]*passCosts{}, timed: map[string]float64{}}
	for _, file := range examined {
		for _, pass := range file.Passes {
			p.timed[pass.Name] += float64(pass.Instructions)
		}
		for i, pass := range passesOfNodes(file.Tree, measure.HasAnalyses(file.Passes)) {
			node := file.Tree.Nodes[i]
			if node.Self == 0 {
				continue
			}
			name := file.Tree.Functions[node.Function].Name
			if p.functions[name] == nil {
				p.functions[name] = new(passCosts)
			}
			p.functions[name].add(pass, float64(node.Self))
			p.all.add(pass, float64(node.Self))
		}
	}
	return p
}

// passesOfNodes returns the innermost pass of each node, or "" outside any.
func passesOfNodes(tree *measure.CallTree, analysesApart bool) []string {
	starts := map[int32]string{}
	for i, function := range tree.Functions {
		if class, runsOne := function.Pass(); runsOne {
			starts[int32(i)] = class
		} else if class := function.Analysis(); class != "" && analysesApart {
			starts[int32(i)] = class
		}
	}
	passes := make([]string, len(tree.Nodes))
	for i, node := range tree.Nodes {
		if class, started := starts[node.Function]; started {
			passes[i] = class
		} else if node.Parent != measure.NoParent {
			passes[i] = passes[node.Parent]
		}
	}
	return passes
}
