package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// A RecordedCorpus is what a comparison from the history needs of a corpus.
type RecordedCorpus struct {
	Inputs   []pipeline.Input `json:"Inputs"`
	Clang    string           `json:"Clang"`
	Warnings []string         `json:"Warnings"`
	Frozen   bool             `json:"Frozen"`
	Links    int              `json:"Links"`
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
	failed := store.FailedCommit{Commit: commit, Reason: "its tools refused the pipeline", Log: problem.Error()}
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
func (s *Series) failed() (failed store.Positions, complete bool) {
	for i, in := range s.Inputs {
		switch m, measured := s.ByInput[in.Hash]; {
		case !measured || m.Transient:
			return "", false
		case m.Status != store.OK:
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
	sums := map[string]store.Sums{}
	for _, stat := range Stats {
		if values := stat.Sums(series.Inputs, series.ByInput); slices.Max(values) != store.NoSum || stat.Name == Instructions.Name {
			sums[stat.Name] = values
		}
	}
	t := side.Toolchain
	described, err := json.Marshal(RecordedToolchain{t.Fingerprint, t.Version, t.Vendor, t.Assertions, series.HasStatistics})
	if err != nil {
		return err
	}
	return b.Data.SavePoint(store.PointKey{Configuration: id, Commit: commit}, series.Setup, failed, described, sums)
}

// Points returns what the history has of each series of a side that was just
// measured, in instructions, or nil if some input has no lasting outcome.
func (b *Bench) Points(ctx context.Context, side *Side) (points []store.Point, err error) {
	for _, series := range side.Series {
		failed, complete := series.failed()
		_, configuration, err := b.configuration(ctx, side, series)
		if !complete || err != nil {
			return nil, err
		}
		points = append(points, store.Point{PointKey: store.PointKey{Configuration: configuration}, Failed: failed, Sums: Instructions.Sums(series.Inputs, series.ByInput)})
	}
	return points, nil
}

// configuration gives the number 0 to one that is not stored.
func (b *Bench) configuration(ctx context.Context, side *Side, series *Series) (c store.Configuration, id int64, err error) {
	var inputs []string
	for _, in := range series.Inputs {
		inputs = append(inputs, in.Benchmark, in.Name, in.Hash)
	}
	c = store.Configuration{Pipeline: series.Name, Counter: series.Setup.Counter, Invocation: series.Setup.Invocation, Listing: store.Key(inputs...)}
	if c.Recipe, err = b.Toolchains.Recipe(ctx, side.Source, side.Toolchain, pipeline.Needs(series.Pipeline)); err == nil {
		id, err = b.Data.ConfigurationID(c)
	}
	return c, id, err
}

func (b *Bench) saveConfiguration(c store.Configuration, side *Side, series *Series) (int64, error) {
	corpus, tools := series.Corpus, b.Toolchains.SettingsOf(side.Source)
	names, namesErr := json.Marshal(pipeline.BenchmarkNames(series.Inputs))
	content, contentErr := json.Marshal(RecordedCorpus{series.Inputs, corpus.Clang, corpus.Warnings, corpus.Tree != "", len(corpus.Links)})
	defined, definedErr := json.Marshal(RecordedSettings{series.Pipeline, side.Args, b.Counter.Name(), b.Counter.Profiles(), tools.Build, tools.Bin, tools.LLVM})
	if err := errors.Join(namesErr, contentErr, definedErr); err != nil {
		return 0, err
	}
	return b.Data.SaveConfiguration(c, store.Listing{Corpus: corpus.Name, Benchmarks: names, Content: content}, defined)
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
	key := store.PointKey{Configuration: configuration, Commit: commit}
	if lacks, err := r.Data.LacksPassSums(key); !lacks {
		return err
	}
	if err := r.trace(ctx, side, series, inputs); err != nil {
		return err
	}
	sums, tracing := map[string]int64{}, store.PassesOnly
	for _, in := range series.Inputs {
		if series.ByInput[in.Hash].Status != store.OK {
			continue
		}
		// Without one file's passes the sums would look like an improvement.
		trace, err := loadTrace(r.Data, series, in)
		if trace == nil || trace.Result == nil {
			return err
		}
		if pipeline.HasAnalyses(trace.Result) {
			tracing = store.PassesAndAnalyses
		}
		for _, pass := range trace.Result {
			sums[pass.Name] += pass.Instructions
		}
	}
	return r.Data.SavePassSums(key, tracing, sums)
}
