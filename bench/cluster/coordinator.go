package cluster

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"tracker/bench/cluster/transfer"
	"tracker/bench/queue"
	"tracker/corpus"
	"tracker/counter"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// A Display shows a coordinator's workers, from any goroutine.
type Display interface {
	// Note reports an event, such as a worker joining.
	Note(message string)
	// Workers is called periodically while there is work.
	Workers([]WorkerState)
}

// A Coordinator is the bench.Executor that has workers do the work. Set its
// exported fields, call Start, and at the end Close.
type Coordinator struct {
	Data       *store.Store
	Toolchains *toolchain.Provider
	Counter    counter.Counter // only for its identity
	Display    Display
	// WaitLimit is how long jobs may go with no worker to take them, or 0 for ever.
	WaitLimit time.Duration

	*client
	blobs    *blobStore
	endpoint transfer.Endpoint
	workers  *workerRegistry
	pending  queue.Queue // the jobs of all batches
	scratch  string

	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup

	lock     sync.Mutex
	waiters  []*waiter
	upcoming []*build // those that Expect has named, and that have not started
	started  []*build

	packing sync.Mutex
	corpora map[*corpus.Corpus]packedCorpus
}

// Start connects to the cluster.
func (c *Coordinator) Start(ctx context.Context, access Access) error {
	self, err := identify(ctx, c.Data, c.Counter)
	if err != nil {
		return err
	}
	if c.scratch, err = c.Data.TempDir(); err != nil {
		return err
	}
	if c.client, err = dial(ctx, access); err != nil {
		return err
	}
	c.ctx, c.cancel = context.WithCancel(ctx)
	c.blobs = &blobStore{client: c.client}
	c.endpoint = transfer.Endpoint{Data: c.Data, Blobs: c.blobs}
	c.corpora = map[*corpus.Corpus]packedCorpus{}
	c.workers = &workerRegistry{client: c.client, self: self, note: c.Display.Note, arrived: func() {
		c.resizeQueue()
		c.buildAhead()
	}}
	if err := c.workers.listen(); err != nil {
		c.Close()
		return err
	}
	c.background.Go(c.monitor)
	return nil
}

// Close withdraws the builds that nobody has waited for, and returns what each worker did.
func (c *Coordinator) Close() []WorkerState {
	c.lock.Lock()
	c.cancel()
	c.lock.Unlock()
	c.background.Wait()
	c.conn.Close()
	os.RemoveAll(c.scratch)
	return c.workers.states()
}

// A waiter is an order that needs a worker.
type waiter struct {
	queue   string
	since   time.Time
	abandon context.CancelCauseFunc
}

func (c *Coordinator) addWaiter(w *waiter) (done func()) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.waiters = append(c.waiters, w)
	return func() {
		c.lock.Lock()
		defer c.lock.Unlock()
		c.waiters = slices.DeleteFunc(c.waiters, func(other *waiter) bool { return other == w })
	}
}

// In heartbeats, how often the workers are shown, and how often a lack of workers is reported again.
const (
	showEvery   = 3
	remindEvery = 12
)

func (c *Coordinator) monitor() {
	said := map[string]bool{}
	for beat := 1; sleep(c.ctx, c.heartbeatInterval()); beat++ {
		c.workers.dropSilent()
		c.resizeQueue()
		if beat%remindEvery == 0 {
			clear(said)
		}
		c.lock.Lock()
		waiters := slices.Clone(c.waiters)
		c.lock.Unlock()
		for _, w := range waiters {
			waited := c.workers.unservedFor(w.queue, w.since)
			if waited < c.heartbeatInterval()/2 {
				continue
			}
			absence := c.workers.whyUnserved(w.queue)
			if c.WaitLimit > 0 && waited >= c.WaitLimit {
				w.abandon(fmt.Errorf("gave up after %v: %s; "+
					"start workers or raise --worker-wait, and the same command resumes", c.WaitLimit, absence))
			} else if !said[absence] {
				said[absence] = true
				c.Display.Note("Waiting: " + absence)
			}
		}
		if len(waiters) > 0 && beat%showEvery == 0 {
			c.Display.Workers(c.workers.states())
		}
	}
}
