package bench

import (
	"cmp"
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
type planner struct {
	*Bench
	request Request
	ends    []*side // the two sides that are compared, or none
	// profileDepth is the request's depth, or ExplainNone under a counter that gives no profiles.
	profileDepth Depth

	sharers  []*side // those whose inputs must be the same: usually the ends
	preparer *side
	scope    string                    // of store.Preparation
	prepared map[string]preparedCorpus // by pipeline

	mutex     sync.Mutex                    // guards the two maps, and the set that is being measured
	attempted map[attempt]bool              // what this planner has had measured
	external  map[store.ExternalFile]string // the hash of each external file that a tool has read
}

type attempt struct {
	key   measure.Key
	input string
}

func (b *Bench) newPlanner(request Request, ends ...*side) *planner {
	p := &planner{
		Bench: b, request: request, ends: ends, sharers: ends, profileDepth: request.Explain,
		attempted: map[attempt]bool{}, external: map[store.ExternalFile]string{},
	}
	if !b.Counter.Profiles() {
		p.profileDepth = ExplainNone
	}
	return p
}

// measureAndTime is all the work on a request. It returns the machine of the native runs.
func (p *planner) measureAndTime(ctx context.Context, sides []*side) (machine string, err error) {
	if err := p.measureAll(ctx, sides); err != nil || p.request.Samples == 0 {
		return "", err
	}
	if machine, err = p.Executor.Machine(); err != nil {
		return "", err
	}
	// Translated code takes memory that the native runs should have.
	if err := p.Counter.Flush(); err != nil {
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
	for _, s := range p.ends {
		err := p.loadOrBuild(ctx, s)
		if isBuildFailure(err) {
			s.fail(err)
			if !p.request.Each {
				return errors.Join(err, p.record(s))
			}
		} else if err != nil {
			return err
		}
	}
	if err := p.measureEnds(ctx, p.ends[0], p.ends[1]); err != nil {
		return err
	}
	for _, s := range between {
		if err := p.measureAndRelease(ctx, s); err != nil {
			return err
		}
	}
	if from, to := measuredEnds(sides); from != to {
		return p.diagnose(ctx, from, to)
	}
	return nil
}

func (p *planner) measureEnds(ctx context.Context, from, to *side) error {
	if err := p.countDue(ctx, from); err != nil {
		return err
	}
	// Layout runs go on the old side, which the next run is likely to share.
	for _, set := range from.sets {
		if err := p.runLayouts(ctx, set); err != nil {
			return err
		}
	}
	// Count the new side, then the old again: its timeouts may have grown with the new side's times.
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
func (p *planner) measureAndRelease(ctx context.Context, s *side) error {
	release := p.Data.HoldScope()
	err := p.measureCommit(ctx, s)
	release()
	s.runnable = false
	if err != nil || !p.request.Each || time.Now().Before(p.nextEviction) {
		return err
	}
	return p.Evict(ctx)
}

// measureCommit takes a failed build or a rejected pipeline as the side's problem, and not as an error.
func (p *planner) measureCommit(ctx context.Context, s *side) error {
	err := p.loadOrBuild(ctx, s)
	if isBuildFailure(err) || errors.As(err, new(*pipeline.Rejection)) {
		s.fail(err)
		return p.record(s)
	}
	if err != nil {
		return err
	}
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
		if err := Check(ctx, set.plan()); err != nil {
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

// largestFirst orders work so that the jobs end together.
func largestFirst(inputs []measure.Input) []measure.Input {
	bySize := func(a, b measure.Input) int { return cmp.Compare(b.Size, a.Size) }
	return slices.SortedStableFunc(slices.Values(inputs), bySize)
}
