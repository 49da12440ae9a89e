package queue

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// A machine runs work that sleeps for as many seconds as it costs, on the fake clock of synctest.
type machine struct {
	Queue
	t         *testing.T
	began     time.Time
	submitted sync.WaitGroup

	lock  sync.Mutex
	spans []span // in the order of their ends
}

type span struct {
	name       string
	start, end float64
}

// onMachine returns the spans of all that a test submits, in the order of their starts.
func onMachine(t *testing.T, jobs int, test func(*machine)) (spans []span) {
	synctest.Test(t, func(t *testing.T) {
		m := &machine{t: t, began: time.Now()}
		m.SetJobs(jobs)
		test(m)
		m.submitted.Wait()
		spans = m.spans
	})
	slices.SortStableFunc(spans, func(a, b span) int { return int(1e3 * (a.start - b.start)) })
	return spans
}

func (m *machine) sleep(name string, seconds float64) {
	start := time.Since(m.began).Seconds()
	time.Sleep(time.Duration(seconds * float64(time.Second)))
	m.lock.Lock()
	defer m.lock.Unlock()
	m.spans = append(m.spans, span{name, start, time.Since(m.began).Seconds()})
}

// lane names all its work alike. Its tool is the first letter of that name.
func (m *machine) lane(name string, p Placement, costs ...float64) *Lane {
	l := &Lane{Tool: name[:1], Placement: p}
	for _, cost := range costs {
		l.Work = append(l.Work, &Work{Cost: cost, Run: func(context.Context) error { m.sleep(name, cost); return nil }})
	}
	return l
}

func (m *machine) submit(lanes ...*Lane) {
	m.submitted.Go(func() {
		if err := m.Run(m.t.Context(), lanes...); err != nil {
			m.t.Error(err)
		}
	})
	synctest.Wait()
}

func turns(spans []span) string {
	var names []string
	for _, s := range spans {
		names = append(names, s.name)
	}
	return strings.Join(slices.Compact(names), " ")
}

func named(spans []span, name string) span {
	return spans[slices.IndexFunc(spans, func(s span) bool { return s.name == name })]
}

// skewed returns costs of which the first is a sixth of all.
func skewed() []float64 { return append([]float64{100}, slices.Repeat([]float64{1}, 500)...) }

func TestFewJobsFinishOneLaneBeforeTheNext(t *testing.T) {
	for jobs := 1; jobs <= 3; jobs++ {
		spans := onMachine(t, jobs, func(m *machine) {
			for _, name := range []string{"old", "new", "old2"} {
				m.submit(m.lane(name, AsJob, skewed()...))
			}
		})
		if got := turns(spans); !slices.Contains([]string{"old old2 new", "old old2 new old2 new"}, got) {
			t.Errorf("with %d jobs, the lanes ran as: %s", jobs, got)
		}
	}
}

func TestManyJobsStartTheLongestOfEveryLaneFirst(t *testing.T) {
	spans := onMachine(t, 32, func(m *machine) {
		m.submit(m.lane("old", AsJob, skewed()...))
		m.submit(m.lane("new", AsJob, skewed()...))
	})
	if first := named(spans, "new"); first.start != 1 || first.end != 101 {
		t.Errorf("the new side began with %+v, and not when the first job was free", first)
	}
}

func TestTheQueueKeepsItsRulesAndWastesLittle(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		jobs, exclusive := 1+random.IntN(40), seed%2 == 0
		var count int
		var total, longest float64
		spans := onMachine(t, jobs, func(m *machine) {
			var lanes []*Lane
			for i := range 1 + random.IntN(6) {
				costs := make([]float64, 1+random.IntN(60))
				for i := range costs {
					costs[i] = float64(1 + int(1/(random.Float64()+0.005)))
					count, total, longest = count+1, total+costs[i], max(longest, costs[i])
				}
				lanes = append(lanes, m.lane(fmt.Sprint(i), AsJob, costs...))
			}
			if !exclusive {
				m.submit(lanes...)
				return
			}
			lanes, count = append(lanes, m.lane("alone", Alone, 3, 2), m.lane("build", Aside, 50)), count+3
			for _, i := range random.Perm(len(lanes)) {
				m.submit(lanes[i])
				time.Sleep(time.Duration(random.IntN(10)) * time.Second)
			}
		})
		var end float64
		for _, s := range spans {
			end = max(end, s.end)
			atOnce := slices.DeleteFunc(slices.Clone(spans), func(o span) bool { return o.start > s.start || o.end <= s.start })
			if len(atOnce) > 1 && slices.ContainsFunc(atOnce, func(o span) bool { return o.name == "alone" }) ||
				len(slices.DeleteFunc(slices.Clone(atOnce), func(o span) bool { return o.name == "build" })) > jobs {
				t.Fatalf("seed %d: with %d jobs, these ran at once: %v", seed, jobs, atOnce)
			}
		}
		if bound := max(total/float64(jobs), longest); len(spans) != count || !exclusive && end > 1.2*bound {
			t.Errorf("seed %d: %d of %d ran, in %v s, and the bound is %v s", seed, len(spans), count, end, bound)
		}
	}
}

func TestAnErrorOrACancellationEndsOnlyItsOwnWork(t *testing.T) {
	broken := errors.New("broken")
	spans := onMachine(t, 1, func(m *machine) {
		failing := m.lane("failing", AsJob, 1, 1, 1)
		failing.Work[1].Run = func(context.Context) error { return broken }
		if err := m.Run(m.t.Context(), failing); err != broken {
			m.t.Errorf("the work that failed ended with %v", err)
		}
		m.submit(m.lane("other", AsJob, 10))
		ctx, cancel := context.WithTimeout(m.t.Context(), time.Second)
		defer cancel()
		err := m.Run(ctx, m.lane("canceled", AsJob, 1))
		if at := time.Since(m.began); err != context.DeadlineExceeded || at != 2*time.Second {
			m.t.Errorf("the work that was canceled ended after %v with %v", at, err)
		}
	})
	if len(spans) != 2 || turns(spans) != "failing other" {
		t.Errorf("these ran: %v", spans)
	}
}
