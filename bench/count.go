package bench

import (
	"context"
	"fmt"
	"slices"

	"tracker/measure"
	"tracker/pipeline"
)

// maxRecounts bounds how often a set is counted again because its key has gained an external file.
const maxRecounts = 5

// countDue counts the inputs of a side that are due, until none is.
func (p *planner) countDue(ctx context.Context, s *side) error {
	for _, set := range s.sets {
		if err := p.refresh(set); err != nil {
			return err
		}
	}
	if !s.runnable && p.anyDue(s) {
		if err := p.build(ctx, s); err != nil {
			return err
		}
	}
	for _, set := range s.sets {
		for counts := 0; len(p.due(set)) > 0; counts++ {
			if counts == maxRecounts {
				return fmt.Errorf("%s: the tool reads other files each time that it runs", s.source.Name)
			}
			if err := p.count(ctx, set, p.due(set), false); err != nil {
				return err
			}
		}
	}
	return nil
}

// refresh takes in what another run, or the other end under the same key, has stored since a set was loaded.
func (p *planner) refresh(set *resultSet) error {
	if err := p.updateKey(set); err != nil {
		return err
	}
	sharesKey := slices.ContainsFunc(p.peers(set), func(peer *resultSet) bool { return peer.Key == set.Key })
	if len(p.due(set)) == 0 && !sharesKey {
		return nil
	}
	stored, err := p.measurements(set.Key)
	for input, m := range stored {
		if !set.ByInput[input].Transient {
			set.ByInput[input] = m
		}
	}
	return err
}

// confirmTimeouts runs each doubtful timeout again, with nothing beside it.
func (p *planner) confirmTimeouts(ctx context.Context, s *side) error {
	inDoubt := func(set *resultSet) bool { return len(p.doubtfulTimeouts(set)) > 0 }
	if !s.runnable && slices.ContainsFunc(s.sets, inDoubt) {
		if err := p.build(ctx, s); err != nil {
			return err
		}
	}
	for _, set := range s.sets {
		if err := p.count(ctx, set, p.doubtfulTimeouts(set), true); err != nil {
			return err
		}
	}
	return p.countDue(ctx, s)
}

// count measures some inputs, and stores each outcome as it comes.
func (p *planner) count(ctx context.Context, set *resultSet, inputs []measure.Input, alone bool) error {
	batch := Batch{Kind: Counting, Plan: set.plan(), Alone: alone || len(inputs) == 1}
	for _, in := range largestFirst(inputs) {
		batch.Tasks = append(batch.Tasks, Task{Input: in, Timeout: p.timeout(set, in)})
	}
	name := set.side.source.Name
	return p.Execute(ctx, set.label(), batch, func(task Task, outcome Outcome) error {
		m, in := outcome.Measurement, task.Input
		if producer, reader, tooNew := pipeline.TooNew(m.Message); tooNew {
			return fmt.Errorf("%s is bitcode from LLVM %d, too new for %s, which is LLVM %d; "+
				"make the corpus with clang %[4]d or older", in.Path(), producer, name, reader)
		}
		key, err := p.addOutcome(set, outcome)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if m.Transient {
			return nil
		}
		// The profile comes first, so that no kill leaves a count without one.
		if err := p.Data.SaveProfile(key, in.Hash, 0, outcome.Functions); err != nil {
			return err
		}
		return p.Data.SaveMeasurement(key, in.Benchmark, in.Name, m)
	})
}

// addOutcome takes a count into its set, and returns the key under which to store the count.
func (p *planner) addOutcome(set *resultSet, outcome Outcome) (measure.Key, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if err := p.learnExternal(set, outcome.External); err != nil {
		return measure.Key{}, err
	}
	m := outcome.Measurement
	set.ByInput[m.Input] = p.withinMaxMemory(m)
	p.attempted[attempt{set.Key, m.Input}] = true
	return set.Key, nil
}
