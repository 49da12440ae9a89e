package compare

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"tracker/analysis/flame/flametest"
	"tracker/measure"
)

// stacks are the self costs of one run, as flametest.Tree takes them.
type stacks = map[string]uint64

// examinedPair has one benchmark with a file for each pair of runs, of which the first two are examined.
func examinedPair(changed []string, runs ...[2]stacks) *measure.Pair {
	p := &measure.Pair{From: &measure.ResultSet{}, To: &measure.ResultSet{Key: measure.Key{Toolchain: "new"}}}
	p.Stacks, p.ChangedFunctions = map[string][2]*measure.CallTree{}, &[]measure.Symbol{}
	for _, name := range changed {
		*p.ChangedFunctions = append(*p.ChangedFunctions, measure.Symbol{Name: name})
	}
	var profiles [2]measure.Profile
	p.From.ByInput, p.To.ByInput = map[string]measure.Measurement{}, map[string]measure.Measurement{}
	for i, run := range runs {
		hash, trees := fmt.Sprint(i), [2]*measure.CallTree{flametest.Tree(run[0]), flametest.Tree(run[1])}
		if i < 2 {
			p.Stacks[hash] = trees
		}
		for side, set := range p.Sets() {
			set.Inputs = append(set.Inputs, measure.Input{Benchmark: "a", Name: hash, Hash: hash})
			set.ByInput[hash] = measure.Measurement{Status: measure.OK, Instructions: new(int64(trees[side].Totals()[0]))}
			for _, node := range trees[side].Nodes {
				f := ran(trees[side].Functions[node.Function].Name, 0, node.Self, node.Calls)
				f.Files = 1
				profiles[side] = append(profiles[side], f)
			}
		}
	}
	p.Profiles = map[string][2]measure.Profile{"a": profiles}
	return p
}

func leadOf(p *measure.Pair) *Lead { return newPair(*p).compare(measure.Instructions).Lead }

// adding is a run of 1 G instructions, to which the new side adds some stacks.
func adding(more stacks) [2]stacks {
	run := [2]stacks{{}, {}}
	for _, side := range run {
		side["main"], side["main|pass"], side["main|other"] = 8e8, 1e8, 1e8
	}
	for stack, cost := range more {
		run[1][stack] += cost
	}
	return run
}

func TestALeadIsFollowedOverAllFiles(t *testing.T) {
	calling := func(cost uint64) [2]stacks {
		return adding(stacks{"main|pass|build": cost / 2, "main|pass|build|walk": cost / 2})
	}
	p := examinedPair([]string{"pass"}, calling(4e7), calling(2e7), calling(2e7), adding(nil))
	p.CallSpreads = map[string]map[string]measure.CallSpread{"a": {"build": {More: 3}}}
	lead := leadOf(p)
	if w := lead.Whole; lead.Causes[0].Impact != 3 || w.Files != 4 || w.Impact != 2 || *w.AddedCalls != 3 ||
		*w.FilesWithCalls != 3 {
		t.Errorf("got %+v and %+v, want 3%% on two files, and 2%% with 3 calls on all", lead, w)
	}

	// Where another function calls the callee more too, the profiles cannot tell the two apart.
	both := adding(stacks{"main|pass|build": 4e7, "main|other|build": 2e7})
	lead = leadOf(examinedPair([]string{"pass", "other"}, both, both, both))
	if lead.Whole != nil || lead.Second.function() != "other" || math.Round(lead.Second.Share) != 33 {
		t.Errorf("got %+v, want a second function, and no figure for all files", lead)
	}
}

func TestALeadThatTheOtherFilesContradictIsRefused(t *testing.T) {
	calling, working := adding(stacks{"main|pass|build": 1e7}), adding(stacks{"main|other": 5e7})
	saving := adding(stacks{"main|other": 9e7})
	saving[0]["main|pass|build"] = 3e7
	for name, c := range map[string]struct {
		others [][2]stacks
		named  bool
	}{
		"the others agree":            {[][2]stacks{calling, calling}, true},
		"the others did not move":     {[][2]stacks{adding(nil), adding(nil)}, true},
		"the others rose elsewhere":   {[][2]stacks{working, working, working}, false},
		"it fell by more on the rest": {[][2]stacks{saving}, false},
	} {
		p := examinedPair([]string{"pass", "other"}, append([][2]stacks{calling, calling}, c.others...)...)
		if lead := leadOf(p); (lead != nil) != c.named {
			t.Errorf("%s: got %+v", name, lead)
		}
	}
}

func TestAnotherCopyIsTheHostCompilersWorkUnlessItRanChangedCode(t *testing.T) {
	run := adding(stacks{"main|pass": 1e7})
	run[0]["main|pass|helper"] = 1e6
	run[1]["main|pass|helper"] = 1e6
	for _, c := range []struct {
		changed, copies []string
		want            bool
	}{
		{[]string{"pass"}, []string{"pass"}, true},
		{[]string{"pass"}, nil, false},
		{[]string{"pass", "helper"}, []string{"pass"}, false},
	} {
		p := examinedPair(c.changed, run, run)
		p.Patch = &measure.Patch{OtherCopies: c.copies}
		if cause := leadOf(p).Causes[0]; cause.HostCompiler != c.want {
			t.Errorf("with %v changed and the copies %v: got %+v", c.changed, c.copies, cause)
		}
	}
}

func TestAFunctionWithoutASymbolGetsTheCallerThatRanIt(t *testing.T) {
	const unnamed = measure.UnnamedPrefix + "in libLLVM, called by idle and others"
	run := adding(stacks{"main|pass|" + unnamed: 1e8})
	run[0]["main|other|"+unnamed], run[1]["main|other|"+unnamed] = 1e8, 1e8
	f := newPair(*examinedPair(nil, run, run, run)).compare(measure.Instructions).Cause.Function
	if f.Name != unnamed || !slices.Equal(f.RanUnder, []string{"pass"}) {
		t.Errorf("got %+v", f)
	}
}

func TestChangedFunctionsThatOnlyOtherFilesRanAreNamed(t *testing.T) {
	p := examinedPair([]string{"pass", "rare"}, adding(nil), adding(nil), adding(stacks{"main|rare": 1}))
	if got := newPair(*p).compare(measure.Instructions).Unexamined; !slices.Equal(got, []string{"rare"}) {
		t.Errorf("got %q", got)
	}
}

func TestCallsInUnchangedCodeAloneAreNoLead(t *testing.T) {
	// The total is within noise, and no function changes by enough, since what is called has many parts.
	parts := stacks{}
	for i := range 30 {
		parts[fmt.Sprint("main|other|tidy|part", i)] = 2e4
	}
	for changed, named := range map[string]bool{"other": true, "pass": false} {
		p := examinedPair([]string{changed}, adding(parts), adding(parts))
		for _, profile := range p.Profiles["a"] {
			for i := range profile {
				profile[i].Code = 1
			}
		}
		for i := range *p.ChangedFunctions {
			(*p.ChangedFunctions)[i].Code = 1
		}
		if lead := leadOf(p); (lead != nil) != named {
			t.Errorf("with a change in %s: got %+v", changed, lead)
		}
	}
}
