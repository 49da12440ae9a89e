package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// secondFactor allows for tracing, which is slower than counting.
const secondFactor = 10

// secondLimit is the time limit for more work on an input that has been counted.
func (r *run) secondLimit(in measure.Input, all ...*Series) time.Duration {
	limit := max(r.Timeout, DefaultTimeout)
	for _, series := range all {
		limit = max(limit, secondFactor**series.ByInput[in.Hash].Time)
	}
	return limit
}

// An Extra is the result of more work on an input, or the reason that there is none.
type Extra[Result any] struct {
	Result  Result `json:"Result"`
	Problem string `json:"Problem"`
}

func traceName(in measure.Input) string { return "passes " + in.Hash }

// loadTrace gives nil for an input that was not traced.
func loadTrace(data *store.Store, series *Series, in measure.Input) (*Extra[[]measure.PassCost], error) {
	return store.Detail[Extra[[]measure.PassCost]](data, series.Key, traceName(in))
}

func (p pair) reviewName(in measure.Input) string {
	return fmt.Sprint("review ", in.Hash, " against ", p[0].Key.Hash())
}

// FindCauses looks for those of what changed between two toolchains that Measure has measured.
func (b *Bench) FindCauses(ctx context.Context, request Request, old, next toolchain.Source) error {
	from, to := &Side{Source: old, Args: request.Args}, &Side{Source: next, Args: request.Args}
	for _, side := range []*Side{from, to} {
		err := b.loadComplete(ctx, request, side, b.Toolchains.Recorded)
		// The history may have it from another environment, which leaves nothing here to look into.
		if _, missing := errors.AsType[*unmeasured](err); missing {
			return nil
		} else if err != nil {
			return err
		}
	}
	return b.newRun(request, from, to).explain(ctx, from, to)
}

// explain finds the causes of what changed between two sides.
func (r *run) explain(ctx context.Context, from, to *Side) error {
	for i := range from.Series {
		p := pair{from.Series[i], to.Series[i]}
		if p[0].Key == p[1].Key && r.request.Explain != ExplainAll {
			continue
		}
		traced := p.toTrace(r.request.Explain)
		// The new side comes first, while the counter is warm for it.
		for _, end := range []int{1, 0} {
			side := []*Side{from, to}[end]
			if err := r.restoreProfiles(ctx, side, p[end], p); err != nil {
				return err
			}
			if err := r.trace(ctx, side, p[end], traced); err != nil {
				return err
			}
		}
		if err := r.review(ctx, from, to, p); err != nil {
			return err
		}
		if err := r.findEdits(ctx, from, to, p); err != nil {
			return err
		}
	}
	return errors.Join(r.recordPasses(ctx, from), r.recordPasses(ctx, to))
}

// restoreProfiles counts again the files whose profiles a pair needs, and gc has taken.
func (r *run) restoreProfiles(ctx context.Context, side *Side, series *Series, p pair) error {
	if !r.Counter.Profiles() || r.request.Explain == ExplainNone {
		return nil
	}
	lacking := map[string]bool{}
	for _, inputs := range byBenchmark(p[:]...) {
		hashes, err := r.Data.MissingProfiles(series.Key, inputs)
		if err != nil {
			return err
		}
		for _, hash := range hashes {
			lacking[hash] = true
		}
	}
	batch := Batch{Kind: Recounting}
	for _, in := range largestFirst(series.succeeded()) {
		if lacking[in.Hash] {
			batch.Tasks = append(batch.Tasks, Task{Input: in, Timeout: r.secondLimit(in, series)})
		}
	}
	return r.executeExtra(ctx, "the profiles of ", side, series, batch, func(task Task, outcome Outcome) error {
		return r.Data.SaveProfile(series.Key, task.Input.Hash, 0, outcome.Functions)
	})
}

