package bench

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strconv"

	"tracker/bench/counter"
	"tracker/bench/counter/native"
	"tracker/pipeline"
	"tracker/store"
)

// DefaultSamples is the fewest rounds that give a median an interval.
const DefaultSamples = 6

func pairing(from, to *Series) (store.Pairing, error) {
	host, hostErr := os.Hostname()
	cpu, cpuErr := counter.HostCPU()
	machine := host + ", " + strconv.Itoa(runtime.NumCPU()) + " of " + cpu
	return store.Pairing{Setups: [2]store.Setup{from.setup, to.setup}, Machine: machine}, errors.Join(hostErr, cpuErr)
}

// loadRounds gives the results this machine's native runs of their two ends.
func (b *Bench) loadRounds(results *Results, limit int) error {
	from, to := results.Ends()
	results.Rounds = nil
	for i := range min(len(from.Series), len(to.Series)) {
		pair, err := pairing(from.Series[i], to.Series[i])
		if err != nil {
			return err
		}
		byInput, err := b.Data.Rounds(pair)
		if err != nil {
			return err
		}
		for input, rounds := range byInput {
			byInput[input] = rounds[:min(len(rounds), limit)]
		}
		results.Rounds = append(results.Rounds, byInput)
	}
	return nil
}

// sample times one command at a time, so that none slows another.
func (r *run) sample(ctx context.Context, results *Results) error {
	if err := errors.Join(r.Counter.Close(), r.loadRounds(results, r.request.Samples)); err != nil {
		return err
	}
	for i, stored := range results.Rounds {
		series := [2]*Series{r.ends[0].Series[i], r.ends[1].Series[i]}
		due := slices.DeleteFunc(distinct(series[0].Inputs), func(in pipeline.Input) bool {
			return len(stored[in.Hash]) == r.request.Samples ||
				series[0].ByInput[in.Hash].Status != store.OK || series[1].ByInput[in.Hash].Status != store.OK
		})
		if len(due) == 0 {
			continue
		}
		err := inScratch(r.Data, []*pipeline.Plan{&series[0].Plan, &series[1].Plan}, func() error {
			defer r.Progress.Measuring(series[0].Name+" natively", len(due), totalSize(due))()
			for _, in := range due {
				if err := r.sampleInput(ctx, i, in, len(stored[in.Hash])); err != nil {
					return err
				}
				r.Progress.Measured(in.Size)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return r.loadRounds(results, r.request.Samples)
}

// sampleInput leaves an input short of rounds if a run fails, which the comparison shows.
func (r *run) sampleInput(ctx context.Context, i int, in pipeline.Input, done int) (err error) {
	defer func() {
		if _, failed := errors.AsType[*pipeline.Failure](err); failed {
			err = nil
		}
	}()
	pair, err := pairing(r.ends[0].Series[i], r.ends[1].Series[i])
	if err != nil {
		return err
	}
	var (
		runners [2]*pipeline.Runner
		steps   [2]pipeline.Step
	)
	for end, side := range r.ends {
		if runners[end], err = side.Series[i].NewRunner(r.limit(side, i, in)); err != nil {
			return err
		}
		defer runners[end].Close()
		if steps[end], err = runners[end].Stage(ctx, in); err != nil {
			return err
		}
	}
	for number := done; number < r.request.Samples; number++ {
		var round store.Round
		// Going first is not quite like going second, so the sides take turns.
		for _, end := range []int{number % 2, 1 - number%2} {
			output, _, err := runners[end].Run(ctx, steps[end], func(ctx context.Context, cmd counter.Command) (counter.Result, error) {
				s, err := native.Run(ctx, cmd)
				round[end] = store.Sample{WallTime: int64(s.WallTime), TaskClock: int64(s.TaskClock), MaxRSS: int64(s.MaxRSS)}
				return s.Result, err
			})
			if err != nil {
				return err
			}
			output.Close()
		}
		if err := r.Data.SaveRound(pair, in.Hash, number, round); err != nil {
			return err
		}
	}
	return nil
}
