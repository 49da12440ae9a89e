package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// A planner decides, for one request, what is to be built and measured, and in which order.
// It runs on one goroutine, and has a group do the batches that can overlap.
type planner struct {
	*Bench
	request Request
	ends    []*side // the two sides that are compared, or none
	// profileDepth is the request's depth, or ExplainNone under a counter that gives no profiles.
	profileDepth Depth
	amongOthers  bool // other planners have work for the executor, so a single file does not get it to itself

	sharers  []*side // those whose inputs must be the same: usually the ends
	preparer *side
	scope    string                    // of store.Preparation
	prepared map[string]preparedCorpus // by pipeline

	attempted map[attempt]bool // what this planner has had measured

	mutex    *sync.Mutex                   // is held while an outcome is taken in
	external map[store.ExternalFile]string // the hash of each external file that a tool has read
}

type attempt struct {
	key   measure.Key
	input string
}

func (b *Bench) newPlanner(request Request, ends ...*side) *planner {
	p := &planner{
		Bench: b, request: request, ends: ends, sharers: ends, profileDepth: request.Explain,
		attempted: map[attempt]bool{}, mutex: new(sync.Mutex), external: map[store.ExternalFile]string{},
	}
	if !b.Counter.Profiles() {
		p.profileDepth = ExplainNone
	}
	return p
}

// measureAndTime is all the work on a request. It returns the machine of the native runs.
func (p *planner) measureAndTime(ctx context.Context, sides []*side) (machine string, err error) {
	if err := p.measureAll(ctx, sides); err != nil {
		return "", err
	}
	// Translated code takes memory that the native runs and the analysis should have.
	if err := p.Counter.Flush(); err != nil || p.request.Samples == 0 {
		return "", err
	}
	if machine, err = p.Executor.Machine(); err != nil {
		return "", err
	}
	for _, pair := range pairsOf(p.ends[0], p.ends[1]) {
		if err := p.timeRounds(ctx, pair, machine); err != nil {
			return "", err
		}
	}
	return machine, nil
}

// measureAll measures the two ends first, so that a mistake shows before the long work.
func (p *planner) measureAll(ctx context.Context, sides []*side) error {
	between := sides[1 : len(sides)-1]
	var sources []toolchain.Source
	for _, s := range slices.Concat(p.ends, between) {
		sources = append(sources, s.source)
	}
	p.Expect(ctx, p.request, sources)
	if err := p.measureEnds(ctx, p.ends[0], p.ends[1]); err != nil {
		return err
	}
	for i, s := range between {
		var next *side
		if i+1 < len(between) {
			next = between[i+1]
		}
		if err := p.measureAndRelease(ctx, s, next); err != nil {
			return err
		}
	}
	if from, to := measuredEnds(sides); from != to {
		return p.diagnose(ctx, from, to)
	}
	return nil
}

// loadEnd is loadOrBuild for a side whose failed build ends the run, unless there are other commits to compare.
func (p *planner) loadEnd(ctx context.Context, s *side) error {
	err := p.loadOrBuild(ctx, s)
	if !isBuildFailure(err) {
		return err
	}
	s.fail(err)
	if p.request.Each {
		return nil
	}
	return errors.Join(err, p.record(s))
}

