// Package watch keeps the history of a branch current, and takes the most informative commits first.
package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tracker/bench"
	"tracker/measure"
	"tracker/pipeline/toolchain"
)

// DefaultCommits is how many of a branch's latest commits a watch starts with.
const DefaultCommits = 100

const (
	pollInterval  = 2 * time.Second
	retryInterval = 10 * time.Minute // for transient failures
	builtAhead    = 64
	// worthDiagnosing is the difference between neighbours, in percent, whose cause is looked for.
	worthDiagnosing = 0.1
)

// A Watch keeps the history of a branch current. It never fetches.
type Watch struct {
	Branch string
	From   string // the oldest commit; empty for the default
	Once   bool   // end when nothing is left, and do not wait for new commits

	// Visited is called for each commit that was measured or failed, and Notify for other events.
	Visited func(side *measure.Side, left int) error
	Notify  func(message string)
}

type watcher struct {
	Watch
	*bench.Bench
	request bench.Request

	line           []toolchain.Source // the branch's first-parent commits, the oldest first
	visits         map[string]*visit  // by hash
	retries        map[string]time.Time
	storedLoaded   bool
	newestWentLast bool
}

// Run measures the commits of a branch until ctx ends.
func (watch Watch) Run(ctx context.Context, b *bench.Bench, request bench.Request) error {
	if request.SidesHaveOwnArgs() || request.Samples > 0 {
		return errors.New("--watch counts every commit alike and times none; " +
			"leave out --from-arg, --to-arg, --samples and a --stat that is sampled")
	}
	if err := b.Validate(request); err != nil {
		return err
	}
	request.Each = true // which also gives each commit its sums per pass
	w := &watcher{
		Watch: watch, Bench: b, request: request, visits: map[string]*visit{}, retries: map[string]time.Time{},
	}
	idle := false
	for {
		moved, err := w.follow(ctx)
		if err != nil {
			return err
		}
		if order := watchOrder(w.visitsOnLine(), w.newestWentLast, builtAhead); len(order) > 0 {
			idle = false
			if err := w.visit(ctx, order); err != nil {
				return err
			}
			continue
		}
		if !idle {
			if err := b.Evict(ctx); err != nil {
				return err
			}
		}
		if w.Once {
			return w.anyMeasured()
		}
		if !idle || moved {
			w.Notify(fmt.Sprintf("The history of %s is current, at %s. Waiting for new commits; Ctrl-C stops.",
				w.Branch, w.line[len(w.line)-1].Name))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
			idle = true
		}
	}
}

func (w *watcher) anyMeasured() error {
	if !slices.ContainsFunc(w.visitsOnLine(), func(v *visit) bool { return v.points != nil }) {
		return fmt.Errorf("no commit of %s could be measured; fix what the lines above name, then add --retry-failed",
			w.Branch)
	}
	return nil
}

// follow reads the branch again if it has moved.
func (w *watcher) follow(ctx context.Context) (moved bool, err error) {
	tools := w.Toolchains
	tip, err := tools.Revision(ctx, w.Branch)
	if err != nil || w.line != nil && tip.Commit == w.line[len(w.line)-1].Commit {
		return false, err
	}
	var oldest toolchain.Source
	if w.line != nil {
		oldest = w.line[0]
		if !tools.Descends(ctx, tip, w.line[len(w.line)-1]) {
			w.Notify(fmt.Sprintf("%s was rewritten. "+
				"The commits that it lost leave its history, and keep their measurements.", w.Branch))
		}
	} else if w.From != "" {
		if oldest, err = tools.Revision(ctx, w.From); err != nil {
			return false, err
		}
		if !tools.Descends(ctx, tip, oldest) {
			return false, fmt.Errorf("--from %s is not an ancestor of %s; "+
				"name the oldest commit of the branch to measure", w.From, w.Branch)
		}
	}
	if oldest.Commit != "" && tools.Descends(ctx, tip, oldest) {
		w.line, err = tools.Since(ctx, oldest, tip)
	} else {
		w.line, err = tools.Latest(ctx, DefaultCommits, tip)
	}
	if err != nil {
		return false, err
	}
	if _, err := w.Recorder().AddCommit(ctx, tip); err != nil {
		return false, err
	}
	return true, w.Recorder().AddBranches(ctx, w.Branch)
}

