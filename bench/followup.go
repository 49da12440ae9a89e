package bench

import (
	"context"
	"slices"

	"tracker/measure"
	"tracker/store"
)

// A followUp is more work on inputs that have a count, for diagnostics.
type followUp struct {
	kind     Kind
	label    string
	set, old *resultSet // old is for the kinds that run both sides
	save     func(Task, Outcome) error
}

type followUpKey struct {
	kind     Kind
	key, old measure.Key
	input    string
	layout   int
}

func (f followUp) sets() []*resultSet {
	if f.old == nil {
		return []*resultSet{f.set}
	}
	return []*resultSet{f.old, f.set}
}

func (f followUp) keyOf(task Task) followUpKey {
	return followUpKey{f.kind, f.set.Key, f.sets()[0].Key, task.Input.Hash, task.Layout}
}

// followUpTasks returns a task for each input, the longest first.
func (p *planner) followUpTasks(f followUp, inputs []measure.Input) (tasks []Task) {
	for _, in := range inputs {
		task := Task{Input: in}
		for _, set := range f.sets() {
			task.Timeout = max(task.Timeout, p.RerunTimeout(in, &set.ResultSet))
			task.Cost += set.Cost(in)
		}
		if f.old != nil {
			task.OutputHashes = newPair(f.old, f.set).OutputHashes(in)
		}
		tasks = append(tasks, task)
	}
	return longestFirst(tasks)
}

// startDue starts a follow-up of those of some inputs that are due.
func (p *planner) startDue(ctx context.Context, g *group, f followUp, inputs []measure.Input,
	isDue func(measure.Input) (bool, error)) error {
	var due []measure.Input
	for _, in := range inputs {
		if is, err := isDue(in); err != nil {
			return err
		} else if is {
			due = append(due, in)
		}
	}
	return p.startFollowUp(ctx, g, f, p.followUpTasks(f, due))
}

// lacking reports whether a diagnostic was never made, or failed and is to be tried again.
func lacking[Result any](stored *store.Diagnostic[*Result], retryFailed bool) bool {
	return stored == nil || stored.Result == nil && retryFailed
}

// startFollowUp skips the tasks that a set with the same key has started, and all of them if they would need a
// build that no one asked for. Transient failures are not saved.
func (p *planner) startFollowUp(ctx context.Context, g *group, f followUp, tasks []Task) error {
	tasks = slices.DeleteFunc(tasks, func(task Task) bool { return g.followUps[f.keyOf(task)] })
	if len(tasks) == 0 {
		return nil
	}
	for _, set := range f.sets() {
		if ok, err := p.fetchTools(ctx, set.side); !ok {
			return err
		}
	}
	for _, task := range tasks {
		g.followUps[f.keyOf(task)] = true
	}
	batch := Batch{Kind: f.kind, Plan: f.set.plan(), Tasks: tasks}
	if f.old != nil {
		batch.Old = new(f.old.plan())
	}
	g.start(p.announce(f.label, batch, func(task Task, outcome Outcome) error {
		p.mutex.Lock()
		err := p.checkExternal(f.set, outcome.External)
		p.mutex.Unlock()
		if err != nil || outcome.Measurement.Transient {
			return err
		}
		return f.save(task, outcome)
	}))
	return nil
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