// countEnds does the bulk of the work on the two ends, all at once: the new side's build, the counts and the layouts.
func (p *planner) countEnds(ctx context.Context, from, to *side) error {
	if err := p.loadEnd(ctx, from); err != nil {
		return err
	}
	// Tools that are no revision's may change at any time, so they are copied before the long work.
	toIsLoaded := to.source.Commit == ""
	if toIsLoaded {
		if err := p.loadEnd(ctx, to); err != nil {
			return err
		}
	}
	// A side that seemed complete may be due again in the light of the other. That is left to countDue, which builds.
	atHand := func(set *resultSet) []measure.Input {
		if !set.side.runnable {
			return nil
		}
		return p.due(set)
	}
	return together(ctx, func(ctx context.Context, all *group) error {
		err := together(ctx, func(ctx context.Context, old *group) error {
			if err := p.startCounts(old, from.sets, atHand, false); err != nil {
				return err
			}
			if !toIsLoaded {
				if err := p.loadEnd(ctx, to); err != nil {
					return err
				}
			}
			return p.startCounts(all, to.setsApartFrom(from), atHand, false)
		})
		if err != nil {
			return err
		}
		if err := p.countDue(ctx, from); err != nil {
			return err
		}
		// Layout runs go on the old side, which the next run is likely to share.
		for _, set := range from.sets {
			if err := p.startLayouts(ctx, all, set, p.planLayouts(set)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *planner) measureEnds(ctx context.Context, from, to *side) error {
	if err := p.countEnds(ctx, from, to); err != nil {
		return err
	}
	// Each side's timeouts may have grown with the other's times.
	for _, s := range []*side{to, from} {
		if err := p.countDue(ctx, s); err != nil {
			return err
		}
	}
	for _, s := range p.ends {
		if err := p.confirmTimeouts(ctx, s); err != nil {
			return err
		}
	}
	// Sides with one key must not differ by a retry that only one of them has seen.
	for _, pair := range pairsOf(from, to) {
		if pair.From.Key == pair.To.Key {
			pair.From.ByInput = pair.To.ByInput
		}
	}
	if err := p.record(from); err != nil {
		return err
	}
	return p.record(to)
}

// measureAndRelease measures one of many commits, and then lets its files be evicted.
// The next, which may be nil, is built meanwhile.
func (p *planner) measureAndRelease(ctx context.Context, s, next *side) error {
	// The code of earlier commits will not run again, and keeps their files open.
	if err := p.Counter.Flush(); err != nil {
		return err
	}
	release := p.Data.HoldScope()
	err := together(ctx, func(ctx context.Context, g *group) error { return p.measureCommit(ctx, g, s, next) })
	release()
	s.runnable = false
	if err != nil || !p.request.Each || time.Now().Before(p.nextEviction) {
		return err
	}
	if next != nil {
		defer p.Data.HoldScope()()
		_, _ = p.Toolchains.GetIfBuilt(ctx, next.source, p.request.Needs()) // only to hold its files
	}
	return p.Evict(ctx)
}

// startBuild builds a side ahead of its turn, unless it is measured. Any error but a failed build will recur then.
func (p *planner) startBuild(ctx context.Context, g *group, s *side) {
	if s == nil || p.IsStored(ctx, p.request, s.source) {
		return
	}
	var err error
	g.start(func(ctx context.Context) error {
		_, err = p.Executor.Build(ctx, s.source, p.request.Needs())
		return nil
	})
	g.atEnd(func() error {
		if isBuildFailure(err) {
			s.fail(err)
		}
		return nil
	})
}

// measureCommit takes a failed build or a rejected pipeline as the side's problem, and not as an error.
func (p *planner) measureCommit(ctx context.Context, g *group, s, next *side) error {
	err := p.loadOrBuild(ctx, s)
	if isBuildFailure(err) || errors.As(err, new(*pipeline.Rejection)) {
		s.fail(err)
		return p.record(s)
	}
	if err != nil {
		return err
	}
	p.startBuild(ctx, g, next)
	if err := p.countDue(ctx, s); err != nil {
		return err
	}
	if err := p.confirmTimeouts(ctx, s); err != nil {
		return err
	}
	if err := p.record(s); err != nil {
		return err
	}
	if err := p.renewLayouts(ctx, s); err != nil || !p.request.Each {
		return err
	}
	return p.recordPasses(ctx, s)
}

// loadOrBuild loads a side's stored measurements, and builds it only if there is something to run.
func (p *planner) loadOrBuild(ctx context.Context, s *side) error {
	if s.problem != nil {
		return s.problem
	}
	if err := p.prepareInputs(ctx, s, nil); err != nil {
		return err
	}
	err := p.loadComplete(ctx, s, p.Toolchains.Stored)
	if err == nil && p.request.Samples == 0 && !p.anyDue(s) {
		return nil
	}
	return p.build(ctx, s)
}

// build makes a side runnable, replaces its sets, and checks the pipelines that still have to run.
func (p *planner) build(ctx context.Context, s *side) (err error) {
	if s.tools, err = p.Executor.Build(ctx, s.source, p.request.Needs()); err != nil {
		return err
	}
	s.runnable = true
	if err := p.loadSets(s); err != nil {
		return err
	}
	for _, set := range s.sets {
		if len(p.due(set)) == 0 {
			continue
		}
		check := func(ctx context.Context) error { return Check(ctx, set.plan()) }
		if err := p.Executor.Aside(ctx, check); err != nil {
			return fmt.Errorf("%s: %w", s.source.Name, err)
		}
	}
	return nil
}

// Check returns a *pipeline.Rejection if a plan's toolchain refuses its pipeline twice in a row.
func Check(ctx context.Context, plan pipeline.Plan) error {
	runner, err := plan.NewRunner(DefaultTimeout)
	if err != nil {
		return err
	}
	defer runner.Close()
	if runner.Check(ctx) == nil {
		return nil
	}
	return runner.Check(ctx)
}