func (w *watcher) visitsOnLine() []*visit {
	for hash, due := range w.retries {
		if time.Now().After(due) && !w.Once {
			delete(w.visits, hash)
			delete(w.retries, hash)
		}
	}
	visits := make([]*visit, len(w.line))
	for i, source := range w.line {
		visits[i] = w.visits[source.Commit]
	}
	return visits
}

// visit measures the first commit of an order.
func (w *watcher) visit(ctx context.Context, order []int) error {
	// Otherwise gc could evict no toolchain for as long as the watch runs.
	defer w.Data.HoldScope()()
	// An upgrade of the host's compiler must start a new series, or a commit would be blamed for it.
	toolchain.ForgetHost()
	var sources []toolchain.Source
	for _, i := range order {
		sources = append(sources, w.line[i])
	}
	w.Expect(ctx, w.request, sources)
	at, hash := order[0], sources[0].Commit
	side, err := w.Measure(ctx, w.request, sources[0])
	if err != nil {
		return err
	}
	if err := w.addVisit(side); err != nil {
		return err
	}
	failure, failed := errors.AsType[*toolchain.BuildFailure](side.Problem)
	if failed && failure.Transient || side.Problem == nil && w.visits[hash].points == nil {
		w.retries[hash] = time.Now().Add(retryInterval)
	}
	w.newestWentLast = at == len(w.line)-1
	visits := w.visitsOnLine()
	left := len(slices.DeleteFunc(slices.Clone(visits), func(v *visit) bool { return v != nil }))
	if err := w.Visited(side, left); err != nil {
		return err
	}
	return w.diagnoseAround(ctx, visits, at)
}

// addVisit also loads the stored commits, once a first measured side has shown which series to look in.
func (w *watcher) addVisit(side *measure.Side) error {
	var points []measure.Point
	for _, set := range side.Sets {
		point, complete := set.Point()
		if !complete {
			points = nil
			break
		}
		points = append(points, point)
	}
	w.visits[side.Commit] = &visit{points}
	if w.storedLoaded || points == nil || !w.Toolchains.RebuildSince.IsZero() {
		return nil
	}
	w.storedLoaded = true
	return w.loadStored(points)
}

// loadStored marks as visited the commits that have a stored point in the series of each given point.
func (w *watcher) loadStored(like []measure.Point) error {
	stored, err := w.Data.Points(measure.Instructions.Name)
	if err != nil {
		return err
	}
	line, err := w.Data.FirstParentHistory(w.line[len(w.line)-1].Commit, -1)
	points := map[measure.PointKey]measure.Point{}
	for _, p := range stored {
		points[p.PointKey] = p
	}
	for _, commit := range line {
		v := new(visit)
		for _, other := range like {
			p, found := points[measure.PointKey{SeriesID: other.SeriesID, Commit: commit.ID}]
			if found && (p.Failed == "" || !w.RetryFailed) {
				v.points = append(v.points, p)
			}
		}
		if len(v.points) == len(like) {
			w.visits[commit.Hash] = v
		}
	}
	return err
}

// diagnoseAround looks for the causes of a large step to or from a commit, once all commits in the step are visited.
func (w *watcher) diagnoseAround(ctx context.Context, visits []*visit, at int) error {
	nearest := func(direction int) int {
		for i := at + direction; i >= 0 && i < len(visits) && visits[i] != nil; i += direction {
			if visits[i].points != nil {
				return i
			}
		}
		return -1
	}
	ends := slices.DeleteFunc([]int{nearest(-1), at, nearest(1)},
		func(i int) bool { return i < 0 || visits[i].points == nil })
	for i := 1; i < len(ends) && w.request.Explain != bench.ExplainNone; i++ {
		if difference(visits[ends[i-1]], visits[ends[i]]) < worthDiagnosing {
			continue
		}
		if err := w.Diagnose(ctx, w.request, w.line[ends[i-1]], w.line[ends[i]]); err != nil {
			return err
		}
	}
	return nil
}
