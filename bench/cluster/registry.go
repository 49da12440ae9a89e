package cluster

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// A heartbeat is a worker's periodic status. It is JSON with a stable form, so that
// a worker of another version can be told why it is refused.
type heartbeat struct {
	Identity          identity
	Slots, Busy       int
	Building, LogLine string
	Leaving           bool
}

// A WorkerState is what a coordinator knows of a worker.
type WorkerState struct {
	Name              string
	Slots, Busy       int
	Building, LogLine string // empty unless it is building
	Files, Builds     int    // done for this coordinator
	Gone              bool
}

// A workerRegistry tracks heartbeats, for display and to size the queue and the build-ahead.
// JetStream alone assigns jobs.
type workerRegistry struct {
	*client
	self    identity
	note    func(string)
	arrived func()

	lock    sync.Mutex
	entries map[string]*workerEntry
	// lastServed is when a worker was last heard from, for each queue.
	lastServed map[string]time.Time
}

type workerEntry struct {
	WorkerState
	identity      identity
	lastHeartbeat time.Time
}

func (r *workerRegistry) listen() error {
	r.entries, r.lastServed = map[string]*workerEntry{}, map[string]time.Time{}
	_, err := r.conn.Subscribe(heartbeatSubject, func(msg *nats.Msg) {
		var beat heartbeat
		if json.Unmarshal(msg.Data, &beat) == nil && r.update(beat) {
			r.arrived()
		}
	})
	r.discover()
	return err
}

// discover asks each worker for a heartbeat now, and tells it the coordinator's identity.
func (r *workerRegistry) discover() { broadcast(r.client, discoverySubject, r.self) }

// broadcast ignores errors, because the next heartbeat makes up for a lost message.
func broadcast[Message heartbeat | identity](l *client, subject string, message Message) {
	encoded, _ := json.Marshal(message)
	_ = l.conn.Publish(subject, encoded)
}

func (r *workerRegistry) update(beat heartbeat) (isNew bool) {
	r.lock.Lock()
	defer r.lock.Unlock()
	w := r.entry(beat.Identity.Name)
	isNew = w.Gone && !beat.Leaving
	w.identity = beat.Identity
	w.lastHeartbeat = time.Now()
	w.Slots, w.Busy = beat.Slots, beat.Busy
	w.Building, w.LogLine = beat.Building, beat.LogLine
	r.lastServed[beat.Identity.taskQueue()] = w.lastHeartbeat
	r.lastServed[beat.Identity.buildQueue()] = w.lastHeartbeat
	if beat.Leaving && !w.Gone {
		r.note("Worker " + w.Name + " has left")
	}
	w.Gone = beat.Leaving
	if isNew {
		if refusal(w.identity, r.self) == "" {
			r.note(fmt.Sprintf("Worker %s has joined, with --jobs %d", w.Name, w.Slots))
		}
		if reason := restriction(w.identity, r.self); reason != "" {
			r.Warn("worker " + w.Name + " " + reason)
			r.discover()
		}
	}
	return isNew
}

func (r *workerRegistry) entry(name string) *workerEntry {
	if r.entries[name] == nil {
		r.entries[name] = &workerEntry{WorkerState: WorkerState{Name: name, Gone: true}, identity: r.self}
	}
	return r.entries[name]
}

func (r *workerRegistry) countDone(worker string, files, builds int) {
	r.lock.Lock()
	defer r.lock.Unlock()
	w := r.entry(worker)
	w.Files += files
	w.Builds += builds
}

// dropSilent marks the workers whose heartbeats have stopped. JetStream redelivers their jobs.
func (r *workerRegistry) dropSilent() {
	r.lock.Lock()
	defer r.lock.Unlock()
	for _, w := range r.entries {
		if !w.Gone && time.Since(w.lastHeartbeat) > r.HeartbeatTimeout {
			w.Gone = true
			r.note("Worker " + w.Name + " has gone silent, and its jobs go to others")
		}
	}
}

// states lists, by name, the workers that are not refused.
func (r *workerRegistry) states() (states []WorkerState) {
	r.lock.Lock()
	defer r.lock.Unlock()
	for _, name := range slices.Sorted(maps.Keys(r.entries)) {
		if w := r.entries[name]; refusal(w.identity, r.self) == "" && (!w.Gone || w.Files+w.Builds > 0) {
			states = append(states, w.WorkerState)
		}
	}
	return states
}

// serving counts the workers that now take a queue's jobs.
func (r *workerRegistry) serving(queue string) (n int) {
	r.lock.Lock()
	defer r.lock.Unlock()
	for _, w := range r.entries {
		if !w.Gone && (w.identity.taskQueue() == queue || w.identity.buildQueue() == queue) {
			n++
		}
	}
	return n
}

// slots counts the tasks that the workers can do at once.
func (r *workerRegistry) slots() (n int) {
	for _, w := range r.states() {
		if !w.Gone {
			n += w.Slots
		}
	}
	return n
}

// unservedFor returns how long a queue has had no worker, counting from no earlier than since.
func (r *workerRegistry) unservedFor(queue string, since time.Time) time.Duration {
	if r.serving(queue) > 0 {
		return 0
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	return min(time.Since(since), time.Since(r.lastServed[queue]))
}

// whyUnserved says why a queue has no worker.
func (r *workerRegistry) whyUnserved(queue string) string {
	if !r.conn.IsConnected() {
		return r.URL + " cannot be reached"
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	var reasons []string
	for _, name := range slices.Sorted(maps.Keys(r.entries)) {
		if w := r.entries[name]; !w.Gone && restriction(w.identity, r.self) != "" {
			reasons = append(reasons, "worker "+name+" "+restriction(w.identity, r.self))
		}
	}
	switch {
	case len(reasons) > 0:
		return "no worker can take the jobs; " + strings.Join(reasons[:min(len(reasons), 3)], "; ")
	case r.lastServed[queue].IsZero():
		return "no worker has come"
	}
	return "no worker is left"
}
