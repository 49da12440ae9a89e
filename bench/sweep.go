package bench

import (
	"context"
	"sync"
	"time"

	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline/toolchain"
)

// Sweeps are those of one run, which may all be at work at once.
type Sweeps struct {
	Bench   *Bench
	Sources [2]*toolchain.Source // one may be nil

	locks sync.Map // a *sync.Mutex for each followUpKey, so that sweeps with one key do its work once
}

// A Sweep measures one toolchain under one pipeline, on corpora of one file. It adds nothing to the history,
// and is safe for concurrent use.
type Sweep struct {
	all *Sweeps

	mutex   sync.Mutex
	planner *planner // each call gets a copy of these two
	side    *side
}

// New returns a sweep of the old side, 0, or of the new.
// It takes the pipeline, the arguments and the depth from the request.
func (all *Sweeps) New(request Request, own int, progress Progress) *Sweep {
	request.Samples = 0
	b := *all.Bench
	b.Progress = progress
	s := &Sweep{all: all, planner: b.newPlanner(request)}
	for i, source := range all.Sources {
		if source == nil {
			continue
		}
		sharer := &side{source: *source, args: request.ArgsOf(i)}
		s.planner.sharers = append(s.planner.sharers, sharer)
		if i == own {
			s.side = sharer
		}
	}
	return s
}

// load returns a planner and a side for the caller alone. If it is to count, it builds the side if need be.
func (s *Sweep) load(ctx context.Context, c *corpus.Corpus, baseTimeout time.Duration,
	toCount bool) (_ *planner, _ *side, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	shared := s.planner
	shared.request.Corpus, shared.request.BaseTimeout, shared.prepared = c, baseTimeout, nil
	shared.request.Use(shared.request.Pipelines...)
	if err := shared.prepareInputs(ctx, s.side, nil); err != nil {
		return nil, nil, err
	}
	p, own := *shared, *s.side
	p.attempted = map[attempt]bool{}
	if own.runnable || !toCount {
		err = p.loadSets(&own)
	} else {
		err = p.loadOrBuild(ctx, &own)
	}
	s.side.tools, s.side.runnable = own.tools, own.runnable
	return &p, &own, err
}

// lock waits until no other sweep does some kind of work on a set's file.
func (s *Sweep) lock(kind Kind, set *resultSet) (unlock func()) {
	key := followUpKey{kind: kind, key: set.baseKey, input: set.Inputs[0].Hash}
	stored, _ := s.all.locks.LoadOrStore(key, new(sync.Mutex))
	mutex := stored.(*sync.Mutex)
	mutex.Lock()
	return mutex.Unlock
}

// Measure counts the file of a corpus. Unless that is alone, a timeout may be the fault of other work.
func (s *Sweep) Measure(ctx context.Context, c *corpus.Corpus, baseTimeout time.Duration,
	alone bool) (*measure.Side, error) {
	p, own, err := s.load(ctx, c, baseTimeout, true)
	if err != nil {
		return nil, err
	}
	defer s.lock(Counting, own.sets[0])()
	p.amongOthers = !alone
	if err = p.countDue(ctx, own); err == nil && alone {
		err = p.confirmTimeouts(ctx, own)
	}
	if err != nil {
		return nil, err
	}
	// A curve's profiles are compared with each other, so those from an earlier run need the present naming.
	set := own.sets[0]
	if err := p.updateNaming(ctx, set); err != nil {
		return nil, err
	}
	err = p.restoreProfiles(ctx, newPair(set, set), set)
	return own.result(), err
}

// followUp works on a corpus that Measure has counted. It returns its set, or nil if no cause is to be looked for.
func (s *Sweep) followUp(ctx context.Context, c *corpus.Corpus, kind Kind,
	start func(*planner, context.Context, *group, *resultSet, []measure.Input) error) (*resultSet, error) {
	if s.planner.profileDepth == ExplainNone {
		return nil, nil
	}
	p, own, err := s.load(ctx, c, 0, false)
	if err != nil {
		return nil, err
	}
	set := own.sets[0]
	defer s.lock(kind, set)()
	if err := p.updateNaming(ctx, set); err != nil {
		return nil, err
	}
	return set, together(ctx, func(ctx context.Context, g *group) error { return start(p, ctx, g, set, set.Inputs) })
}

// PassCosts traces the file of a corpus that Measure has counted. It returns nil where there is no trace.
func (s *Sweep) PassCosts(ctx context.Context, c *corpus.Corpus) ([]measure.PassCost, error) {
	set, err := s.followUp(ctx, c, Tracing, (*planner).startTraces)
	if set == nil || err != nil {
		return nil, err
	}
	stored, err := s.planner.Data.PassCosts(set.Key, set.Inputs[0].Hash)
	if stored == nil {
		return nil, err
	}
	return stored.Result, nil
}

// UnnamedCosts examines the file of a corpus that Measure has counted. It returns nil where there are no stacks.
func (s *Sweep) UnnamedCosts(ctx context.Context, c *corpus.Corpus) (map[string]measure.CostByCaller, error) {
	set, err := s.followUp(ctx, c, Examining, (*planner).startStacks)
	if set == nil || err != nil {
		return nil, err
	}
	stored, err := s.planner.Data.Stacks(set.ProfileKey(), set.Inputs[0].Hash)
	if stored == nil || stored.Result == nil {
		return nil, err
	}
	return stored.Result.UnnamedCosts(), err
}
