package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"tracker/counter"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// A Worker does the jobs of every coordinator that has its identity: so many
// tasks at once, and one build beside them.
type Worker struct {
	Dir        string // a data folder, for its caches
	CacheLimit int64
	Jobs       int
	NewCounter func() (counter.Counter, error)
	Note       func(message string)
}

// A workerSession is a worker's time with servers that all accept it in the same way.
type workerSession struct {
	*Worker
	*client
	blobs *blobStore
	self  identity

	exclusive sync.RWMutex // a job that must run alone has it to itself
	busy      atomic.Int64
	building  atomic.Pointer[buildInProgress]

	batches  refCache[*openBatch]
	counters refCache[counter.Counter]
}

type buildInProgress struct{ name, log string }

// Serve works until ctx ends. It waits for a server that is not there yet, or is restarting.
func (w *Worker) Serve(ctx context.Context, access Access) error {
	for {
		s := &workerSession{Worker: w}
		s.batches.free, s.counters.free = (*openBatch).Close, counter.Counter.Flush
		if err := s.join(ctx, access); err != nil {
			return err
		}
		// Joining again tells whether the new server has another token, or only other rules for TLS.
		if err := s.work(ctx); !errors.Is(err, errRejected) {
			return err
		}
	}
}

func (w *workerSession) work(ctx context.Context) error {
	defer w.conn.Close()
	defer w.counters.trim(0)
	defer w.batches.trim(0)
	if _, err := w.conn.Subscribe(discoverySubject, w.discoveryHandler()); err != nil {
		return err
	}
	w.Note(fmt.Sprintf("Worker %s takes jobs from %s, with --jobs %d", w.self.Name, w.URL, w.Jobs))
	loops, ctx := errgroup.WithContext(ctx)
	loops.Go(func() error {
		return (&queueConsumer{workerSession: w, name: w.self.taskQueue(), do: w.measure}).serve(ctx, w.Jobs)
	})
	loops.Go(func() error {
		return (&queueConsumer{workerSession: w, name: w.self.buildQueue(), do: w.build}).serve(ctx, 1)
	})
	loops.Go(func() error { return w.sendHeartbeats(ctx) })
	loops.Go(func() error { return w.evictPeriodically(ctx) })
	defer broadcast(w.client, heartbeatSubject, heartbeat{Identity: w.self, Slots: w.Jobs, Leaving: true})
	return loops.Wait()
}

// withData opens the data folder just for some work, since all that it holds stays until it is closed.
func (w *Worker) withData(work func(*store.Store) error) error {
	data, err := store.Open(w.Dir)
	if err != nil {
		return err
	}
	defer data.Close()
	return work(data)
}

func (w *workerSession) join(ctx context.Context, access Access) error {
	c, err := w.NewCounter()
	if err != nil {
		return err
	}
	defer c.Flush()
	err = w.withData(func(data *store.Store) (err error) {
		w.self, err = identify(ctx, data, c)
		return err
	})
	if err != nil {
		return err
	}
	for first := true; ; first = false {
		w.client, err = dial(ctx, access)
		if _, mayCome := errors.AsType[unreachableError](err); !mayCome || !sleep(ctx, redialWait) {
			w.blobs = &blobStore{client: w.client}
			return err
		}
		if first {
			w.Note(fmt.Sprintf("Waiting: %v", err))
		}
	}
}

func (w *workerSession) sendHeartbeat() {
	s := heartbeat{Identity: w.self, Slots: w.Jobs, Busy: int(w.busy.Load())}
	if b := w.building.Load(); b != nil {
		s.Building, s.LogLine = b.name, toolchain.LogTail(b.log, 1)
	}
	broadcast(w.client, heartbeatSubject, s)
}

func (w *workerSession) sendHeartbeats(ctx context.Context) error {
	for connected := true; ctx.Err() == nil; {
		changed := w.nextChange()
		if was := connected; was != w.conn.IsConnected() {
			if connected = !was; connected {
				w.Note("Connected again")
			} else {
				w.Note("Waiting: " + w.URL + " has gone")
			}
		}
		w.sendHeartbeat()
		w.awaitHeartbeat(ctx, changed)
	}
	return ctx.Err()
}

// awaitHeartbeat comes early if the connection has changed. It reports whether ctx has lasted.
func (w *workerSession) awaitHeartbeat(ctx, changed context.Context) bool {
	select {
	case <-ctx.Done():
	case <-changed.Done():
	case <-time.After(w.heartbeatInterval()):
	}
	return ctx.Err() == nil
}

func (w *workerSession) discoveryHandler() nats.MsgHandler {
	var said string
	return func(msg *nats.Msg) {
		var coordinator identity
		if json.Unmarshal(msg.Data, &coordinator) != nil {
			return
		}
		if reason := restriction(w.self, coordinator); reason != "" && said != coordinator.Name {
			said = coordinator.Name
			w.Warn("for the run " + coordinator.Name + ", this worker " + reason)
		}
		w.sendHeartbeat()
	}
}

const evictInterval = 10 * time.Minute

func (w *workerSession) evictPeriodically(ctx context.Context) error {
	for sleep(ctx, evictInterval) {
		err := w.withData(func(data *store.Store) error {
			_, err := data.Evict(ctx, w.CacheLimit)
			return err
		})
		if err != nil && ctx.Err() == nil {
			w.Warn(fmt.Sprintf("cannot free disk: %v", err))
		}
	}
	return ctx.Err()
}
