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

// NewSweep takes the pipeline and the depth from the request.
func (b *Bench) NewSweep(request Request, source toolchain.Source, args []string) *Sweep {
	request.Samples = 0
	return &Sweep{b.newPlanner(request), &side{source: source, args: args}}
}

// Measure counts a corpus of one file. Nothing runs beside that file, so a timeout needs no second try.
func (s *Sweep) Measure(ctx context.Context, c *corpus.Corpus, baseTimeout time.Duration) (*measure.Side, error) {
	p := s.planner
	p.request.Corpus, p.request.BaseTimeout = c, baseTimeout
	var err error
	if s.side.runnable {
		err = p.loadSets(s.side)
	} else {
		err = p.prepare(ctx, s.side)
	}
	if err != nil {
		return nil, err
	}
	err = p.countDue(ctx, s.side)
	return s.side.result(), err
}

// PassCosts traces the file of a corpus that Measure has counted. It returns nil where there is no trace.
func (s *Sweep) PassCosts(ctx context.Context, c *corpus.Corpus) ([]measure.PassCost, error) {
	p := s.planner
	if p.profileDepth == ExplainNone {
		return nil, nil
	}
	p.request.Corpus = c
	if err := p.loadSets(s.side); err != nil {
		return nil, err
	}
	set := s.side.sets[0]
	if err := p.trace(ctx, set, set.Inputs); err != nil {
		return nil, err
	}
	stored, err := p.Data.PassCosts(set.Key, set.Inputs[0].Hash)
	if stored == nil {
		return nil, err
	}
	return stored.Result, nil
}
