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

// A heartbeat is a worker's sign of life. It is JSON, and keeps its form, so that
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

// A workerRegistry is for people to read. JetStream alone decides who gets a job.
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
		var s heartbeat
		if json.Unmarshal(msg.Data, &s) == nil && r.update(s) {
			r.arrived()
		}
	})
	r.discover()
	return err
}

// discover has each worker answer at once, and lets it see who asks.
func (r *workerRegistry) discover() { broadcast(r.client, discoverySubject, r.self) }

// broadcast sends what the next beat repeats, so a failure does not matter.
func broadcast[Message heartbeat | identity](l *client, subject string, message Message) {
	encoded, _ := json.Marshal(message)
	_ = l.conn.Publish(subject, encoded)
}

func (r *workerRegistry) update(s heartbeat) (isNew bool) {
	r.lock.Lock()
	defer r.lock.Unlock()
	m := r.entry(s.Identity.Name)
	isNew = m.Gone && !s.Leaving
	m.identity, m.lastHeartbeat, m.Slots, m.Busy, m.Building, m.LogLine = s.Identity, time.Now(), s.Slots, s.Busy, s.Building, s.LogLine
	r.lastServed[s.Identity.taskQueue()], r.lastServed[s.Identity.buildQueue()] = m.lastHeartbeat, m.lastHeartbeat
	if s.Leaving && !m.Gone {
		r.note("Worker " + m.Name + " has left")
	}
	if m.Gone = s.Leaving; isNew {
		if refusal(m.identity, r.self) == "" {
			r.note(fmt.Sprintf("Worker %s has joined, with --jobs %d", m.Name, m.Slots))
		}
		if reason := restriction(m.identity, r.self); reason != "" {
			r.Warn("worker " + m.Name + " " + reason)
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
	m := r.entry(worker)
	m.Files, m.Builds = m.Files+files, m.Builds+builds
}

// dropSilent notes the workers whose jobs JetStream is giving to others.
func (r *workerRegistry) dropSilent() {
	r.lock.Lock()
	defer r.lock.Unlock()
	for _, m := range r.entries {
		if !m.Gone && time.Since(m.lastHeartbeat) > r.Patience {
			m.Gone = true
			r.note("Worker " + m.Name + " has gone silent, and its jobs go to others")
		}
	}
}

// states lists, by name, the workers that are not refused.
func (r *workerRegistry) states() (states []WorkerState) {
	r.lock.Lock()
	defer r.lock.Unlock()
	for _, name := range slices.Sorted(maps.Keys(r.entries)) {
		if m := r.entries[name]; refusal(m.identity, r.self) == "" && (!m.Gone || m.Files+m.Builds > 0) {
			states = append(states, m.WorkerState)
		}
	}
	return states
}

// serving counts the workers that now take a queue's jobs.
func (r *workerRegistry) serving(queue string) (n int) {
	r.lock.Lock()
	defer r.lock.Unlock()
	for _, m := range r.entries {
		if !m.Gone && (m.identity.taskQueue() == queue || m.identity.buildQueue() == queue) {
			n++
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
		if m := r.entries[name]; !m.Gone && restriction(m.identity, r.self) != "" {
			reasons = append(reasons, "worker "+name+" "+restriction(m.identity, r.self))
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
