package cluster

import (
	"context"
	"iter"
	"reflect"
	"slices"

	"tracker/bench/cluster/transfer"
	"tracker/pipeline/toolchain"
)

// A build is a future for one revision's toolchain. It may start before anyone waits for it.
type build struct {
	source   toolchain.Source
	needs    toolchain.Needs
	provider toolchain.Provider // a copy, with a display of its own

	log  chan string // gets the log's path if there is something to build
	done chan struct{}
	// These are set once done is closed.
	tools *toolchain.Toolchain
	err   error
}

func (c *Coordinator) newBuild(source toolchain.Source, needs toolchain.Needs) *build {
	b := &build{source: source, needs: needs, provider: *c.Toolchains,
		log: make(chan string, 1), done: make(chan struct{})}
	b.provider.BuildRemotely = c.orderBuild
	b.provider.Building = func(_, log string) func() {
		select {
		case b.log <- log:
		default:
		}
		return func() {}
	}
	return b
}

func (b *build) is(other *build) bool {
	return b.source == other.source && reflect.DeepEqual(b.needs, other.needs)
}

func (b *build) hasEnded() bool {
	select {
	case <-b.done:
		return true
	default:
		return false
	}
}

// Expect starts building these sources ahead, in order.
func (c *Coordinator) Expect(needs toolchain.Needs, sources iter.Seq[toolchain.Source]) {
	var expected []*build
	for source := range sources {
		if source.Commit != "" {
			expected = append(expected, c.newBuild(source, needs))
		}
	}
	c.lock.Lock()
	c.upcoming = expected
	c.started = slices.DeleteFunc(c.started, func(b *build) bool {
		return b.hasEnded() && !slices.ContainsFunc(expected, b.is)
	})
	c.lock.Unlock()
	c.buildAhead()
}

// buildAhead keeps one build going for each worker. More would only
// fill the queue, ahead of a build that may be needed sooner.
func (c *Coordinator) buildAhead() {
	builders := c.workers.serving(c.workers.self.buildQueue())
	c.lock.Lock()
	defer c.lock.Unlock()
	for len(c.upcoming) > 0 && len(slices.DeleteFunc(slices.Clone(c.started), (*build).hasEnded)) < builders {
		c.start(c.upcoming[0])
	}
}

// start starts and returns b, or returns an equal build that has started. The caller holds the lock.
func (c *Coordinator) start(b *build) *build {
	c.upcoming = slices.DeleteFunc(c.upcoming, b.is)
	if i := slices.IndexFunc(c.started, b.is); i >= 0 {
		return c.started[i]
	}
	c.started = append(c.started, b)
	if err := c.ctx.Err(); err != nil {
		b.err = err
		close(b.done)
		return b
	}
	c.background.Go(func() {
		b.tools, b.err = b.provider.Get(c.ctx, b.source, b.needs)
		close(b.done)
		c.buildAhead()
	})
	return b
}

// Build has a worker build a revision. Any other toolchain comes from this machine.
func (c *Coordinator) Build(ctx context.Context, source toolchain.Source,
	needs toolchain.Needs) (*toolchain.Toolchain, error) {
	if source.Commit == "" {
		return c.Toolchains.Get(ctx, source, needs)
	}
	c.lock.Lock()
	// What was built ahead is looked up again, since --watch may have evicted its files.
	c.started = slices.DeleteFunc(c.started, func(b *build) bool {
		return b.source == source && b.hasEnded() && b.err == nil
	})
	b := c.start(c.newBuild(source, needs))
	c.lock.Unlock()
	log := b.log
	for {
		select {
		case path := <-log:
			log = nil
			defer c.Toolchains.Building(source.Name, path)()
		case <-b.done:
			c.lock.Lock()
			defer c.lock.Unlock()
			c.started = slices.DeleteFunc(c.started, b.is)
			return b.tools, b.err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *Coordinator) orderBuild(ctx context.Context, b *toolchain.RemoteBuild) error {
	return c.dispatch(ctx, order{
		queue: c.workers.self.buildQueue(),
		jobs:  []*sentJob{{items: []int{0}}},
		pack: func(ctx context.Context) (string, error) {
			packed, err := c.endpoint.PutBuild(ctx, b)
			if err != nil {
				return "", err
			}
			return putMessage(ctx, c.blobs, packed)
		},
		accept: func(ctx context.Context, _ int, worker string, body []byte) error {
			built, err := decode[transfer.BuildResult](body)
			if err != nil {
				return err
			}
			c.workers.countDone(worker, 0, 1)
			return c.endpoint.AcceptBuild(ctx, b, built)
		},
		giveUp: func(_ int, reason string) error { return c.endpoint.AbandonBuild(ctx, b, reason) },
	})
}
