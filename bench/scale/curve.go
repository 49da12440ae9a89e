package scale

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"tracker/analysis/growth"
	"tracker/bench"
	"tracker/corpus"
	"tracker/measure"
)

// A curveRun measures one family on one side.
type curveRun struct {
	Family
	bench      *bench.Bench
	metric     measure.Metric
	sweep      *bench.Sweep
	progress   *curveProgress
	generating *sync.Mutex // guards the generator, which both sides use
	old        *curveRun   // on the new side, the same family on the old one, if any

	curve *measure.Curve
	times []time.Duration // of the sizes that finished
	timed chan struct{}   // is closed once times is set
}

// A trial is the measurement of one input, or why there is none.
type trial struct {
	input  *corpus.Corpus
	result measure.SizeResult
	side   *measure.Side
	err    error
}

// run measures up to width sizes at once.
func (c *curveRun) run(ctx context.Context, width int) error {
	defer c.progress.end()
	empty := c.measureStartup(ctx, c.Generator.Empty)
	if empty.err != nil {
		return empty.err
	}
	c.curve.Empty, c.curve.Side = empty.result, empty.side
	inputs, err := c.measureSizes(ctx, width)
	if err != nil {
		return err
	}
	for _, size := range c.curve.Finished() {
		c.times = append(c.times, *size.Time)
	}
	close(c.timed)
	// An input without a function is the better start-up, if the tool takes one.
	if lacksCode(c.curve) {
		if bare := c.measureStartup(ctx, c.Generator.Bare); bare.err != nil {
			return bare.err
		} else if bare.result.Status == measure.OK {
			c.curve.Empty = bare.result
		}
	}
	if !c.metric.Is(measure.Instructions) {
		return nil
	}
	return c.findCauses(ctx, inputs)
}

// measureSizes ends the curve at the first size that fails, and returns the inputs of those before it.
func (c *curveRun) measureSizes(ctx context.Context, width int) (inputs []*corpus.Corpus, err error) {
	for len(inputs) < len(c.Sizes) {
		next := c.Sizes[len(inputs):]
		for n, t := range c.trySizes(ctx, next[:min(width, len(next))]) {
			if t.timedOut() && n > 0 {
				break // it is tried again, now that the size before gives it a timeout
			}
			if t.timedOut() {
				t = c.confirmTimeout(ctx, t)
			}
			if t.err != nil {
				return nil, t.err
			}
			t.result.Size = next[n]
			c.curve.Side, c.curve.Sizes = t.side, append(c.curve.Sizes, t.result)
			if t.result.Status != measure.OK {
				return inputs, nil
			}
			inputs = append(inputs, t.input)
			c.progress.sizeFinished()
		}
	}
	return inputs, nil
}

// trySizes measures the curve's next sizes at once. None gets a longer timeout than it would in its turn.
func (c *curveRun) trySizes(ctx context.Context, sizes []int) []trial {
	trials := make([]trial, len(sizes))
	var trying sync.WaitGroup
	for n, size := range sizes {
		limit := bench.QuickTimeout
		if n == 0 {
			limit = nextTimeout(c.curve)
		}
		trying.Go(func() { trials[n] = c.try(ctx, c.Generator.At, size, limit) })
	}
	trying.Wait()
	return trials
}

// nextTimeout is short, because a hang is a likely result. It follows the size before, up to the usual timeout.
func nextTimeout(curve *measure.Curve) time.Duration {
	if len(curve.Sizes) == 0 {
		return bench.QuickTimeout
	}
	before := *curve.Sizes[len(curve.Sizes)-1].Time
	return max(bench.QuickTimeout, min(bench.DefaultTimeout, before*bench.TimeoutFactor))
}

// confirmTimeout measures the curve's next size alone, with a timeout that also follows that size on the old side.
func (c *curveRun) confirmTimeout(ctx context.Context, t trial) trial {
	timeout := nextTimeout(c.curve)
	if c.old != nil {
		select {
		case <-c.old.timed:
		case <-ctx.Done():
			return trial{err: ctx.Err()}
		}
		if i := len(c.curve.Sizes); i < len(c.old.times) {
			timeout = max(timeout, c.old.times[i]*bench.TimeoutFactor)
		}
	}
	return c.measure(ctx, t.input, timeout, true)
}

