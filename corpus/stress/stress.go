// Package stress makes modules of any size, each family in a shape that stresses
// one part of the optimizer.
package stress

import (
	"fmt"
	"slices"
	"strings"

	"github.com/llir/llvm/ir"

	"tracker/corpus/starter"
)

// A Family is one shape of IR at any size.
type Family struct {
	Name     string
	Shape    string // describes the module of size N
	Pipeline string // the built-in pipeline that it is made for
	// Sizes are large enough to show how the cost grows. The stress corpus takes the first.
	Sizes []int
	// ControlOf names the family of a control, which is as large but avoids the code that the family stresses.
	ControlOf string

	build func(m *ir.Module, n int)
}

const (
	// Target is the triple of every module.
	Target     = starter.Target
	dataLayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"
)

// Families returns every family, each control after its family.
func Families() []Family {
	general := func(name, shape string, smallest int, build func(*ir.Module, int)) []Family {
		return []Family{{Name: name, Shape: shape, Pipeline: "O3", Sizes: doubling(smallest), build: build}}
	}
	return slices.Concat(
		withControl(Family{Name: "dse-chain", Pipeline: "dse", Sizes: doubling(500),
			Shape: "N dependent captures, one per block"},
			"the same list, returned to the caller", dseChain),
		withControl(Family{Name: "licm-loops", Pipeline: "licm", Sizes: doubling(50),
			Shape: "N loops whose cells are captured afterwards"},
			"the same with cells that are never captured", licmLoops),
		withControl(Family{Name: "attributor-hops", Pipeline: "attributor", Sizes: doubling(20),
			Shape: "N store and reload hops of an interior pointer"},
			"the same with a pointer that is not followed", attributorHops),
		withControl(Family{Name: "unswitch-exits", Pipeline: "memoryssa", Sizes: doubling(100),
			Shape: "non-trivial unswitching of a loop with N exits"},
			"the same loop with nothing to unswitch", unswitchExits),
		withControl(Family{Name: "phi-ring", Pipeline: "newgvn", Sizes: doubling(125),
			Shape: "a cycle of N phis that start as undef"},
			"the same with phis that start as zero", phiRing),
		general("many-blocks", "N branches in a row that join again", 50, manyBlocks),
		general("wide-switch", "a switch of N cases", 100, wideSwitch),
		general("deep-loops", "N nested loops", 4, deepLoops),
		general("call-chain", "N functions that each call the next", 25, callChain),
		general("many-allocas", "N stack slots, half of which escape", 50, manyAllocas),
		general("long-block", "N loads, operations and stores in one block", 50, longBlock),
	)
}

func doubling(smallest int) []int { return []int{smallest, 2 * smallest, 4 * smallest, 8 * smallest} }

// withControl returns f and its control, which one function builds so that their sizes agree.
func withControl(f Family, controlShape string, build func(m *ir.Module, n int, control bool)) []Family {
	control := f
	control.Name = f.Name + "-control"
	control.Shape = controlShape
	control.ControlOf = f.Name
	control.build = func(m *ir.Module, n int) { build(m, n, true) }
	f.build = func(m *ir.Module, n int) { build(m, n, false) }
	return []Family{f, control}
}

// Select returns the named families and their controls, each once.
func Select(names []string) (selected []Family, err error) {
	var known []string
	for _, f := range Families() {
		known = append(known, f.Name)
		if slices.Contains(names, f.Name) || f.ControlOf != "" && slices.Contains(names, f.ControlOf) {
			selected = append(selected, f)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("unknown family %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	return selected, nil
}

// IR returns the module of size n, which is at least 1. Its pointers are typed,
// which is the only syntax that every release reads.
func (f Family) IR(n int) string {
	m := &ir.Module{TargetTriple: Target, DataLayout: dataLayout}
	f.build(m, n)
	return m.String()
}