func (r *run) trace(ctx context.Context, side *Side, series *Series, inputs []measure.Input) error {
	if !r.Counter.Profiles() {
		return nil
	}
	tasks, err := missing(r, inputs, traceName, silentlyAbsent, series)
	if err != nil {
		return err
	}
	return r.executeExtra(ctx, "the passes of ", side, series, Batch{Kind: Tracing, Tasks: tasks}, func(task Task, outcome Outcome) error {
		return store.SaveDetail(r.Data, series.Key, traceName(task.Input), Extra[[]measure.PassCost]{outcome.Passes, outcome.Measurement.Message})
	})
}

func (r *run) review(ctx context.Context, from, to *Side, p pair) error {
	tasks, err := missing(r, p.toReview(r.request.Explain), p.reviewName, p.outdated, p[1], p[0])
	if err != nil || len(tasks) == 0 {
		return err
	}
	if ready, err := r.ready(ctx, from); !ready {
		return err
	}
	return r.executeExtra(ctx, "the outputs of ", to, p[1], Batch{Kind: CheckingOutput, Old: &p[0].Plan, Tasks: tasks}, func(task Task, outcome Outcome) error {
		return store.SaveDetail(r.Data, p[1].Key, p.reviewName(task.Input), Extra[*measure.OutputCheck]{outcome.OutputCheck, outcome.Measurement.Message})
	})
}

// silentlyAbsent reports a stored trace that has neither passes nor a reason for that.
func silentlyAbsent(_ measure.Input, trace Extra[[]measure.PassCost]) bool {
	return trace.Result == nil && trace.Problem == ""
}

// outdated reports a review whose hashes differ from the measured ones, and were not made as
// they are today: by another normalizer, or from a run that asked for remarks.
func (p pair) outdated(in measure.Input, stored Extra[*measure.OutputCheck]) bool {
	review := stored.Result
	measured := [2]string{*p[0].ByInput[in.Hash].OutputHash, *p[1].ByInput[in.Hash].OutputHash}
	return review != nil && review.OutputHashes != measured && review.Normalizer != pipeline.NormalizerVersion
}

// missing returns tasks for the inputs whose detail of the first series is absent or outdated.
func missing[Result any](r *run, inputs []measure.Input, name func(measure.Input) string,
	outdated func(measure.Input, Extra[Result]) bool, series ...*Series) (tasks []Task, err error) {
	for _, in := range largestFirst(inputs) {
		stored, err := store.Detail[Extra[Result]](r.Data, series[0].Key, name(in))
		if err != nil {
			return nil, err
		}
		if stored == nil || stored.Problem != "" && r.RetryFailed || outdated(in, *stored) {
			tasks = append(tasks, Task{Input: in, Timeout: r.secondLimit(in, series...)})
		}
	}
	return tasks, nil
}

// executeExtra does work that a comparison can go without, unless that needs a
// build that no one asked for. It saves only what would happen again.
func (r *run) executeExtra(ctx context.Context, what string, side *Side, series *Series, batch Batch, save func(Task, Outcome) error) error {
	if len(batch.Tasks) == 0 {
		return nil
	}
	if ready, err := r.ready(ctx, side); !ready {
		return err
	}
	return r.execute(ctx, what, side, series, batch, func(task Task, outcome Outcome) error {
		r.noting.Lock()
		err := r.checkExternal(series, outcome.External)
		r.noting.Unlock()
		if err != nil || outcome.Measurement.Transient {
			return err
		}
		return save(task, outcome)
	})
}

// ready makes a side that was only looked up fit to run, if it can.
func (r *run) ready(ctx context.Context, side *Side) (bool, error) {
	if side.runnable {
		return true, nil
	}
	tools, err := r.Toolchains.AtHand(ctx, side.Source, r.request.Needs())
	if tools == nil && err == nil && (r.request.Explain == ExplainAll || r.request.Calibrate > 0) {
		tools, err = r.executor().Build(ctx, side.Source, r.request.Needs())
	}
	if tools == nil || tools.Fingerprint != side.Toolchain.Fingerprint {
		return false, err
	}
	side.Toolchain, side.runnable = tools, true
	for _, series := range side.Series {
		series.Tools = tools
	}
	return true, nil
}