func (t trial) timedOut() bool { return t.err == nil && t.result.Status == measure.Timeout }

// An inputMaker is one of a generator's methods.
type inputMaker func(ctx context.Context, size int) (*corpus.Corpus, error)

func (c *curveRun) measureStartup(ctx context.Context, makeInput inputMaker) trial {
	t := c.try(ctx, makeInput, c.Sizes[0], bench.DefaultTimeout)
	if t.timedOut() {
		return c.measure(ctx, t.input, bench.DefaultTimeout, true)
	}
	return t
}

// try makes an input, and measures it beside other work.
func (c *curveRun) try(ctx context.Context, makeInput inputMaker, size int, timeout time.Duration) (t trial) {
	c.generating.Lock()
	t.err = c.bench.Executor.Aside(ctx, func(ctx context.Context) (err error) {
		t.input, err = makeInput(ctx, size)
		return err
	})
	c.generating.Unlock()
	if t.err != nil {
		return t
	}
	return c.measure(ctx, t.input, timeout, c.bench.Jobs == 1)
}

func (c *curveRun) measure(ctx context.Context, input *corpus.Corpus, timeout time.Duration, alone bool) trial {
	t := trial{input: input}
	t.side, t.err = c.sweep.Measure(ctx, input, timeout, alone)
	if t.err == nil {
		t.result, t.err = c.resultOf(t.side)
	}
	return t
}

func (c *curveRun) resultOf(side *measure.Side) (result measure.SizeResult, err error) {
	set := side.Sets[0]
	in := set.Inputs[0]
	result.Measurement = set.ByInput[in.Hash]
	if result.Transient {
		return result, fmt.Errorf("%s failed on %s for a reason outside the compiler; run the command again: %s",
			in.Path(), side.Name, result.Message)
	}
	if result.Status == measure.OK && c.metric.Of(result.Measurement) == nil {
		return result, fmt.Errorf("the %s counter gave no %s for %s on %s",
			set.Counter, c.metric.Name, in.Path(), side.Name)
	}
	result.Naming = set.Naming
	result.Profile, err = c.bench.Data.Profile(set.ProfileKey(), []string{in.Hash}, 0)
	return result, err
}

// findCauses traces the two largest sizes that finished, and examines the largest if its profile says too little.
func (c *curveRun) findCauses(ctx context.Context, inputs []*corpus.Corpus) error {
	sizes, last := c.curve.Sizes, len(inputs)-1
	running, ctx := errgroup.WithContext(ctx)
	if last > 0 && hasLargeUnnamed(sizes[last]) {
		running.Go(func() (err error) {
			sizes[last].Callers, err = c.sweep.UnnamedCosts(ctx, inputs[last])
			return err
		})
	}
	for i := last; i >= max(0, last-1); i-- {
		running.Go(func() (err error) {
			sizes[i].Passes, err = c.sweep.PassCosts(ctx, inputs[i])
			return err
		})
	}
	return running.Wait()
}

// hasLargeUnnamed reports whether a function without a symbol costs enough to be worth a run for its callers.
func hasLargeUnnamed(size measure.SizeResult) bool {
	const part = 5
	return slices.ContainsFunc(size.Profile, func(f measure.FunctionCost) bool {
		return f.Unnamed() && part*int64(f.Instructions) >= *size.Instructions
	})
}

// lacksCode reports whether a curve's inputs are spared what a compiler does once, for its first function.
// At -O2 that is millions of instructions, which must not be taken from an input of only declarations or data.
func lacksCode(curve *measure.Curve) bool {
	finished := curve.Finished()
	if len(finished) == 0 || curve.Empty.Status != measure.OK {
		return false
	}
	largest := finished[len(finished)-1]
	if code := cmp.Or(largest.IRBefore, largest.IRAfter); code != nil {
		return *code == 0
	}
	if largest.SizeText != nil && *largest.SizeText == 0 {
		return true
	}
	// The size of an object's text includes constants, and assembly has none, so only the cost can tell.
	return *finished[0].Instructions < *curve.Empty.Instructions-growth.MinNetCost
}
