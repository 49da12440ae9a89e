package bench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"tracker/bench/effects"
	"tracker/corpus"
	"tracker/internal/proc"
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

	wantsLayouts bool // other commits' layout runs do not cover its steps in the history
}

func (s *resultSet) plan() pipeline.Plan {
	return pipeline.Plan{Pipeline: s.pipeline, Tools: s.side.tools, Corpus: s.corpus}
}

// clone returns a copy that can take in counts while the planner reads the original.
func (s *resultSet) clone() *resultSet {
	c := *s
	c.ByInput, c.files = maps.Clone(s.ByInput), maps.Clone(s.files)
	return &c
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

// setsApartFrom leaves out the sets for which the measurements of another side may serve.
func (s *side) setsApartFrom(other *side) []*resultSet {
	return slices.DeleteFunc(slices.Clone(s.sets), func(set *resultSet) bool {
		return slices.ContainsFunc(other.sets, func(o *resultSet) bool { return o.baseKey == set.baseKey })
	})
}

func (s *side) fail(problem error) { s.problem, s.sets = problem, nil }

func (s *side) result() *measure.Side {
	result := &measure.Side{
		Name: s.source.Name, StableName: s.source.StableName(), Commit: s.source.Commit, Subject: s.source.Subject,
		Tree: s.source.Tree, Args: s.args, Problem: s.problem,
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

// unmeasured is the error for results that are not stored.
type unmeasured string

func (u unmeasured) Error() string {
	return string(u) + "; use tracker run with the same names and flags first"
}

func isUnmeasured(err error) bool { return errors.As(err, new(unmeasured)) }

// A lookUp is Provider.Stored or Provider.StoredForDisplay.
type lookUp func(context.Context, toolchain.Source, toolchain.Needs) (*toolchain.Toolchain, error)

// loadComplete gives a side its stored measurements, and fails unless every input has one. It builds nothing.
func (p *planner) loadComplete(ctx context.Context, s *side, find lookUp) (err error) {
	if s.tools, err = find(ctx, s.source, p.request.Needs()); err != nil {
		return err
	}
	if s.tools == nil {
		return unmeasured(s.source.Name + ", as it is now, has not been measured")
	}
	if err := p.prepareInputs(ctx, s, find); err != nil {
		return err
	}
	if err := p.loadSets(s); err != nil {
		return err
	}
	for _, set := range s.sets {
		missing := 0
		for _, in := range set.Inputs {
			if _, stored := set.ByInput[in.Hash]; !stored {
				missing++
			}
		}
		if missing > 0 {
			return unmeasured(fmt.Sprintf("%d of the %d files of %s have not been measured with %s",
				missing, len(set.Inputs), p.request.Corpus.Name, set.label()))
		}
	}
	return nil
}

// loadSets gives a side a set for each pipeline, with what is stored for its tools.
func (p *planner) loadSets(s *side) (err error) {
	s.sets = nil
	for _, pipe := range p.request.Pipelines {
		set := &resultSet{side: s, pipeline: pipe.With(s.args), corpus: p.request.Corpus}
		set.ResultSet = measure.ResultSet{
			Pipeline: set.pipeline.Describe(), Corpus: set.corpus.Describe(),
			Counter: p.Counter.Name(), Profiled: p.Counter.Profiles(),
			Toolchain: measure.Toolchain{
				Fingerprint: s.tools.Fingerprint, Version: s.tools.Version, Vendor: s.tools.Vendor,
				Assertions: s.tools.Assertions, HasStatistics: s.tools.HasStatistics(pipe.Tool),
			},
		}
		set.Pipeline.Overrides = append(set.Pipeline.Overrides, pipe.IgnoredVariables(set.corpus)...)
		if prepared, ok := p.prepared[pipe.Name]; ok {
			set.corpus, set.Pipeline.PreparedBy = prepared.Corpus, prepared.by
		}
		if set.Inputs, err = p.inputsOf(pipe, set.corpus); err != nil {
			return err
		}
		set.Pipeline.Command = set.plan().CommandLine(set.Inputs)
		if err := p.setBaseKey(set); err != nil {
			return err
		}
		if err := p.updateKey(set); err != nil {
			return fmt.Errorf("%s: %w", s.source.Name, err)
		}
		if err := p.loadNaming(set); err != nil {
			return err
		}
		s.sets = append(s.sets, set)
	}
	return nil
}

// inputsOf returns the inputs of a pipeline that the request asks for.
func (p *planner) inputsOf(pipe pipeline.Pipeline, c *corpus.Corpus) ([]measure.Input, error) {
	if len(c.Files) == 0 {
		return nil, nil
	}
	inputs, err := pipe.Inputs(c)
	unwanted := func(in measure.Input) bool {
		return p.request.Only != nil && !slices.Contains(p.request.Only, in.Path())
	}
	return slices.DeleteFunc(inputs, unwanted), err
}

// setBaseKey spells out all of a set's key that is known before its tool runs.
func (p *planner) setBaseKey(set *resultSet) error {
	var commands []string
	for _, command := range set.pipeline.KeyCommands(set.side.tools) {
		commands = append(commands, shellquote.Join(command...))
	}
	invocation := strings.Join(commands, " | ")
	// The external files of a key are shared by its inputs, and one corpus's headers are no concern of another's.
	if set.plan().SeesMachine() {
		invocation += " # for " + set.corpus.Files[0].FullName()
	}
	set.files = map[store.ExternalFile]string{}
	for _, path := range set.pipeline.NamedFiles() {
		hash, err := p.Data.HashFile(path)
		if err != nil {
			return err
		}
		set.files[store.ExternalFile{Path: path}] = hash
		invocation += " # with file " + hash
	}
	tools := set.side.tools.Key(pipeline.Needs(set.pipeline))
	set.baseKey = measure.Key{Toolchain: tools, Invocation: invocation, Counter: p.Counter.Identity()}
	return nil
}

// measurements returns what is stored under a key, as a run under MaxMemory would have found it.
func (p *planner) measurements(key measure.Key) (map[string]measure.Measurement, error) {
	byInput, err := p.Data.Measurements(key)
	for input, m := range byInput {
		byInput[input] = p.withinMaxMemory(m)
	}
	return byInput, err
}

func (p *planner) withinMaxMemory(m measure.Measurement) measure.Measurement {
	if p.MaxMemory == 0 || m.Memory == nil || *m.Memory <= p.MaxMemory {
		return m
	}
	exhausted := &proc.OutOfMemory{Held: *m.Memory, Total: *m.Memory, Limit: p.MaxMemory}
	return measure.Measurement{
		Input: m.Input, Method: m.Method, Status: measure.Error, Message: exhausted.Error(), MemoryLimit: &p.MaxMemory,
	}
}

// results adds to the sides' measurements the stored diagnostics, and the rounds of the first machine that has them.
func (p *planner) results(ctx context.Context, sides []*side, machines ...string) (*measure.Results, error) {
	if from, to := measuredEnds(sides); from != to && from.source.Commit != "" && to.source.Commit != "" {
		// The noise is that of the old side's series, since the new side may have flags of its own.
		for _, set := range from.sets {
			id, err := p.Recorder().SeriesID(ctx, p.measured(set))
			if err != nil {
				return nil, err
			}
			set.SeriesID = id
		}
	}
	results := &measure.Results{Corpus: p.request.Corpus.Name, Metric: p.request.Metric, Each: p.request.Each}
	for _, s := range sides {
		results.Sides = append(results.Sides, s.result())
	}
	var rounds store.RoundsQuery
	if from, to := results.Ends(); p.request.Samples > 0 && from.Problem == nil && to.Problem == nil {
		rounds = store.RoundsQuery{Machines: machines, Limit: p.request.Samples}
	}
	return results, effects.LoadResults(p.Data, results, rounds)
}
