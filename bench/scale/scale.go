// Package scale measures how cost grows with the size of an input.
package scale

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"tracker/analysis/growth"
	"tracker/bench"
	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// Run measures what is missing of some families. It takes the sides, their
// arguments, the metric and the depth from the request, in which one side may be empty.
func Run(ctx context.Context, b *bench.Bench, request bench.Request, families []Family) ([]measure.Growth, error) {
	var sources [2]*toolchain.Source
	for i, name := range []string{request.From, request.To} {
		if name == "" {
			continue
		}
		source, err := b.Toolchains.Resolve(ctx, name)
		if err != nil {
			return nil, err
		}
		sources[i] = &source
	}
	var all []measure.Growth
	for _, f := range families {
		all = append(all, measure.Growth{
			Name: f.Name, Shape: f.Shape, ControlOf: f.ControlOf, Pipeline: f.Pipeline.Name, OnlyOpt: f.OnlyOpt,
		})
	}
	// A side does all its work at once, while the counter has its code translated.
	for side, source := range sources {
		if source == nil {
			continue
		}
		for i, f := range families {
			label := f.Name + " under " + f.Pipeline.Name + " on " + source.Name
			progress := &curveProgress{Progress: b.Progress, label: label, sizesLeft: len(f.Sizes)}
			quiet := *b
			quiet.Progress = progress
			request.Pipelines = []pipeline.Pipeline{f.Pipeline}
			c := curveRun{f, request.Metric, b.Data, quiet.NewSweep(request, sources, side), progress}
			curve, err := c.measureCurve(ctx, all[i].Curves[0])
			progress.end()
			if err != nil {
				return nil, err
			}
			all[i].Curves[side] = curve
			all[i].Pipeline = curve.Side.Sets[0].Pipeline.Name // arguments may have changed its level
		}
	}
	return all, nil
}

// A curveRun measures one family on one side.
type curveRun struct {
	Family
	metric   measure.Metric
	data     *store.Store
	sweep    *bench.Sweep
	progress *curveProgress
}

// measureCurve takes its timeouts from the old side's curve, if there is one.
func (c curveRun) measureCurve(ctx context.Context, old *measure.Curve) (*measure.Curve, error) {
	empty, err := c.Generator.Empty(ctx, c.Sizes[0])
	if err != nil {
		return nil, err
	}
	curve := new(measure.Curve)
	if curve.Empty, curve.Side, err = c.measure(ctx, empty, bench.DefaultTimeout); err != nil {
		return nil, err
	}
	var inputs []*corpus.Corpus
	for i, size := range c.Sizes {
		input, err := c.Generator.At(ctx, size)
		if err != nil {
			return nil, err
		}
		result, side, err := c.measure(ctx, input, timeout(curve, old, i))
		if err != nil {
			return nil, err
		}
		result.Size = size
		curve.Side = side
		curve.Sizes = append(curve.Sizes, result)
		if result.Status != measure.OK {
			break
		}
		inputs = append(inputs, input)
		c.progress.sizeFinished()
	}
	if lacksCode(curve) {
		if err := c.measureBareStartup(ctx, curve); err != nil {
			return nil, err
		}
	}
	if !c.metric.Is(measure.Instructions) {
		return curve, nil
	}
	for i := max(0, len(inputs)-2); i < len(inputs); i++ {
		if curve.Sizes[i].Passes, err = c.sweep.PassCosts(ctx, inputs[i]); err != nil {
			return nil, err
		}
	}
	if last := len(inputs) - 1; last > 0 && hasLargeUnnamed(curve.Sizes[last]) {
		if curve.Sizes[last].Callers, err = c.sweep.UnnamedCosts(ctx, inputs[last]); err != nil {
			return nil, err
		}
	}
	return curve, nil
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

// measureBareStartup replaces a curve's start-up with that of an input without a function, if the tool takes one.
func (c curveRun) measureBareStartup(ctx context.Context, curve *measure.Curve) error {
	bare, err := c.Generator.Bare(ctx, c.Sizes[0])
	if err != nil {
		return err
	}
	result, _, err := c.measure(ctx, bare, bench.DefaultTimeout)
	if err == nil && result.Status == measure.OK {
		curve.Empty = result
	}
	return err
}

// timeout is short, because a hang is a likely result. It follows the size
// before, up to the usual timeout, and the same size on the old side.
func timeout(curve, old *measure.Curve, i int) time.Duration {
	timeout := bench.QuickTimeout
	if i > 0 {
		timeout = max(timeout, min(bench.DefaultTimeout, *curve.Sizes[i-1].Time*bench.TimeoutFactor))
	}
	if old != nil && i < len(old.Finished()) {
		timeout = max(timeout, *old.Sizes[i].Time*bench.TimeoutFactor)
	}
	return timeout
}

func (c curveRun) measure(ctx context.Context, input *corpus.Corpus,
	timeout time.Duration) (result measure.SizeResult, side *measure.Side, err error) {
	if side, err = c.sweep.Measure(ctx, input, timeout); err != nil {
		return result, nil, err
	}
	set := side.Sets[0]
	in := set.Inputs[0]
	result.Measurement = set.ByInput[in.Hash]
	if result.Transient {
		return result, nil, fmt.Errorf("%s failed on %s for a reason outside the compiler; run the command again: %s",
			in.Path(), side.Name, result.Message)
	}
	if result.Status == measure.OK && c.metric.Of(result.Measurement) == nil {
		return result, nil, fmt.Errorf("the %s counter gave no %s for %s on %s",
			set.Counter, c.metric.Name, in.Path(), side.Name)
	}
	result.Naming = set.Naming
	result.Profile, err = c.data.Profile(set.ProfileKey(), []string{in.Hash}, 0)
	return result, side, err
}

// curveProgress shows a whole curve as one batch, from its first size that is not stored.
type curveProgress struct {
	bench.Progress
	label     string
	sizesLeft int
	stop      func()
}

func (p *curveProgress) Measuring(string, int, int64) (done func()) {
	if p.stop == nil {
		p.stop = p.Progress.Measuring(p.label, p.sizesLeft, 0)
	}
	return func() {}
}

func (p *curveProgress) Measured(int64) {}

func (p *curveProgress) sizeFinished() {
	p.sizesLeft--
	if p.stop != nil {
		p.Progress.Measured(0)
	}
}

func (p *curveProgress) end() {
	if p.stop != nil {
		p.stop()
	}
}
