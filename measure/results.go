// Package measure is the data model: what was measured, under which key, and
// what came of it. It imports nothing of the project, and does no I/O.
package measure

import "slices"

// Results hold all that a comparison is made from.
type Results struct {
	Corpus string // as reports name it
	Metric Metric
	Each   bool    // Sides has every commit of a range
	Sides  []*Side // the old side first, the new side last
	Pairs  []*Pair // of the two measured ends, one for each pipeline

	Command  string   // repeats the run in a shell
	Warnings []string // about how the run was set up
}

// Ends returns the first and the last side.
func (r *Results) Ends() (from, to *Side) { return r.Sides[0], r.Sides[len(r.Sides)-1] }

// MeasuredEnds returns the first and the last side that have measurements, or nils.
func (r *Results) MeasuredEnds() (from, to *Side) {
	for _, side := range r.Sides {
		if side.Problem != nil {
			continue
		}
		if from == nil {
			from = side
		}
		to = side
	}
	return from, to
}

// A Side is one toolchain's part of the results.
type Side struct {
	Name       string // as the user knows it
	StableName string // a name that no branch can move
	Commit     string // empty unless it was built from a revision
	Tree       string // the git tree of uncommitted work on top of Commit, if any
	Subject    string
	Args       []string
	Sets       []*ResultSet // one for each pipeline

	// Problem says why a commit of a range has no Sets. If it did not build, BuildLog is the log's path.
	Problem  error
	BuildLog string
}

// Set returns the side's results under a pipeline, or nil.
func (s *Side) Set(pipeline string) *ResultSet {
	for _, set := range s.Sets {
		if set.Pipeline.Name == pipeline {
			return set
		}
	}
	return nil
}

// A ResultSet is the measurements of one pipeline on one side.
type ResultSet struct {
	Key       Key
	SeriesID  int64 // of its series in the history, or 0
	Pipeline  Pipeline
	Toolchain Toolchain
	Corpus    Corpus
	Counter   string // its name
	Profiled  bool   // the counter gives profiles and pass costs
	Naming    Naming // of its profiles; zero if unknown

	Inputs  []Input                // in the order of display
	ByInput map[string]Measurement // by an input's hash

	// StepEffects are those of the step from the measured commit before, in a range of commits.
	StepEffects LayoutEffects
}

func (s *ResultSet) ProfileKey() ProfileKey { return ProfileKey{s.Key, s.Naming} }

// Succeeded returns the distinct inputs that have a count.
func (s *ResultSet) Succeeded() []Input {
	return slices.DeleteFunc(Distinct(s.Inputs), func(in Input) bool { return s.ByInput[in.Hash].Status != OK })
}

// Cost sums the instructions of inputs that succeeded.
func (s *ResultSet) Cost(inputs ...Input) (instructions float64) {
	for _, in := range inputs {
		instructions += float64(*s.ByInput[in.Hash].Instructions)
	}
	return instructions
}

// Point returns the set as a point of its series, in instructions. It reports
// false if some input is unmeasured, or failed for a transient reason.
func (s *ResultSet) Point() (Point, bool) {
	point := Point{PointKey: PointKey{SeriesID: s.SeriesID}, Sums: Instructions.Sums(s.Inputs, s.ByInput)}
	for i, in := range s.Inputs {
		m, measured := s.ByInput[in.Hash]
		if !measured || m.Transient {
			return Point{}, false
		}
		if m.Status != OK {
			point.Failed = point.Failed.With(i)
		}
	}
	return point, true
}
