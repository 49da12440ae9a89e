package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// A RecordedCorpus is what a comparison from the history needs of a corpus.
type RecordedCorpus struct {
	Inputs   []measure.Input `json:"Inputs"`
	Clang    string          `json:"Clang"`
	Warnings []string        `json:"Warnings"`
	Frozen   bool            `json:"Frozen"`
	Links    int             `json:"Links"`
}

// RecordedSettings are what it needs of a pipeline, and of how that was measured.
type RecordedSettings struct {
	Pipeline pipeline.Pipeline `json:"Pipeline"`
	Args     []string          `json:"Args"`
	Counter  string            `json:"Counter"`
	Explains bool              `json:"Explains"`

	Build string `json:"Build"`
	Bin   string `json:"Bin"`
	LLVM  string `json:"LLVM"`
}

// A RecordedToolchain is what it needs of a toolchain.
type RecordedToolchain struct {
	Fingerprint   string `json:"Fingerprint"`
	Version       string `json:"Version"`
	Vendor        string `json:"Vendor"`
	Assertions    bool   `json:"Assertions"`
	HasStatistics bool   `json:"HasStatistics"`
}

// logLines is how much of a failed build's log the history keeps.
const logLines = 60

// inHistory leaves out uncommitted work, part of a corpus, and experiments with one side's flags.
func (r Request) inHistory(side *Side) bool {
	return side.Source.Committed() && r.Only == nil && len(r.FromArgs)+len(r.ToArgs) == 0
}

// record adds a side that is complete, or that failed to build, to the history.
func (b *Bench) record(request Request, side *Side) error {
	if !request.inHistory(side) {
		return nil
	}
	// What has been measured is recorded even after Ctrl-C.
	ctx := context.Background()
	commit, err := b.Toolchains.Remember(ctx, side.Source)
	if err != nil {
		return err
	}
	// Branches come first, so that no kill leaves a point that none leads to.
	// A name that is not the commit's own may be a branch that has moved.
	placed, err := b.Data.HasPoint(commit.ID)
	if err == nil && (!placed || !commit.GoesBy(side.Source.Name)) {
		err = b.Toolchains.RememberBranches(ctx, side.Source.Name)
	}
	if err == nil && side.Problem != nil {
		err = b.recordFailure(request, commit.ID, side.Problem)
	}
	for i := 0; i < len(side.Series) && err == nil; i++ {
		err = b.recordPoint(ctx, commit.ID, side, side.Series[i])
	}
	return err
}

func (b *Bench) recordFailure(request Request, commit int64, problem error) error {
	failed := measure.FailedCommit{Commit: commit, Reason: "its tools refused the pipeline", Log: problem.Error()}
	if build, ok := errors.AsType[*toolchain.BuildFailure](problem); ok {
		if build.Transient {
			return nil
		}
		failed.Reason, failed.Log = "the build "+cmp.Or(build.Reason, "failed"), toolchain.LogTail(build.Log, logLines)
	}
	for _, p := range request.Pipelines {
		failed.Pipeline = p.Name
		if err := b.Data.SaveFailedCommit(failed); err != nil {
			return err
		}
	}
	return nil
}

// failed returns the inputs that failed, unless some input has no lasting outcome.
func (s *Series) failed() (failed measure.Positions, complete bool) {
	for i, in := range s.Inputs {
		switch m, measured := s.ByInput[in.Hash]; {
		case !measured || m.Transient:
			return "", false
		case m.Status != measure.OK:
			failed = failed.With(i)
		}
	}
	return failed, true
}

func (b *Bench) recordPoint(ctx context.Context, commit int64, side *Side, series *Series) error {
	failed, complete := series.failed()
	if !complete || len(series.Inputs) == 0 {
		return nil
	}
	configuration, id, err := b.configuration(ctx, side, series)
	if id == 0 && err == nil {
		id, err = b.saveConfiguration(configuration, side, series)
	}
	if err != nil {
		return err
	}
	sums := map[string]measure.Sums{}
	for _, stat := range measure.Metrics {
		if values := stat.Sums(series.Inputs, series.ByInput); slices.Max(values) != measure.NoSum || stat.Name == measure.Instructions.Name {
			sums[stat.Name] = values
		}
	}
	t := side.Toolchain
	described, err := json.Marshal(RecordedToolchain{t.Fingerprint, t.Version, t.Vendor, t.Assertions, series.HasStatistics})
	if err != nil {
		return err
	}
	return b.Data.SavePoint(measure.PointKey{SeriesID: id, Commit: commit}, series.Key, failed, described, sums)
}

