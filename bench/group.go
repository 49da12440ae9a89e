package bench

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// A group is batches that run at the same time, while the planner goes on.
//
// The planner decides everything on one goroutine, and learns what a group did only when the whole group has ended.
// So no decision depends on which task was quicker.
type group struct {
	ctx       context.Context
	running   *errgroup.Group
	last      []func() error
	followUps map[followUpKey]bool // those that it has started
}

// together calls plan, and waits for all that it starts. The first error ends the rest, and the context of plan.
func together(ctx context.Context, plan func(context.Context, *group) error) error {
	g := &group{followUps: map[followUpKey]bool{}}
	g.running, g.ctx = errgroup.WithContext(ctx)
	g.running.Go(func() error { return plan(g.ctx, g) })
	if err := g.running.Wait(); err != nil {
		return err
	}
	for _, step := range g.last {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// forAll is together for a plan that starts some work for each of some items.
func forAll[Item any](ctx context.Context, items []Item, start func(context.Context, *group, Item) error) error {
	return together(ctx, func(ctx context.Context, g *group) error {
		for _, item := range items {
			if err := start(ctx, g, item); err != nil {
				return err
			}
		}
		return nil
	})
}

// start does work in the background. It must change nothing that the planner reads.
func (g *group) start(work func(context.Context) error) {
	g.running.Go(func() error { return work(g.ctx) })
}

// atEnd has the planner take a step once all of the group has succeeded.
func (g *group) atEnd(step func() error) { g.last = append(g.last, step) }
