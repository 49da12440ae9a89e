package bench

import (
	"context"
	"time"

	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline/toolchain"
)

// A Sweep measures one toolchain under one pipeline, on one corpus after another. It adds nothing to the history.
type Sweep struct {
	planner *planner
	side    *side
}

// NewSweep returns the sweep of the old side, 0, or of the new. The other may be nil.
// It takes the pipeline, the arguments and the depth from the request.
func (b *Bench) NewSweep(request Request, sources [2]*toolchain.Source, own int) *Sweep {
	request.Samples = 0
	s := &Sweep{planner: b.newPlanner(request)}
	for i, source := range sources {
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

func (s *Sweep) use(ctx context.Context, c *corpus.Corpus) error {
	p := s.planner
	p.request.Corpus, p.prepared = c, nil
	p.request.Use(p.request.Pipelines...)
	return p.prepareInputs(ctx, s.side, nil)
}

// Measure counts a corpus of one file. Nothing runs beside that file, so a timeout needs no second try.
func (s *Sweep) Measure(ctx context.Context, c *corpus.Corpus, baseTimeout time.Duration) (*measure.Side, error) {
	p := s.planner
	p.request.BaseTimeout = baseTimeout
	if err := s.use(ctx, c); err != nil {
		return nil, err
	}
	var err error
	if s.side.runnable {
		err = p.loadSets(s.side)
	} else {
		err = p.loadOrBuild(ctx, s.side)
	}
	if err != nil {
		return nil, err
	}
	if err := p.countDue(ctx, s.side); err != nil {
		return nil, err
	}
	// A curve's profiles are compared with each other, so those from an earlier run need the present naming.
	set := s.side.sets[0]
	if err := p.updateNaming(ctx, set); err != nil {
		return nil, err
	}
	err = p.restoreProfiles(ctx, newPair(set, set), set)
	return s.side.result(), err
}

// counted returns the set of a corpus that Measure has counted, or nil if no cause is to be looked for.
func (s *Sweep) counted(ctx context.Context, c *corpus.Corpus) (*resultSet, error) {
	if s.planner.profileDepth == ExplainNone {
		return nil, nil
	}
	if err := s.use(ctx, c); err != nil {
		return nil, err
	}
	if err := s.planner.loadSets(s.side); err != nil {
		return nil, err
	}
	return s.side.sets[0], s.planner.updateNaming(ctx, s.side.sets[0])
}

// PassCosts traces the file of a corpus that Measure has counted. It returns nil where there is no trace.
func (s *Sweep) PassCosts(ctx context.Context, c *corpus.Corpus) ([]measure.PassCost, error) {
	set, err := s.counted(ctx, c)
	if set == nil || err != nil {
		return nil, err
	}
	start := func(ctx context.Context, g *group) error { return s.planner.startTraces(ctx, g, set, set.Inputs) }
	if err := together(ctx, start); err != nil {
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
	set, err := s.counted(ctx, c)
	if set == nil || err != nil {
		return nil, err
	}
	start := func(ctx context.Context, g *group) error { return s.planner.startStacks(ctx, g, set, set.Inputs) }
	if err := together(ctx, start); err != nil {
		return nil, err
	}
	stored, err := s.planner.Data.Stacks(set.ProfileKey(), set.Inputs[0].Hash)
	if stored == nil || stored.Result == nil {
		return nil, err
	}
	return stored.Result.UnnamedCosts(), err
}
