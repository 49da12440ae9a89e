package bench

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"tracker/pipeline"
	"tracker/store"
)

// Without --timeout, a file gets the larger of a base and a multiple of the
// time that it took on the other side.
const (
	baseLimit   = 60 * time.Second
	limitFactor = 20
	linkLimit   = 10 * baseLimit // a link optimizes a whole program
)

// A run is the work on one request.
type run struct {
	*Bench
	request Request
	ends    []*Side

	attempted map[attempt]bool // what this run has measured itself
	warm      string           // the tool that the counter ran last
}

type attempt struct {
	setup store.Setup
	input string
}

// prepare gets a side's toolchain and stored measurements, and checks the
// pipelines that still have to run.
func (r *run) prepare(ctx context.Context, side *Side) (err error) {
	// Counts outlive a toolchain's files, which need no rebuild just to be compared.
	if r.loadComplete(ctx, r.request, side) == nil && r.request.Samples == 0 && !slices.ContainsFunc(side.Series, r.mayRepeat) {
		return nil
	}
	side.Series = nil
	if side.Toolchain, err = r.Toolchains.Get(ctx, side.Source); err != nil {
		return err
	}
	if err := r.loadSeries(r.request, side); err != nil {
		return err
	}
	for i, series := range side.Series {
		if len(r.due(side, i)) > 0 {
			if err := check(ctx, series.Plan); err != nil {
				return fmt.Errorf("%s: %w", side.Source.Name, err)
			}
		}
	}
	return nil
}

// mayRepeat reports whether some of a complete series could yet become due.
func (r *run) mayRepeat(series *Series) bool {
	return slices.ContainsFunc(series.Inputs, func(in pipeline.Input) bool {
		status := series.ByInput[in.Hash].Status
		return status == store.Timeout || status != store.OK && r.RetryFailed
	})
}

func check(ctx context.Context, p pipeline.Plan) error {
	runner, err := p.NewRunner(baseLimit)
	if err != nil {
		return err
	}
	defer runner.Close()
	return runner.Check(ctx)
}

// due returns what a side's i-th series lacks, big inputs first so that the
// jobs end together.
func (r *run) due(side *Side, i int) []pipeline.Input {
	series := side.Series[i]
	inputs := slices.DeleteFunc(distinct(series.Inputs), func(in pipeline.Input) bool {
		m, stored := series.ByInput[in.Hash]
		attempted := r.attempted[attempt{series.setup, in.Hash}]
		again := m.Status == store.Timeout && m.Limit < r.limit(side, i, in) || m.Status != store.OK && r.RetryFailed && !attempted
		return stored && !again
	})
	slices.SortStableFunc(inputs, func(a, b pipeline.Input) int { return cmp.Compare(b.Size, a.Size) })
	return inputs
}

func (r *run) limit(side *Side, i int, in pipeline.Input) time.Duration {
	if r.Timeout > 0 {
		return r.Timeout
	}
	limit := baseLimit
	if in.IsLink {
		limit = linkLimit
	}
	for _, other := range r.ends {
		if other != side && i < len(other.Series) {
			if wall := other.Series[i].ByInput[in.Hash].Wall; wall != nil {
				limit = max(limit, limitFactor**wall)
			}
		}
	}
	return limit
}

func (r *run) measureSide(ctx context.Context, side *Side) error {
	for i, series := range side.Series {
		if len(r.due(side, i)) == 0 {
			continue
		}
		// An equal side, or another run, may have done some of it since.
		stored, err := r.Data.Measurements(series.setup)
		if err != nil {
			return err
		}
		maps.Copy(series.ByInput, stored)
		if err := r.measureSeries(ctx, side, i); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) measureSeries(ctx context.Context, side *Side, i int) error {
	series, due := side.Series[i], r.due(side, i)
	if len(due) == 0 {
		return nil
	}
	defer r.Progress.Measuring(series.Name+" on "+side.Source.Name, len(due), totalSize(due))()

	return r.inScratch(func() error {
		// Files leave their objects for the links.
		for _, links := range []bool{false, true} {
			stage := slices.DeleteFunc(slices.Clone(due), func(in pipeline.Input) bool { return in.IsLink != links })
			if len(stage) == 0 {
				continue
			}
			if err := r.warmFor(series.setup.Toolchain, links); err != nil {
				return err
			}
			if err := r.measureAll(ctx, side, i, stage); err != nil {
				return err
			}
		}
		return nil
	}, series)
}

// warmFor has the counter drop what it keeps of one tool, which is large and of
// no use for the next.
func (r *run) warmFor(toolchain string, links bool) error {
	tool := fmt.Sprint(toolchain, links)
	if r.warm == tool {
		return nil
	}
	r.warm = tool
	return r.Counter.Close()
}

func (r *run) measureAll(ctx context.Context, side *Side, i int, inputs []pipeline.Input) error {
	series, measured := side.Series[i], make([]store.Measurement, len(inputs))
	jobs, ctx := errgroup.WithContext(ctx)
	jobs.SetLimit(r.Jobs)
	for n, in := range inputs {
		jobs.Go(func() (err error) {
			if measured[n], err = r.measure(ctx, side, series, in, r.limit(side, i, in)); err == nil {
				r.Progress.Measured(in.Size)
			}
			return err
		})
	}
	if err := jobs.Wait(); err != nil {
		return err
	}
	for _, m := range measured {
		series.ByInput[m.Input] = m
		r.attempted[attempt{series.setup, m.Input}] = true
	}
	return nil
}
