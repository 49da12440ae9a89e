// Package web shows a history as pages: from a server with a JSON API, or as a static site.
package web

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"tracker/analysis/compare"
	"tracker/analysis/trend"
	"tracker/bench/history"
	"tracker/measure"
	"tracker/store"
)

// A Viewer reads histories and comparisons from a data folder, and caches
// the histories until a run changes them. It is safe for concurrent use.
type Viewer struct {
	Data   *store.Store
	Limits compare.Overrides

	loading sync.Mutex
	edition int64
	views   map[string]*view

	comparing sync.Mutex // one large comparison takes over 100 MB
	causes    sync.Map   // from trend.Event to *diagnosis
}

// A view is a history with its analysis. It is immutable.
type view struct {
	history *measure.History
	*trend.Trend
	isNet bool
}

// viewsKept bounds the memory: a view of 10,000 commits and 4 pipelines takes about 25 MB.
const viewsKept = 3

func (a *Viewer) view(query history.Query) (*view, error) {
	a.loading.Lock()
	defer a.loading.Unlock()
	edition, err := a.Data.HistoryVersion()
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("%q %q %q %q", query.Branch, query.Metric.Name, query.Pipelines, query.Corpus)
	if v := a.views[key]; v != nil && edition == a.edition {
		return v, nil
	}
	if a.views == nil || edition != a.edition || len(a.views) >= viewsKept {
		a.views = map[string]*view{}
		a.edition = edition
		a.forgetUntracedCauses()
	}
	h, err := history.Load(a.Data, query)
	if err != nil {
		return nil, err
	}
	t := trend.New(h, a.Limits)
	if err := a.addMemory(t, query); err != nil {
		return nil, err
	}
	a.views[key] = &view{h, t, t.IsNet()}
	return a.views[key], nil
}

// addMemory keeps a commit that saves instructions at the cost of memory from looking like a plain gain.
func (a *Viewer) addMemory(t *trend.Trend, query history.Query) error {
	if !query.Metric.Is(measure.Instructions) {
		return nil
	}
	query.Branch, query.Metric = t.Branch, measure.PeakMemory
	h, err := history.Load(a.Data, query)
	if _, notMeasured := errors.AsType[history.NotStored](err); notMeasured {
		return nil
	}
	if err == nil {
		t.AddMemory(trend.New(h, a.Limits))
	}
	return err
}

// Trend returns a history with the causes of its latest change points.
func (a *Viewer) Trend(query history.Query) (*trend.Trend, error) {
	v, err := a.view(query)
	if err != nil {
		return nil, err
	}
	return a.withCauses(v.Trend, time.Time{})
}

// compare compares two commits. An empty from means the measured commit before to.
func (a *Viewer) compare(from, to string, query history.Query) (*compare.Comparison, error) {
	a.comparing.Lock()
	defer a.comparing.Unlock()
	results, err := history.LoadResults(a.Data, from, to, query)
	if err != nil {
		return nil, err
	}
	results.Command = strings.Join(append([]string{results.Command}, a.Limits.Flags()...), " ")
	c, err := compare.New(results, compare.Rules{Overrides: a.Limits})
	if err != nil {
		return nil, err
	}
	measured := slices.ContainsFunc(c.Pipelines, func(p compare.Pipeline) bool { return p.GeomeanPercent != nil })
	if !measured && query.Metric.Name != measure.Instructions.Name {
		return nil, history.NotStored(fmt.Sprintf(
			"%s was not measured on %s and %s; ask for stat=%s, or give tracker run --stat %[1]s",
			query.Metric.Name, c.From.Name, c.To.Name, measure.Instructions.Name))
	}
	return c, nil
}

// causesSought is how many of the latest change points get a cause. Each needs a full comparison.
const causesSought = 20

// A diagnosis is what a full comparison adds to a change point.
type diagnosis struct {
	cause       compare.Cause
	filesLosing int
}

// forgetUntracedCauses drops the cached causes that lack a pass, since a watch
// traces a change point only some time after counting it.
func (a *Viewer) forgetUntracedCauses() {
	for event, found := range a.causes.Range {
		if found.(*diagnosis).cause.Pass == nil {
			a.causes.Delete(event)
		}
	}
}

// withCauses returns a copy of t with the causes of its latest change points.
// After the deadline, unless that is zero, it uses only cached causes.
func (a *Viewer) withCauses(t *trend.Trend, deadline time.Time) (_ *trend.Trend, err error) {
	if t.Metric != measure.Instructions.Name {
		return t, nil
	}
	explained := *t
	explained.ChangePoints = slices.Clone(t.ChangePoints)
	latest := explained.ChangePoints[max(0, len(t.ChangePoints)-causesSought):]
	for i, shift := range slices.Backward(latest) {
		cached, _ := a.causes.Load(shift.Event)
		found, _ := cached.(*diagnosis)
		if found == nil && (deadline.IsZero() || time.Now().Before(deadline)) {
			if found, err = a.diagnose(shift); err != nil {
				return nil, err
			}
		}
		if found != nil {
			latest[i] = new(*shift)
			latest[i].Cause, latest[i].FilesLosing = &found.cause, found.filesLosing
		}
	}
	return &explained, nil
}

func (a *Viewer) diagnose(shift *trend.Shift) (*diagnosis, error) {
	query := history.Query{Metric: measure.Instructions, Pipelines: []string{shift.Pipeline}, Corpus: shift.Corpus}
	c, err := a.compare(shift.From, shift.Commit, query)
	if err != nil {
		return nil, err
	}
	found := &diagnosis{c.Pipelines[0].Cause, c.Pipelines[0].FilesLosingDefinitions()}
	for _, b := range c.Pipelines[0].Benchmarks {
		if b.Name == shift.Benchmark {
			found.cause = b.Cause
		}
	}
	a.causes.Store(shift.Event, found)
	return found, nil
}
