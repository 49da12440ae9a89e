package reduce

import (
	"context"
	"errors"
	"slices"

	"tracker/measure"
)

// A pace says when a pass has stalled: once some effort has not removed a part of the input.
type pace struct {
	effort int // in candidates that were screened out
	gain   float64
}

// countEffort is about how many native runs cost as much as counting a candidate.
const countEffort = 8

var (
	hasty  = pace{4 * countEffort, 0.15}
	steady = pace{40 * countEffort, 0.02}
)

func (p pace) gained(before, after int64) bool { return float64(after) < (1-p.gain)*float64(before) }

var errStalled = errors.New("the pass has stalled")

// cutCoarsely takes the large gains first: it leaves each pass when that stalls, and repeats them all while they gain.
func (r *reduction) cutCoarsely(ctx context.Context, pace pace, passes ...reducer) error {
	for before := int64(-1); before < 0 || pace.gained(before, r.result.After.size); {
		before = r.result.After.size
		for _, pass := range passes {
			err := pass.run(ctx, r.data, r.result.After.Text, r.judgeUntilStalled(pace))
			// Ignore a failure, since this release may only lack the pass. The full run reports any other.
			if err != nil && !errors.As(err, new(*reducerFailure)) && !errors.Is(err, errStalled) {
				return err
			}
		}
	}
	return nil
}

// cutFinely runs all of a reducer's passes. It returns a *reducerFailure if the reducer does not take the input.
func (r *reduction) cutFinely(ctx context.Context, all reducer, gaveUp Stop) error {
	for {
		before := r.result.After.size
		err := all.run(ctx, r.data, r.result.After.Text, r.judge)
		if failure, failed := errors.AsType[*reducerFailure](err); !failed || !failure.started {
			return err
		}
		// A reducer crashes on some inputs, but seldom on the next smaller one.
		if r.result.After.size == before {
			r.result.Stopped = gaveUp
			r.result.Warnings = append(r.result.Warnings, err.Error())
			return nil
		}
	}
}

func (r *reduction) judgeUntilStalled(pace pace) judge {
	size, effort := r.result.After.size, r.effort
	stalled := func() bool {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if pace.gained(size, r.result.After.size) {
			size, effort = r.result.After.size, r.effort
		}
		return r.effort-effort >= pace.effort
	}
	return func(ctx context.Context, text string) (bool, error) {
		if stalled() {
			return false, errStalled
		}
		return r.judge(ctx, text)
	}
}

// judge says whether a text keeps the regression, and saves it if it is the best so far.
func (r *reduction) judge(ctx context.Context, text string) (bool, error) {
	key := measure.Hash(text)
	r.mutex.Lock()
	verdict, known := r.verdicts[key]
	test, best := *r.test, r.result.After
	r.mutex.Unlock()
	if known {
		return verdict, nil
	}
	valid, err := r.screen(ctx, text, test)
	if err != nil {
		return false, err
	}
	// C-Vise lays the source out anew for each pass. That is never saved, so it need not be counted.
	if valid && r.form.language == Source && best.isLayoutOf(text) {
		return true, nil
	}
	var candidate Candidate
	if valid {
		// Each side has one counter. Holding it until the verdict also keeps the bar in step with the best candidate.
		r.counting.Lock()
		defer r.counting.Unlock()
		if candidate, err = r.sides.measure(ctx, r.form, text, test.timeout); err != nil {
			return false, err
		}
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.result.Tries++
	if valid {
		r.effort += countEffort
	} else {
		r.effort++
	}
	holds := valid && r.test.holds(candidate)
	// A parallel test may have had the same text kept, and the bar may have risen since.
	r.verdicts[key] = r.verdicts[key] || holds
	if !holds || !r.improves(candidate) {
		return r.verdicts[key], nil
	}
	return true, r.keep(candidate)
}

func (c Candidate) isLayoutOf(text string) bool {
	bare := withoutSpaces(text)
	return int64(len(bare)) == c.size && bare == withoutSpaces(c.Text)
}

// improves takes a module with as many instructions, which has lost something else.
// A source of the same size is only laid out differently.
func (r *reduction) improves(c Candidate) bool {
	return c.size < r.result.After.size || c.size == r.result.After.size && r.form.language == IR
}

// screen rejects, by native runs, a candidate that is invalid or draws a new warning. Most of C-Vise's are.
func (r *reduction) screen(ctx context.Context, text string, test test) (bool, error) {
	if r.form.language == IR {
		return true, nil
	}
	warnings, valid, err := r.sides.runNatively(ctx, r.form, text, test)
	isNew := func(kind string) bool { return !slices.Contains(r.form.warnings, kind) }
	return valid && !slices.ContainsFunc(warnings, isNew), err
}
