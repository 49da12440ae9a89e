package bench

import (
	"context"

	"tracker/bench/effects"
	"tracker/bench/history"
	"tracker/measure"
)

// inHistory leaves out uncommitted work, part of a corpus, and experiments with one side's flags.
func (p *planner) inHistory(s *side) bool {
	return s.source.Committed() && p.request.Only == nil && !p.request.SidesHaveOwnArgs()
}

func (p *planner) measured(s *resultSet) history.Measured {
	return history.Measured{ResultSet: &s.ResultSet, Source: s.side.source, Plan: s.plan(), Args: s.side.args,
		Target: p.request.Needs().Target, Files: s.files}
}

// record stores what is never evicted of a side that is done: each benchmark's profile, and the side's history.
func (p *planner) record(s *side) error {
	for _, set := range s.sets {
		if err := p.recordProfiles(set); err != nil {
			return err
		}
	}
	if !p.inHistory(s) {
		return nil
	}
	// What has been measured is recorded even after Ctrl-C.
	ctx, recorder := context.Background(), p.Recorder()
	commit, err := recorder.Place(ctx, s.source)
	if err != nil {
		return err
	}
	if s.problem != nil {
		return recorder.AddFailure(commit, p.request.Pipelines, s.problem)
	}
	for _, set := range s.sets {
		if set.SeriesID, err = recorder.AddPoint(ctx, commit, p.measured(set)); err != nil {
			return err
		}
		if set.SeriesID == 0 {
			continue
		}
		point := measure.PointKey{SeriesID: set.SeriesID, Commit: commit}
		if set.wantsLayouts, err = effects.RecordSteps(p.Data, point, &set.ResultSet); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) recordProfiles(set *resultSet) error {
	if p.request.Only != nil {
		return nil
	}
	for _, inputs := range newPair(set, set).DiagnosedByBenchmark() {
		if err := p.Data.SaveProfileSum(set.ProfileKey(), inputs); err != nil {
			return err
		}
	}
	return nil
}

// recordPasses gives recorded sides their sums per pass, where the request's depth pays for tracing every file.
func (p *planner) recordPasses(ctx context.Context, sides ...*side) error {
	return forAll(ctx, sides, p.startPassSums)
}

func (p *planner) startPassSums(ctx context.Context, g *group, s *side) error {
	if !p.inHistory(s) {
		return nil
	}
	commit, err := p.Data.Commit(s.source.Commit)
	if commit == nil {
		return err
	}
	for _, set := range s.sets {
		inputs := p.profileDepth.toTrace(&newPair(set, set).Pair)
		if len(inputs) == 0 || len(inputs) < len(set.Succeeded()) {
			continue
		}
		series, err := p.Recorder().SeriesID(ctx, p.measured(set))
		if err != nil {
			return err
		}
		point := measure.PointKey{SeriesID: series, Commit: commit.ID}
		lacks, err := p.Data.LacksPassSums(point)
		if err != nil {
			return err
		}
		if !lacks {
			continue
		}
		if err := p.startTraces(ctx, g, set, inputs); err != nil {
			return err
		}
		g.atEnd(func() error { return p.Recorder().AddPassSums(point, &set.ResultSet) })
	}
	return nil
}
