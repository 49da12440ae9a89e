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

// A Worker does the jobs of every coordinator that has its identity: up to
// Jobs tasks at once, and one build beside them.
type Worker struct {
	Dir        string // a data folder, for its caches
	CacheLimit int64
	Jobs       int
	NewCounter func() (counter.Counter, error)
	Note       func(message string)
}

// A workerSession lasts across reconnections, until the server's token or TLS settings change.
type workerSession struct {
	*Worker
	*client
	blobs *blobStore
	self  identity

	exclusive sync.RWMutex // write-locked by a job that must run alone, read-locked by the others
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
		s.batches.free = (*openBatch).Close
		s.counters.free = counter.Counter.Flush
		if err := s.join(ctx, access); err != nil {
			return err
		}
		// Joining again tells whether the new server has another token, or only other rules for TLS.
		if err := s.work(ctx); !errors.Is(err, errRejected) {
			return err
		}
	}
}

func (s *workerSession) work(ctx context.Context) error {
	defer s.conn.Close()
	defer s.counters.trim(0)
	defer s.batches.trim(0)
	if _, err := s.conn.Subscribe(discoverySubject, s.discoveryHandler()); err != nil {
		return err
	}
	s.Note(fmt.Sprintf("Worker %s takes jobs from %s, with --jobs %d", s.self.Name, s.URL, s.Jobs))
	tasks := &queueConsumer{workerSession: s, name: s.self.taskQueue(), do: s.measure}
	builds := &queueConsumer{workerSession: s, name: s.self.buildQueue(), do: s.build}
	loops, ctx := errgroup.WithContext(ctx)
	loops.Go(func() error { return tasks.serve(ctx, s.Jobs) })
	loops.Go(func() error { return builds.serve(ctx, 1) })
	loops.Go(func() error { return s.sendHeartbeats(ctx) })
	loops.Go(func() error { return s.evictPeriodically(ctx) })
	defer broadcast(s.client, heartbeatSubject, heartbeat{Identity: s.self, Slots: s.Jobs, Leaving: true})
	return loops.Wait()
}

// withData opens the data folder only during work, since nothing that an open store holds can be evicted.
func (w *Worker) withData(work func(*store.Store) error) error {
	data, err := store.Open(w.Dir)
	if err != nil {
		return err
	}
	defer data.Close()
	return work(data)
}

func (s *workerSession) join(ctx context.Context, access Access) error {
	c, err := s.NewCounter()
	if err != nil {
		return err
	}
	defer c.Flush()
	err = s.withData(func(data *store.Store) (err error) {
		s.self, err = identify(ctx, data, c)
		return err
	})
	if err != nil {
		return err
	}
	for first := true; ; first = false {
		s.client, err = dial(ctx, access)
		_, unreachable := errors.AsType[unreachableError](err)
		if !unreachable || !sleep(ctx, redialWait) {
			s.blobs = &blobStore{client: s.client}
			return err
		}
		if first {
			s.Note(fmt.Sprintf("Waiting: %v", err))
		}
	}
}

func (s *workerSession) sendHeartbeat() {
	beat := heartbeat{Identity: s.self, Slots: s.Jobs, Busy: int(s.busy.Load())}
	if b := s.building.Load(); b != nil {
		beat.Building = b.name
		beat.LogLine = toolchain.LogTail(b.log, 1)
	}
	broadcast(s.client, heartbeatSubject, beat)
}

func (s *workerSession) sendHeartbeats(ctx context.Context) error {
	wasConnected := true
	for ctx.Err() == nil {
		changed := s.nextChange()
		connected := s.conn.IsConnected()
		if connected && !wasConnected {
			s.Note("Connected again")
		} else if wasConnected && !connected {
			s.Note("Waiting: " + s.URL + " has gone")
		}
		wasConnected = connected
		s.sendHeartbeat()
		s.awaitHeartbeat(ctx, changed)
	}
	return ctx.Err()
}

// awaitHeartbeat returns early if the connection has changed, and returns false if ctx has ended.
func (s *workerSession) awaitHeartbeat(ctx, changed context.Context) bool {
	select {
	case <-ctx.Done():
	case <-changed.Done():
	case <-time.After(s.heartbeatInterval()):
	}
	return ctx.Err() == nil
}

func (s *workerSession) discoveryHandler() nats.MsgHandler {
	var said string
	return func(msg *nats.Msg) {
		var coordinator identity
		if json.Unmarshal(msg.Data, &coordinator) != nil {
			return
		}
		if reason := restriction(s.self, coordinator); reason != "" && said != coordinator.Name {
			said = coordinator.Name
			s.Warn("for the run " + coordinator.Name + ", this worker " + reason)
		}
		s.sendHeartbeat()
	}
}

const evictInterval = 10 * time.Minute

func (s *workerSession) evictPeriodically(ctx context.Context) error {
	for sleep(ctx, evictInterval) {
		err := s.withData(func(data *store.Store) error {
			_, err := data.Evict(ctx, s.CacheLimit)
			return err
		})
		if err != nil && ctx.Err() == nil {
			s.Warn(fmt.Sprintf("cannot free disk: %v", err))
		}
	}
	return ctx.Err()
}
