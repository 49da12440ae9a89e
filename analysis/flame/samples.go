package flame

import (
	"fmt"
	"slices"

	"tracker/measure"
)

// Elided stands for the calls that were left out of a stack.
const Elided = "(calls left out)"

// Samples are stacks with lines, as pprof has them.
type Samples struct {
	// Locations have the innermost inlined function first. Every line has its Function.
	Locations [][]measure.SourceLine
	Stacks    []Sample
}

// A Sample is two figures of one stack.
type Sample struct {
	LeafFirst []int32 // indexes of Locations
	Figures   [2]int64
}

// RunSamples gives each stack's instructions and calls. About limit of them are kept, as thinned describes.
func RunSamples(t *measure.CallTree, limit int) Samples {
	s := sampler{trie: newTrie()}
	s.add(t, 0, true)
	return s.thinned(first, limit)
}

// ChangeSamples gives the old and the new instructions of the stacks where they differ. About limit of them are kept.
func ChangeSamples(pair [2]*measure.CallTree, limit int) Samples {
	s := sampler{trie: newTrie()}
	for side, t := range pair {
		s.add(t, side, false)
	}
	for i, figures := range s.self {
		if figures[0] == figures[1] {
			s.self[i] = [2]int64{}
		}
	}
	return s.thinned(distance, limit)
}

// A sampler is a trie whose frames are locations.
type sampler struct {
	*trie
	keys      table[string]
	locations [][]measure.SourceLine
}

func (s *sampler) location(function string, frames []measure.SourceLine) int32 {
	lines := []measure.SourceLine{{}}
	if len(frames) > 0 {
		lines = slices.Clone(frames)
	}
	var key []byte
	for i := range lines {
		if lines[i].Function == "" {
			lines[i].Function = function
		}
		key = fmt.Appendf(key, "%s\x00%s\x00%d\x00", lines[i].Function, lines[i].File, lines[i].Line)
	}
	number := s.keys.number(string(key))
	if int(number) == len(s.locations) {
		s.locations = append(s.locations, lines)
	}
	return number
}

// add puts the instructions of t into one of the two figures and, if asked, its calls into the second.
func (s *sampler) add(t *measure.CallTree, figure int, withCalls bool) {
	functions, sites := make([]int32, len(t.Functions)), make([]int32, len(t.Sites))
	for i, function := range t.Functions {
		functions[i] = s.location(function.Name, nil)
	}
	for i, site := range t.Sites {
		sites[i] = s.location(t.Functions[site.Function].Name, site.Frames)
	}
	callers, order := unfold(t)
	above := make([]int32, len(t.Nodes)) // the stack of call sites that leads to each node
	for _, i := range order {
		if caller := callers[i]; caller != measure.NoParent {
			site, outer := t.Nodes[i].Site, above[caller]
			if function := t.Nodes[caller].Function; function != t.Sites[site].Function {
				outer = s.push(outer, functions[function])
			}
			above[i] = s.push(outer, sites[site])
		}
		if withCalls {
			leaf := s.push(above[i], functions[t.Nodes[i].Function])
			s.self[leaf][1] += int64(t.Nodes[i].Calls)
		}
	}
	eachSelfCost(t, func(node, site int32, instructions int64) {
		location := functions[t.Nodes[node].Function]
		if site != measure.NoSite {
			location = sites[site]
		}
		leaf := s.push(above[node], location)
		s.self[leaf][figure] += instructions
	})
}

// thinned shortens the lightest stacks until at most limit are left, beyond one for each location. Such a stack
// keeps its leaf and its heavy callers, with Elided between them. So the self cost of every line stays exact, as
// does the inclusive cost of every heavy stack.
func (s *sampler) thinned(weight func([2]int64) int64, limit int) Samples {
	weights := s.totals(weight)
	kept := make([]int32, len(weights)) // each stack's longest start that is heavy
	type shortened struct {
		stack
		elided bool
	}
	var samples table[shortened]
	var figures [][2]int64
	fits := func(lightest int64) bool {
		samples, figures = table[shortened]{}, nil
		for i := int32(root + 1); int(i) < len(weights); i++ {
			whole := s.values[i]
			kept[i] = kept[whole.parent]
			if weights[i] >= lightest {
				kept[i] = i
			}
			if s.self[i] == [2]int64{} {
				continue
			}
			callers := kept[whole.parent]
			number := samples.number(shortened{stack{callers, whole.frame}, callers != whole.parent})
			if int(number) == len(figures) {
				figures = append(figures, [2]int64{})
			}
			figures[number][0] += s.self[i][0]
			figures[number][1] += s.self[i][1]
			if len(figures) > limit+len(s.locations) && lightest <= weights[root] {
				return false
			}
		}
		return true
	}
	for lightest := int64(0); !fits(lightest); {
		lightest = max(2*lightest, 16)
	}

	elided := s.location(Elided, nil)
	all := Samples{Locations: s.locations}
	var leafFirst []int32
	for i, sample := range samples.values {
		leafFirst = append(leafFirst[:0], sample.frame)
		if sample.elided {
			leafFirst = append(leafFirst, elided)
		}
		for at := sample.parent; at != root; at = s.values[at].parent {
			leafFirst = append(leafFirst, s.values[at].frame)
		}
		all.Stacks = append(all.Stacks, Sample{slices.Clone(leafFirst), figures[i]})
	}
	return all
}
