package bench

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strconv"

	"tracker/counter"
	"tracker/measure"
	"tracker/store"
)

// DefaultSamples is the fewest rounds that give a median an interval.
const DefaultSamples = 6

// OnWorkers stands for the machine of rounds that a cluster has timed. All the
// rounds of one input, on both sides, are from one worker.
const OnWorkers = "workers"

func ThisMachine() (string, error) {
	host, hostErr := os.Hostname()
	cpu, cpuErr := counter.HostCPU()
	return host + ", " + strconv.Itoa(runtime.NumCPU()) + " of " + cpu, errors.Join(hostErr, cpuErr)
}

func pairing(from, to *Series, machine string) store.Pairing {
	return store.Pairing{Keys: [2]measure.Key{from.Key, to.Key}, Machine: machine}
}

// LoadRounds gives the results this machine's native runs of their two ends, or else a cluster's.
func (r *Results) LoadRounds(data *store.Store, limit int) error {
	machine, err := ThisMachine()
	if err == nil {
		err = r.loadRoundsOf(data, machine, limit)
	}
	if err == nil && slices.ContainsFunc(r.Rounds, func(byInput map[string][]measure.Round) bool { return len(byInput) == 0 }) {
		err = r.loadRoundsOf(data, OnWorkers, limit)
	}
	return err
}

func (r *Results) loadRoundsOf(data *store.Store, machine string, limit int) error {
	from, to := r.Ends()
	r.Rounds = nil
	for i := range min(len(from.Series), len(to.Series)) {
		byInput, err := data.Rounds(pairing(from.Series[i], to.Series[i], machine))
		if err != nil {
			return err
		}
		for input, rounds := range byInput {
			byInput[input] = rounds[:min(len(rounds), limit)]
		}
		r.Rounds = append(r.Rounds, byInput)
	}
	return nil
}

// sample times one command at a time on each machine, so that none slows another.
// An input whose run fails is left short of rounds, which the comparison shows.
func (r *run) sample(ctx context.Context, results *Results) error {
	machine, err := r.executor().Machine()
	if err := errors.Join(err, r.Counter.Flush(), results.loadRoundsOf(r.Data, machine, r.request.Samples)); err != nil {
		return err
	}
	from, to := results.Ends()
	for i, stored := range results.Rounds {
		p := pair{from.Series[i], to.Series[i]}
		batch := Batch{Kind: Timing, Old: &p[0].Plan, Alone: true}
		for _, in := range p[0].succeeded() {
			task := Task{Input: in, Timeout: max(r.limit(from, i, in), r.limit(to, i, in)), FirstRound: len(stored[in.Hash]), EndRound: r.request.Samples}
			if task.FirstRound == task.EndRound || p[1].ByInput[in.Hash].Status != measure.OK {
				continue
			}
			if machine == OnWorkers {
				task.FirstRound = 0 // the earlier ones may be another worker's
			}
			batch.Tasks = append(batch.Tasks, task)
		}
		err := r.execute(ctx, "Native runs of ", to, p[1], batch, func(task Task, outcome Outcome) error {
			for n, round := range outcome.Rounds {
				if err := r.Data.SaveRound(pairing(p[0], p[1], machine), task.Input.Hash, task.FirstRound+n, round); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return results.loadRoundsOf(r.Data, machine, r.request.Samples)
}
