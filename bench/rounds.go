package bench

import (
	"context"

	"tracker/measure"
)

// timeRounds runs one command at a time on each machine, so that none slows another.
// An input whose run fails is left short of rounds, which the comparison shows.
func (p *planner) timeRounds(ctx context.Context, pair *pair, machine string) error {
	stored, err := p.Data.Rounds(&pair.Pair, machine, p.request.Samples)
	if err != nil {
		return err
	}
	batch := Batch{Kind: Timing, Plan: pair.to.plan(), Old: new(pair.from.plan()), Alone: true}
	for _, in := range pair.From.Succeeded() {
		task := Task{
			Input: in, Timeout: max(p.timeout(pair.from, in), p.timeout(pair.to, in)),
			FirstRound: len(stored[in.Hash]), EndRound: p.request.Samples,
		}
		if task.FirstRound == task.EndRound || pair.To.ByInput[in.Hash].Status != measure.OK {
			continue
		}
		if machine == measure.OnWorkers {
			task.FirstRound = 0 // the earlier rounds may be another worker's
		}
		batch.Tasks = append(batch.Tasks, task)
	}
	return p.Execute(ctx, "Native runs of "+pair.to.label(), batch, func(task Task, outcome Outcome) error {
		for n, round := range outcome.Rounds {
			if err := p.Data.SaveRound(&pair.Pair, machine, task.Input.Hash, task.FirstRound+n, round); err != nil {
				return err
			}
		}
		return nil
	})
}
