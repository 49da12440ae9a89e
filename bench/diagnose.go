package bench

import (
	"context"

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
	for _, pair := range pairsOf(from, to) {
		if pair.From.Key == pair.To.Key && p.request.Explain != ExplainAll {
			continue
		}
		if err := p.findCauses(ctx, pair, p.profileDepth); err != nil {
			return err
		}
		if err := p.checkOutputs(ctx, pair); err != nil {
			return err
		}
	}
	if err := p.recordPasses(ctx, from); err != nil {
		return err
	}
	return p.recordPasses(ctx, to)
}

// findCauses collects all that explains a pair's counts. It traces the inputs that a depth picks.
func (p *planner) findCauses(ctx context.Context, pair *pair, tracing Depth) error {
	if err := p.alignNamings(ctx, pair); err != nil {
		return err
	}
	// The new side comes first, while the counter still has its code translated.
	sets := []*resultSet{pair.to, pair.from}
	for _, set := range sets {
		if err := p.restoreProfiles(ctx, set, pair); err != nil {
			return err
		}
	}
	if p.profileDepth != ExplainNone {
		if err := effects.Load(p.Data, &pair.Pair); err != nil {
			return err
		}
	}
	traced := tracing.toTrace(&pair.Pair)
	if err := p.findChangedFunctions(ctx, pair); err != nil {
		return err
	}
	examined, err := p.chooseExamined(pair)
	if err != nil {
		return err
	}
	heaps := p.heapsToExamine(pair)
	for _, set := range sets {
		if err := p.trace(ctx, set, traced); err != nil {
			return err
		}
		if err := p.examine(ctx, set, examined); err != nil {
			return err
		}
		if err := p.examineHeaps(ctx, set, heaps); err != nil {
			return err
		}
	}
	return p.findPatch(ctx, pair)
}

// restoreProfiles counts again the inputs whose profiles a pair needs, if gc has evicted them or they have another
// naming.
func (p *planner) restoreProfiles(ctx context.Context, set *resultSet, pair *pair) error {
	if p.profileDepth == ExplainNone {
		return nil
	}
	missing := map[string]bool{}
	for _, inputs := range pair.ComparedByBenchmark() {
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
		return p.restoreProfiles(ctx, set, pair) // the tools may have brought another naming
	}
	batch := Batch{Kind: Recounting}
	for _, in := range largestFirst(set.Succeeded()) {
		if missing[in.Hash] {
			batch.Tasks = append(batch.Tasks, Task{Input: in, Timeout: p.RerunTimeout(in, &set.ResultSet)})
		}
	}
	save := func(task Task, outcome Outcome) error {
		return p.Data.SaveProfile(set.ProfileKey(), task.Input.Hash, 0, outcome.Functions)
	}
	if err := p.executeOptional(ctx, "the profiles of "+set.label(), set, batch, save); err != nil {
		return err
	}
	return p.recordProfiles(set)
}

// trace stores the pass costs of those of some inputs that have none.
func (p *planner) trace(ctx context.Context, set *resultSet, inputs []measure.Input) error {
	batch := Batch{Kind: Tracing}
	for _, in := range largestFirst(inputs) {
		if !set.Pipeline.Traces(in) {
			continue
		}
		stored, err := p.Data.PassCosts(set.Key, in.Hash)
		if err != nil {
			return err
		}
		// The first release stored a missing trace with no reason.
		if stored == nil || stored.Result == nil && (stored.Problem == "" || p.RetryFailed) {
			batch.Tasks = append(batch.Tasks, Task{Input: in, Timeout: p.RerunTimeout(in, &set.ResultSet)})
		}
	}
	return p.executeOptional(ctx, "the passes of "+set.label(), set, batch, func(task Task, outcome Outcome) error {
		if err := p.Data.SaveProfile(set.ProfileKey(), task.Input.Hash, measure.TracedRun, outcome.Functions); err != nil {
			return err
		}
		costs := store.PassCosts{Result: outcome.Passes, Problem: outcome.Measurement.Message}
		return p.Data.SavePassCosts(set.Key, task.Input.Hash, costs)
	})
}

func (p *planner) checkOutputs(ctx context.Context, pair *pair) error {
	batch := Batch{Kind: CheckingOutput}
	for _, in := range largestFirst(p.request.Explain.toCheck(&pair.Pair)) {
		stored, err := p.Data.OutputCheck(&pair.Pair, in.Hash)
		if err != nil {
			return err
		}
		if stored == nil || stored.Problem != "" && p.RetryFailed || pair.outdated(in, stored.Result) {
			batch.Tasks = append(batch.Tasks, Task{Input: in, Timeout: p.RerunTimeout(in, pair.From, pair.To),
				OutputHashes: pair.OutputHashes(in)})
		}
	}
	if len(batch.Tasks) == 0 {
		return nil
	}
	if ok, err := p.fetchTools(ctx, pair.from.side); !ok {
		return err
	}
	batch.Old = new(pair.from.plan())
	label := "the outputs of " + pair.to.label()
	return p.executeOptional(ctx, label, pair.to, batch, func(task Task, outcome Outcome) error {
		check := store.OutputCheck{Result: outcome.OutputCheck, Problem: outcome.Measurement.Message}
		return p.Data.SaveOutputCheck(&pair.Pair, task.Input.Hash, check)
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

// executeOptional runs diagnostic work, and skips it if that would need a
// build that no one asked for. Transient failures are not saved.
func (p *planner) executeOptional(ctx context.Context, label string, set *resultSet, batch Batch,
	save func(Task, Outcome) error) error {
	if len(batch.Tasks) == 0 {
		return nil
	}
	if ok, err := p.fetchTools(ctx, set.side); !ok {
		return err
	}
	batch.Plan = set.plan()
	return p.Execute(ctx, label, batch, func(task Task, outcome Outcome) error {
		p.mutex.Lock()
		err := p.checkExternal(set, outcome.External)
		p.mutex.Unlock()
		if err != nil || outcome.Measurement.Transient {
			return err
		}
		return save(task, outcome)
	})
}

// fetchTools makes a side runnable with the very tools that were measured, and reports whether it could.
func (p *planner) fetchTools(ctx context.Context, s *side) (bool, error) {
	if s.runnable {
		return true, nil
	}
	tools, err := p.Toolchains.GetIfBuilt(ctx, s.source, p.request.Needs())
	if tools == nil && err == nil && (p.request.Explain == ExplainAll || p.request.Calibrate > 0) {
		tools, err = p.Executor.Build(ctx, s.source, p.request.Needs())
	}
	if tools == nil || tools.Fingerprint != s.tools.Fingerprint {
		return false, err
	}
	s.tools, s.runnable = tools, true
	for _, set := range s.sets {
		if err := p.loadNaming(set); err != nil {
			return false, err
		}
	}
	return true, nil
}
