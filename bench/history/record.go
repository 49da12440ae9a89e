package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// A Recorder adds measured commits to the history.
type Recorder struct {
	Data       *store.Store
	Toolchains *toolchain.Provider
}

// Measured is one pipeline's results on a commit, with how they were made.
type Measured struct {
	*measure.ResultSet
	Source toolchain.Source
	Plan   pipeline.Plan
	Target string   // that the toolchain was built for
	Args   []string // the part of the plan's arguments that --arg gave
	// Files are the hashes of the external files that were read.
	Files map[store.ExternalFile]string
}

// A listing is what a series stores of its corpus, as JSON.
type listing struct {
	Inputs []measure.Input `json:"Inputs"`
	measure.Corpus
}

// A definition is what a series stores of how it was measured, as JSON.
type definition struct {
	Pipeline pipeline.Pipeline `json:"Pipeline"`
	Args     []string          `json:"Args"`
	Counter  string            `json:"Counter"`
	Profiled bool              `json:"Explains"`

	Command    string `json:"Command,omitempty"`
	PreparedBy string `json:"PreparedBy,omitempty"`

	Build string `json:"Build"`
	Bin   string `json:"Bin"`
	LLVM  string `json:"LLVM"`
}

// Place stores a commit and the branches that lead to it, and returns its ID.
// It comes before the commit's points, so that no kill leaves a point on no branch.
func (r Recorder) Place(ctx context.Context, source toolchain.Source) (int64, error) {
	commit, err := r.AddCommit(ctx, source)
	if err != nil {
		return 0, err
	}
	placed, err := r.Data.HasPoint(commit.ID)
	if err != nil {
		return 0, err
	}
	// A name that is not the commit's own may be a branch that has moved.
	if placed && commit.HasStableName(source.Name) {
		return commit.ID, nil
	}
	return commit.ID, r.AddBranches(ctx, source.Name)
}

// AddFailure records a failed build, or tools that refused the pipelines.
func (r Recorder) AddFailure(commit int64, pipelines []pipeline.Pipeline, problem error) error {
	const logLines = 60
	failed := measure.FailedCommit{Commit: commit, Reason: "its tools refused the pipeline", Log: problem.Error()}
	if build, ok := errors.AsType[*toolchain.BuildFailure](problem); ok {
		if build.Transient {
			return nil
		}
		failed.Reason = "the build " + cmp.Or(build.Reason, "failed")
		failed.Log = toolchain.FailureLog(build.Log, logLines)
	}
	for _, p := range pipelines {
		failed.Pipeline = p.Name
		if err := r.Data.SaveFailedCommit(failed); err != nil {
			return err
		}
	}
	return nil
}

// AddPoint returns the ID of the point's series. It records nothing unless every input has a lasting outcome.
func (r Recorder) AddPoint(ctx context.Context, commit int64, m Measured) (series int64, err error) {
	point, complete := m.Point()
	if !complete || len(m.Inputs) == 0 {
		return 0, nil
	}
	if series, err = r.addSeries(ctx, m); err != nil {
		return 0, err
	}
	sums := map[string]measure.Sums{measure.Instructions.Name: point.Sums}
	for _, metric := range measure.Metrics {
		if values := metric.Sums(m.Inputs, m.ByInput); slices.Max(values) != measure.NoSum {
			sums[metric.Name] = values
		}
	}
	described, err := json.Marshal(m.Toolchain)
	if err != nil {
		return 0, err
	}
	key := measure.PointKey{SeriesID: series, Commit: commit}
	return series, r.Data.SavePoint(key, m.Key, point.Failed, described, sums)
}

// AddPassSums gives a point the instructions of each pass. It records nothing if
// some input has no trace, since the sums would then look like an improvement.
func (r Recorder) AddPassSums(point measure.PointKey, set *measure.ResultSet) error {
	sums, detail := map[string]int64{}, measure.PassesOnly
	for _, in := range set.Inputs {
		if set.ByInput[in.Hash].Status != measure.OK {
			continue
		}
		costs, err := r.Data.PassCosts(set.Key, in.Hash)
		if costs == nil || costs.Result == nil {
			return err
		}
		if measure.HasAnalyses(costs.Result) {
			detail = measure.PassesAndAnalyses
		}
		for _, pass := range costs.Result {
			sums[pass.Name] += pass.Instructions
		}
	}
	return r.Data.SavePassSums(point, detail, sums)
}

// SeriesID returns 0 for a series that is not stored.
func (r Recorder) SeriesID(ctx context.Context, m Measured) (int64, error) {
	key, err := r.seriesKey(ctx, m)
	if err != nil {
		return 0, err
	}
	return r.Data.SeriesID(key)
}

func (r Recorder) addSeries(ctx context.Context, m Measured) (int64, error) {
	key, err := r.seriesKey(ctx, m)
	if err != nil {
		return 0, err
	}
	if id, err := r.Data.SeriesID(key); id != 0 || err != nil {
		return id, err
	}
	build := r.Toolchains.SettingsOf(m.Source)
	names, namesErr := json.Marshal(measure.BenchmarkNames(m.Inputs))
	content, contentErr := json.Marshal(listing{m.Inputs, m.Corpus})
	defined, definedErr := json.Marshal(definition{
		Pipeline: m.Plan.Pipeline, Args: m.Args, Counter: m.Counter, Profiled: m.Profiled,
		Command: m.Pipeline.Command, PreparedBy: m.Pipeline.PreparedBy,
		Build: build.Build, Bin: build.Bin, LLVM: build.LLVM,
	})
	if err := errors.Join(namesErr, contentErr, definedErr); err != nil {
		return 0, err
	}
	return r.Data.SaveSeries(key, store.Listing{Corpus: m.Plan.Corpus.Name, Benchmarks: names, Content: content}, defined)
}

// A storedSeries is a series with all that was recorded of it.
type storedSeries struct {
	measure.Series
	corpus     measure.Corpus
	definition definition
}

func loadSeries(data *store.Store, id int64) (*storedSeries, error) {
	row, err := data.Series(id)
	if err != nil {
		return nil, err
	}
	var (
		s       storedSeries
		content listing
	)
	if err := json.Unmarshal(row.Content, &content); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(row.Definition, &s.definition); err != nil {
		return nil, err
	}
	content.Limits = corpus.DefaultLimits(row.Corpus)
	s.corpus = content.Corpus
	s.Series = measure.Series{
		ID: id, SeriesKey: row.SeriesKey, Corpus: row.Corpus, CounterName: s.definition.Counter, Limits: content.Limits,
		Inputs: content.Inputs, Benchmarks: measure.BenchmarkNames(content.Inputs),
		Profiled: s.definition.Profiled, KnownTool: s.definition.Pipeline.Tool.Known(),
	}
	return &s, nil
}
