package bench

import (
	"context"
	"slices"

	"tracker/bench/effects"
	"tracker/counter/symbols"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/ir"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// Diagnose looks for the causes of what changed between two toolchains that Measure has measured.
func (b *Bench) Diagnose(ctx context.Context, request Request, old, next toolchain.Source) error {
	from, to := &side{source: old, args: request.Args}, &side{source: next, args: request.Args}
	p := b.newPlanner(request, from, to)
	for _, s := range p.ends {
		err := p.loadComplete(ctx, s, b.Toolchains.StoredForDisplay)
		if isUnmeasured(err) {
			return nil // the history has this commit from another environment
		}
		if err != nil {
			return err
		}
	}
	return p.diagnose(ctx, from, to)
}

// diagnose collects the diagnostics that the request's depth asks for.
func (p *planner) diagnose(ctx context.Context, from, to *side) error {
	pairs := slices.DeleteFunc(pairsOf(from, to), func(pair *pair) bool {
		return pair.From.Key == pair.To.Key && p.request.Explain != ExplainAll
	})
	if err := p.findCauses(ctx, pairs, p.request.Explain); err != nil {
		return err
	}
	return p.recordPasses(ctx, from, to)
}

// findCauses collects all that explains some pairs. It traces and checks the inputs that a depth picks.
func (p *planner) findCauses(ctx context.Context, pairs []*pair, depth Depth) error {
	return forAll(ctx, pairs, func(ctx context.Context, g *group, pair *pair) error {
		return p.startCauses(ctx, g, pair, depth)
	})
}

func (p *planner) startCauses(ctx context.Context, g *group, pair *pair, depth Depth) error {
	if err := p.alignNamings(ctx, pair); err != nil {
		return err
	}
	// The new side comes first, while the counter still has its code translated.
	sets := []*resultSet{pair.to, pair.from}
	if err := p.restoreProfiles(ctx, pair, sets...); err != nil {
		return err
	}
	var traced []measure.Input
	if p.profileDepth != ExplainNone {
		if err := effects.Load(p.Data, &pair.Pair); err != nil {
			return err
		}
		traced = depth.toTrace(&pair.Pair)
	}
	// Output checks need no code cache, so they can fill the time that it takes to choose the rest.
	if err := p.startOutputChecks(ctx, g, pair, depth.toCheck(&pair.Pair)); err != nil {
		return err
	}
	if err := p.findChangedFunctions(ctx, pair); err != nil {
		return err
	}
	examined, err := p.chooseExamined(pair)
	if err != nil {
		return err
	}
	heaps := p.heapsToExamine(pair)
	for _, set := range sets {
		if err := p.startTraces(ctx, g, set, traced); err != nil {
			return err
		}
		if err := p.startStacks(ctx, g, set, examined); err != nil {
			return err
		}
		if err := p.startHeaps(ctx, g, set, heaps); err != nil {
			return err
		}
	}
	return p.findPatch(ctx, pair)
}

// restoreProfiles counts again the inputs whose profiles a pair needs of some sets, if gc has evicted them or they
// have another naming.
func (p *planner) restoreProfiles(ctx context.Context, pair *pair, sets ...*resultSet) error {
	if p.profileDepth == ExplainNone {
		return nil
	}
	return forAll(ctx, sets, func(ctx context.Context, g *group, set *resultSet) error {
		return p.startProfiles(ctx, g, set, pair)
	})
}

func (p *planner) startProfiles(ctx context.Context, g *group, set *resultSet, pair *pair) error {
	missing := map[string]bool{}
	for _, inputs := range pair.DiagnosedByBenchmark() {
		hashes, err := p.Data.MissingProfiles(set.ProfileKey(), inputs)
		if err != nil {
			return err
		}
		for _, hash := range hashes {
			missing[hash] = true
		}
	}
	if len(missing) == 0 {
		return nil
	}
	if !set.side.runnable {
		if ok, err := p.fetchTools(ctx, set.side); !ok {
			return err
		}
		return p.startProfiles(ctx, g, set, pair) // the tools may have brought another naming
	}
	g.atEnd(func() error { return p.recordProfiles(set) })
	f := followUp{kind: Recounting, label: "the profiles of " + set.label(), set: set}
	f.save = func(task Task, outcome Outcome) error {
		return p.Data.SaveProfile(set.ProfileKey(), task.Input.Hash, 0, outcome.Functions)
	}
	return p.startDue(ctx, g, f, set.Succeeded(), func(in measure.Input) (bool, error) { return missing[in.Hash], nil })
}

// startTraces stores the pass costs of those of some inputs that have none.
func (p *planner) startTraces(ctx context.Context, g *group, set *resultSet, inputs []measure.Input) error {
	f := followUp{kind: Tracing, label: "the passes of " + set.label(), set: set}
	f.save = func(task Task, outcome Outcome) error {
		if err := p.Data.SaveProfile(set.ProfileKey(), task.Input.Hash, measure.TracedRun, outcome.Functions); err != nil {
			return err
		}
		costs := store.PassCosts{Result: outcome.Passes, Problem: outcome.Measurement.Message}
		return p.Data.SavePassCosts(set.Key, task.Input.Hash, costs)
	}
	return p.startDue(ctx, g, f, inputs, func(in measure.Input) (bool, error) {
		if !set.Pipeline.Traces(in) {
			return false, nil
		}
		stored, err := p.Data.PassCosts(set.Key, in.Hash)
		// The first release stored a missing trace with no reason.
		return stored == nil || stored.Result == nil && (stored.Problem == "" || p.RetryFailed), err
	})
}

func (p *planner) startOutputChecks(ctx context.Context, g *group, pair *pair, inputs []measure.Input) error {
	f := followUp{kind: CheckingOutput, label: "the outputs of " + pair.to.label(), set: pair.to, old: pair.from}
	f.save = func(task Task, outcome Outcome) error {
		check := store.OutputCheck{Result: outcome.OutputCheck, Problem: outcome.Measurement.Message}
		return p.Data.SaveOutputCheck(&pair.Pair, task.Input.Hash, check)
	}
	return p.startDue(ctx, g, f, inputs, func(in measure.Input) (bool, error) {
		stored, err := p.Data.OutputCheck(&pair.Pair, in.Hash)
		return lacking(stored, p.RetryFailed) || pair.outdated(in, stored.Result), err
	})
}

// outdated reports a check whose hashes differ from the measured ones, and came from an earlier normalizer.
func (p *pair) outdated(in measure.Input, check *measure.OutputCheck) bool {
	return check != nil && check.OutputHashes != p.OutputHashes(in) && check.Normalizer != ir.NormalizerVersion
}

// findChangedFunctions lists the functions whose code differs between two revisions, whether or not they ran.
func (p *planner) findChangedFunctions(ctx context.Context, pair *pair) error {
	if !p.comparesCode(pair) {
		return nil
	}
	if known, err := p.Data.ChangedFunctions(&pair.Pair); known != nil || err != nil {
		return err
	}
	files, atHand, err := p.toolFiles(ctx, pair)
	if !atHand {
		return err
	}
	changed, err := symbols.Changed(files[0], files[1])
	if err != nil {
		return err
	}
	return p.Data.SaveChangedFunctions(&pair.Pair, changed)
}

func (p *planner) comparesCode(pair *pair) bool {
	return pair.from.side.source.Commit != "" && pair.to.side.source.Commit != "" && p.profileDepth != ExplainNone
}

// toolFiles returns each side's executables and libraries, if both sides' tools can be had.
func (p *planner) toolFiles(ctx context.Context, pair *pair) (files [2][]string, atHand bool, err error) {
	for i, set := range []*resultSet{pair.from, pair.to} {
		if ok, err := p.fetchTools(ctx, set.side); !ok {
			return files, false, err
		}
		if files[i], err = set.side.tools.Files(pipeline.Needs(set.pipeline)); err != nil {
			return files, false, err
		}
	}
	return files, true, nil
}
