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

// A status is a worker's sign of life. It is JSON, and keeps its form, so that
// a worker of another version can be told why it is refused.
type status struct {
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

// A roster is for people to read. JetStream alone decides who gets a job.
type roster struct {
	*link
	self    identity
	note    func(string)
	arrived func()

	lock    sync.Mutex
	workers map[string]*member
	// lastAble is when a worker was last heard from, for each queue.
	lastAble map[string]time.Time
}

type member struct {
	WorkerState
	identity identity
	heard    time.Time
}

func (r *roster) listen() error {
	r.workers, r.lastAble = map[string]*member{}, map[string]time.Time{}
	_, err := r.conn.Subscribe(statusSubject, func(msg *nats.Msg) {
		var s status
		if json.Unmarshal(msg.Data, &s) == nil && r.hear(s) {
			r.arrived()
		}
	})
	r.greet()
	return err
}

// greet has each worker answer at once, and lets it see who asks.
func (r *roster) greet() { announce(r.link, greetingSubject, r.self) }

// announce sends what the next beat repeats, so a failure does not matter.
func announce[Message status | identity](l *link, subject string, message Message) {
	encoded, _ := json.Marshal(message)
	_ = l.conn.Publish(subject, encoded)
}

func (r *roster) hear(s status) (isNew bool) {
	r.lock.Lock()
	defer r.lock.Unlock()
	m := r.member(s.Identity.Name)
	isNew = m.Gone && !s.Leaving
	m.identity, m.heard, m.Slots, m.Busy, m.Building, m.LogLine = s.Identity, time.Now(), s.Slots, s.Busy, s.Building, s.LogLine
	r.lastAble[s.Identity.taskQueue()], r.lastAble[s.Identity.buildQueue()] = m.heard, m.heard
	if s.Leaving && !m.Gone {
		r.note("Worker " + m.Name + " has left")
	}
	if m.Gone = s.Leaving; isNew {
		if refusal(m.identity, r.self) == "" {
			r.note(fmt.Sprintf("Worker %s has joined, with --jobs %d", m.Name, m.Slots))
		}
		if reason := objection(m.identity, r.self); reason != "" {
			r.Warn("worker " + m.Name + " " + reason)
			r.greet()
		}
	}
	return isNew
}

func (r *roster) member(name string) *member {
	if r.workers[name] == nil {
		r.workers[name] = &member{WorkerState: WorkerState{Name: name, Gone: true}, identity: r.self}
	}
	return r.workers[name]
}

func (r *roster) credit(worker string, files, builds int) {
	r.lock.Lock()
	defer r.lock.Unlock()
	m := r.member(worker)
	m.Files, m.Builds = m.Files+files, m.Builds+builds
}

// dropSilent notes the workers whose jobs JetStream is giving to others.
func (r *roster) dropSilent() {
	r.lock.Lock()
	defer r.lock.Unlock()
	for _, m := range r.workers {
		if !m.Gone && time.Since(m.heard) > r.Patience {
			m.Gone = true
			r.note("Worker " + m.Name + " has gone silent, and its jobs go to others")
		}
	}
}

// states lists, by name, the workers that are not refused.
func (r *roster) states() (states []WorkerState) {
	r.lock.Lock()
	defer r.lock.Unlock()
	for _, name := range slices.Sorted(maps.Keys(r.workers)) {
		if m := r.workers[name]; refusal(m.identity, r.self) == "" && (!m.Gone || m.Files+m.Builds > 0) {
			states = append(states, m.WorkerState)
		}
	}
	return states
}

// takers counts the workers that now take a queue's jobs.
func (r *roster) takers(queue string) (n int) {
	r.lock.Lock()
	defer r.lock.Unlock()
	for _, m := range r.workers {
		if !m.Gone && (m.identity.taskQueue() == queue || m.identity.buildQueue() == queue) {
			n++
		}
	}
	return n
}

// unattended returns how long a queue has had no worker, counting from no earlier than since.
func (r *roster) unattended(queue string, since time.Time) time.Duration {
	if r.takers(queue) > 0 {
		return 0
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	return min(time.Since(since), time.Since(r.lastAble[queue]))
}

// absence says why a queue has no worker.
func (r *roster) absence(queue string) string {
	if !r.conn.IsConnected() {
		return r.URL + " cannot be reached"
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	var reasons []string
	for _, name := range slices.Sorted(maps.Keys(r.workers)) {
		if m := r.workers[name]; !m.Gone && objection(m.identity, r.self) != "" {
			reasons = append(reasons, "worker "+name+" "+objection(m.identity, r.self))
		}
	}
	switch {
	case len(reasons) > 0:
		return "no worker can take the jobs; " + strings.Join(reasons[:min(len(reasons), 3)], "; ")
	case r.lastAble[queue].IsZero():
		return "no worker has come"
	}
	return "no worker is left"
}
