package bench

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"tracker/corpus"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// Without --timeout, a file gets the larger of a base and a multiple of the
// time that it took on the other side.
const (
	baseLimit   = 60 * time.Second
	limitFactor = 20
)

// A run is the work on one request.
type run struct {
	*Bench
	request Request
	ends    []*Side

	attempted map[attempt]bool // what this run has measured itself
	warm      string           // the toolchain that the counter ran last
}

type attempt struct {
	setup store.Setup
	input string
}

// prepare gets a side's toolchain and stored measurements, and checks the
// pipelines that still have to run.
func (r *run) prepare(ctx context.Context, side *Side) (err error) {
	if side.Toolchain, err = r.Toolchains.Get(ctx, side.Source); err != nil {
		return err
	}
	if err := r.loadSeries(r.request, side); err != nil {
		return err
	}
	for i, series := range side.Series {
		if len(r.due(side, i)) > 0 {
			if err := check(ctx, side, series.Pipeline); err != nil {
				return fmt.Errorf("%s: %w", side.Source.Name, err)
			}
		}
	}
	return nil
}

func check(ctx context.Context, side *Side, p pipeline.Pipeline) error {
	runner, err := pipeline.NewRunner(side.Toolchain, p, baseLimit)
	if err != nil {
		return err
	}
	defer runner.Close()
	return runner.Check(ctx, side.Toolchain.HasStatistics(toolchain.Opt))
}

// A task is one file to measure.
type task struct {
	file  corpus.File
	limit time.Duration
}

// due returns what a side's i-th series lacks, big files first so that the
// jobs end together.
func (r *run) due(side *Side, i int) []task {
	series := side.Series[i]
	var tasks []task
	planned := map[string]bool{}
	for _, file := range r.request.Corpus.Files {
		limit := r.limit(side, i, file)
		m, stored := series.ByInput[file.Hash]
		attempted := r.attempted[attempt{series.setup, file.Hash}]
		again := m.Status == store.Timeout && m.Limit < limit || m.Status != store.OK && r.RetryFailed && !attempted
		if (!stored || again) && !planned[file.Hash] {
			planned[file.Hash] = true
			tasks = append(tasks, task{file, limit})
		}
	}
	slices.SortStableFunc(tasks, func(a, b task) int { return cmp.Compare(b.file.Size, a.file.Size) })
	return tasks
}

func (r *run) limit(side *Side, i int, file corpus.File) time.Duration {
	if r.Timeout > 0 {
		return r.Timeout
	}
	limit := baseLimit
	for _, other := range r.ends {
		if other != side && i < len(other.Series) {
			if wall := other.Series[i].ByInput[file.Hash].Wall; wall != nil {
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
		if err := r.measureSeries(ctx, side, series, r.due(side, i)); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) measureSeries(ctx context.Context, side *Side, series *Series, tasks []task) error {
	if len(tasks) == 0 {
		return nil
	}
	// What the counter keeps of one toolchain is large, and of no use for the next.
	if r.warm != series.setup.Toolchain {
		r.warm = series.setup.Toolchain
		if err := r.Counter.Close(); err != nil {
			return err
		}
	}
	var bytes int64
	for _, t := range tasks {
		bytes += t.file.Size
	}
	defer r.Progress.Measuring(series.Pipeline.Name+" on "+side.Source.Name, len(tasks), bytes)()

	measured := make([]store.Measurement, len(tasks))
	jobs, ctx := errgroup.WithContext(ctx)
	jobs.SetLimit(r.Jobs)
	for i, t := range tasks {
		jobs.Go(func() (err error) {
			if measured[i], err = r.measure(ctx, side, series, t); err == nil {
				r.Progress.Measured(t.file.Size)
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
