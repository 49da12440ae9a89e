package bench

import (
	"errors"
	"slices"

	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// A side is the planner's work on one toolchain.
type side struct {
	source toolchain.Source
	args   []string

	tools    *toolchain.Toolchain
	runnable bool // the files of tools are there, and not only their record
	sets     []*resultSet
	problem  error // why there are no sets
}

// A resultSet is the planner's work on one pipeline of a side.
type resultSet struct {
	measure.ResultSet
	side     *side
	pipeline pipeline.Pipeline // with the side's arguments
	corpus   *corpus.Corpus

	baseKey measure.Key                   // Key without the external files
	files   map[store.ExternalFile]string // the hashes of the external files, and of those that arguments name
}

func (s *resultSet) plan() pipeline.Plan {
	return pipeline.Plan{Pipeline: s.pipeline, Tools: s.side.tools, Corpus: s.corpus}
}

func (s *resultSet) label() string { return s.pipeline.Name + " on " + s.side.source.Name }

// A pair is one pipeline on the old and the new side.
type pair struct {
	measure.Pair
	from, to *resultSet
}

func newPair(from, to *resultSet) *pair {
	return &pair{measure.Pair{From: &from.ResultSet, To: &to.ResultSet}, from, to}
}

func pairsOf(from, to *side) (pairs []*pair) {
	for _, set := range from.sets {
		if other := to.set(set.pipeline.Name); other != nil {
			pairs = append(pairs, newPair(set, other))
		}
	}
	return pairs
}

func (s *side) set(pipeline string) *resultSet {
	for _, set := range s.sets {
		if set.pipeline.Name == pipeline {
			return set
		}
	}
	return nil
}

func (s *side) fail(problem error) { s.problem, s.sets = problem, nil }

func (s *side) result() *measure.Side {
	result := &measure.Side{
		Name: s.source.Name, StableName: s.source.StableName(), Commit: s.source.Commit, Subject: s.source.Subject,
		Args: s.args, Problem: s.problem,
	}
	if failure, ok := errors.AsType[*toolchain.BuildFailure](s.problem); ok {
		result.BuildLog = failure.Log
	}
	for _, set := range s.sets {
		result.Sets = append(result.Sets, &set.ResultSet)
	}
	return result
}

// measuredEnds returns the first and the last side that have no problem, or nils.
func measuredEnds(sides []*side) (from, to *side) {
	measured := slices.DeleteFunc(slices.Clone(sides), func(s *side) bool { return s.problem != nil })
	if len(measured) == 0 {
		return nil, nil
	}
	return measured[0], measured[len(measured)-1]
}

func isBuildFailure(err error) bool { return errors.As(err, new(*toolchain.BuildFailure)) }
