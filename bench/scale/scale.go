// Package scale measures how cost grows with the size of an input.
package scale

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"tracker/bench"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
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
	// The old side's curves all start first, so the counter changes tools once, and none waits for one that cannot start.
	sweeps := &bench.Sweeps{Bench: b, Sources: sources}
	var runs []*curveRun
	for side, source := range sources {
		if source == nil {
			continue
		}
		for i, f := range families {
			c := &curveRun{Family: f, bench: b, metric: request.Metric, generating: new(sync.Mutex), timed: make(chan struct{})}
			if side == 1 && sources[0] != nil {
				c.old = runs[i]
				c.generating = c.old.generating
			}
			label := f.Name + " under " + f.Pipeline.Name + " on " + source.Name
			c.progress = &curveProgress{Progress: b.Progress, label: label, sizesLeft: len(f.Sizes)}
			request.Pipelines = []pipeline.Pipeline{f.Pipeline}
			c.sweep, c.curve = sweeps.New(request, side, c.progress), new(measure.Curve)
			all[i].Curves[side], runs = c.curve, append(runs, c)
		}
	}
	running, ctx := errgroup.WithContext(ctx)
	running.SetLimit(b.Jobs)
	for _, c := range runs {
		running.Go(func() error { return c.run(ctx, max(1, b.Jobs/len(runs))) })
	}
	if err := running.Wait(); err != nil {
		return nil, err
	}
	for i, c := range runs {
		all[i%len(all)].Pipeline = c.curve.Side.Sets[0].Pipeline.Name // arguments may have changed its level
	}
	return all, nil
}