// Points returns what the history has of each series of a side that was just
// measured, in instructions, or nil if some input has no lasting outcome.
func (b *Bench) Points(ctx context.Context, side *Side) (points []measure.Point, err error) {
	for _, series := range side.Series {
		failed, complete := series.failed()
		_, configuration, err := b.configuration(ctx, side, series)
		if !complete || err != nil {
			return nil, err
		}
		points = append(points, measure.Point{PointKey: measure.PointKey{SeriesID: configuration}, Failed: failed, Sums: measure.Instructions.Sums(series.Inputs, series.ByInput)})
	}
	return points, nil
}

// configuration gives the number 0 to one that is not stored.
func (b *Bench) configuration(ctx context.Context, side *Side, series *Series) (c measure.SeriesKey, id int64, err error) {
	var inputs []string
	for _, in := range series.Inputs {
		inputs = append(inputs, in.Benchmark, in.Name, in.Hash)
	}
	c = measure.SeriesKey{Pipeline: series.Name, Counter: series.Key.Counter, Invocation: series.Key.Invocation, Listing: measure.Hash(inputs...)}
	needs := pipeline.Needs(series.Pipeline)
	needs.Target = series.Corpus.Target
	if c.Recipe, err = b.Toolchains.Recipe(ctx, side.Source, side.Toolchain, needs); err == nil {
		id, err = b.Data.SeriesID(c)
	}
	return c, id, err
}

func (b *Bench) saveConfiguration(c measure.SeriesKey, side *Side, series *Series) (int64, error) {
	corpus, tools := series.Corpus, b.Toolchains.SettingsOf(side.Source)
	names, namesErr := json.Marshal(measure.BenchmarkNames(series.Inputs))
	content, contentErr := json.Marshal(RecordedCorpus{series.Inputs, corpus.Clang, corpus.Warnings, corpus.Tree != "", len(corpus.Links)})
	defined, definedErr := json.Marshal(RecordedSettings{series.Pipeline, side.Args, b.Counter.Name(), b.Counter.Profiles(), tools.Build, tools.Bin, tools.LLVM})
	if err := errors.Join(namesErr, contentErr, definedErr); err != nil {
		return 0, err
	}
	return b.Data.SaveSeries(c, store.Listing{Corpus: corpus.Name, Benchmarks: names, Content: content}, defined)
}

// recordPasses gives a recorded side its sums per pass, where the request's
// depth pays for tracing every file.
func (r *run) recordPasses(ctx context.Context, side *Side) error {
	if !r.request.inHistory(side) || !r.Counter.Profiles() {
		return nil
	}
	commit, err := r.Data.Commit(side.Source.Commit)
	for i := 0; i < len(side.Series) && commit != nil && err == nil; i++ {
		err = r.sumPasses(ctx, commit.ID, side, side.Series[i])
	}
	return err
}

func (r *run) sumPasses(ctx context.Context, commit int64, side *Side, series *Series) error {
	inputs := pair{series, series}.toTrace(r.request.Explain)
	if len(inputs) == 0 || len(inputs) < len(series.succeeded()) {
		return nil
	}
	_, configuration, err := r.configuration(ctx, side, series)
	if err != nil {
		return err
	}
	key := measure.PointKey{SeriesID: configuration, Commit: commit}
	if lacks, err := r.Data.LacksPassSums(key); !lacks {
		return err
	}
	if err := r.trace(ctx, side, series, inputs); err != nil {
		return err
	}
	sums, tracing := map[string]int64{}, measure.PassesOnly
	for _, in := range series.Inputs {
		if series.ByInput[in.Hash].Status != measure.OK {
			continue
		}
		// Without one file's passes the sums would look like an improvement.
		trace, err := loadTrace(r.Data, series, in)
		if trace == nil || trace.Result == nil {
			return err
		}
		if measure.HasAnalyses(trace.Result) {
			tracing = measure.PassesAndAnalyses
		}
		for _, pass := range trace.Result {
			sums[pass.Name] += pass.Instructions
		}
	}
	return r.Data.SavePassSums(key, tracing, sums)
}
