// Package web shows a history as pages: from a server with a JSON API, or as a static site.
package web

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"tracker/analysis/compare"
	"tracker/analysis/trend"
	"tracker/bench/history"
	"tracker/measure"
	"tracker/store"
)

// An Archive answers from a data folder, and remembers what stays true until
// a run adds to it. It is safe for concurrent use.
type Archive struct {
	Data   *store.Store
	Limits compare.Overrides

	loading sync.Mutex
	edition int64
	views   map[string]*view

	comparing sync.Mutex // one large comparison takes over 100 MB
	causes    knownCauses
}

// A view is one history, and what was found in it. It never changes.
type view struct {
	history *measure.History
	*trend.Trend
}

// viewsKept bounds the memory: a view of 10,000 commits and 4 pipelines takes about 25 MB.
const viewsKept = 3

func (a *Archive) view(query history.Query) (*view, error) {
	a.loading.Lock()
	defer a.loading.Unlock()
	edition, err := a.Data.HistoryEdition()
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("%q %q %q %q", query.Branch, query.Metric.Name, query.Pipelines, query.Corpus)
	if v := a.views[key]; v != nil && edition == a.edition {
		return v, nil
	}
	if a.views == nil || edition != a.edition || len(a.views) >= viewsKept {
		a.views, a.edition = map[string]*view{}, edition
		a.causes.forgetUntraced()
	}
	h, err := history.Load(a.Data, query)
	if err != nil {
		return nil, err
	}
	a.views[key] = &view{h, trend.New(h, a.Limits)}
	return a.views[key], nil
}

// Trend returns a history with the causes of its latest change points.
func (a *Archive) Trend(query history.Query) (*trend.Trend, error) {
	v, err := a.view(query)
	if err != nil {
		return nil, err
	}
	return a.withCauses(v.Trend, time.Time{})
}

// compare takes the measured commit before to if from is empty.
func (a *Archive) compare(from, to string, query history.Query) (*compare.Comparison, error) {
	a.comparing.Lock()
	defer a.comparing.Unlock()
	stat := query.Metric
	results, err := history.LoadResults(a.Data, from, to, query)
	if err != nil {
		return nil, err
	}
	c, err := compare.New(results, compare.Rules{Overrides: a.Limits})
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(c.Pipelines, func(p compare.Pipeline) bool { return p.GeomeanPercent != nil }) && stat.Name != measure.Instructions.Name {
		return nil, history.NotStored(fmt.Sprintf("%s was not measured on %s and %s; ask for stat=%s, or give tracker run --stat %[1]s", stat.Name, c.From.Name, c.To.Name, measure.Instructions.Name))
	}
	return c, nil
}
