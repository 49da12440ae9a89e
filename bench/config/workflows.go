package config

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"tracker/analysis/compare"
	"tracker/analysis/growth"
	"tracker/bench"
	"tracker/bench/history"
	"tracker/bench/scale"
	"tracker/corpus"
	"tracker/counter"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// NewRequest returns the request that the settings describe, but for its two sides.
func (s *Settings) NewRequest(data *store.Store) (request bench.Request, err error) {
	request = bench.Request{
		Args:     pipeline.ExpandResponseFiles(s.Args),
		FromArgs: pipeline.ExpandResponseFiles(s.FromArgs),
		ToArgs:   pipeline.ExpandResponseFiles(s.ToArgs),
		Each:     s.Each, Samples: s.Samples, Calibrate: s.Calibrate, Explain: bench.Depth(s.Explain),
	}
	// A faulty definition would leave FilePatterns empty, and the corpus would get the blame.
	if _, err := pipeline.Select(s.Pipelines, s.Passes, s.Defined); err != nil {
		return request, err
	}
	s.takeAsCorpus(data)
	if request.Corpus, err = corpus.Load(s.CorpusLocation(), data, s.FilePatterns()...); err != nil {
		return request, err
	}
	request.Corpus.Name = s.Corpus
	s.includeFromOrigin(request.Corpus)
	if s.Corpus == corpus.Stress {
		request.BaseTimeout = bench.QuickTimeout
	}
	if info, err := os.Stat(s.CorpusLocation()); err == nil && !info.IsDir() && corpus.IsPath(s.Corpus, data) {
		s.fitToOneFile(&request, info)
	}
	pipelines, err := pipeline.SelectFor(request.Corpus, s.Pipelines, s.Passes, s.Defined)
	if err != nil {
		return request, err
	}
	request.Use(pipelines...)
	request.Metric, err = measure.MetricNamed(s.Metric)
	if s.Samples == 0 && request.Metric.OfSample != nil {
		inputs := len(request.Corpus.Files) + len(request.Corpus.Links)
		request.Samples = max(bench.DefaultSamples, compare.SamplesNeeded(inputs))
	}
	return request, err
}

// includeFromOrigin lets the copy of a corpus include what lies around its original.
func (s *Settings) includeFromOrigin(c *corpus.Corpus) {
	for i, file := range c.Files {
		if file.IncludeDir == "" || s.CorpusOrigin == "" {
			continue
		}
		if within, err := filepath.Rel(s.CorpusPath, file.IncludeDir); err == nil {
			c.Files[i].IncludeDir = filepath.Join(s.CorpusOrigin, within)
		}
	}
}

// fitToOneFile adapts the settings to a corpus that is one loose file.
func (s *Settings) fitToOneFile(request *bench.Request, info fs.FileInfo) {
	// A command that is pasted from a bug report names the file too.
	request.Args = slices.DeleteFunc(slices.Clone(request.Args), func(arg string) bool {
		named, err := os.Stat(arg)
		return err == nil && os.SameFile(named, info)
	})
	if !s.Given("corpus") && s.Corpus != s.NamedFile || s.pipelinesGiven() {
		return
	}
	// The pipelines in tracker.toml are for its own corpus, and may not take this file.
	selected, _ := pipeline.Select(s.Pipelines, s.Passes, s.Defined) // SelectFor reports the error
	takes := func(p pipeline.Pipeline) bool {
		_, err := p.Inputs(request.Corpus)
		return err == nil
	}
	if request.Corpus.Files[0].Pipeline != "" && !slices.ContainsFunc(selected, takes) {
		s.Pipelines, s.Passes = nil, nil
	}
}

// FilePatterns match the loose files besides IR that the chosen pipelines take.
func (s *Settings) FilePatterns() (patterns []string) {
	selected, _ := pipeline.Select(s.Pipelines, s.Passes, s.Defined) // NewRequest reports the error
	for _, p := range selected {
		patterns = append(patterns, p.FilePatterns()...)
	}
	return patterns
}

// Tools returns those that the pipelines in tracker.toml name.
func (s *Settings) Tools() (tools []toolchain.Tool) {
	for _, definition := range s.Defined {
		if tool := toolchain.Tool(definition.Tool); tool.Valid() {
			tools = append(tools, tool)
		}
	}
	return tools
}

// NewBench returns a bench that works on this machine.
func (s *Settings) NewBench(toolchains *toolchain.Provider, c counter.Counter, timeout time.Duration) *bench.Bench {
	return &bench.Bench{
		Data: toolchains.Data, Toolchains: toolchains, Counter: c,
		Executor: &bench.Local{Data: toolchains.Data, Toolchains: toolchains, Counter: c, Jobs: s.Jobs},
		Jobs:     s.Jobs, Timeout: timeout, RetryFailed: s.RetryFailed, MaxMemory: s.limits.Memory, CacheLimit: s.CacheLimit,
	}
}

func (s *Settings) NewProvider(data *store.Store) *toolchain.Provider {
	p := &toolchain.Provider{
		Data: data, Repo: s.Repo, BuildSettings: s.BuildSettings(), RetryFailed: s.RetryFailed, Secret: s.TokenPath(data),
	}
	if s.Rebuild {
		p.RebuildSince = time.Now()
	}
	return p
}

// TokenPath is the file in which --listen keeps the cluster's credential.
func (s *Settings) TokenPath(data *store.Store) string {
	return cmp.Or(s.TokenFile, data.Path(defaultTokenFile))
}

// HistoryQuery narrows by flags alone, since tracker.toml says what to measure next and not what was.
func (s *Settings) HistoryQuery(branch string) (query history.Query, err error) {
	query.Branch = branch
	if s.pipelinesGiven() {
		query.Pipelines = slices.Concat(s.Pipelines, s.Passes)
	}
	if s.Given("corpus") {
		query.Corpus = s.Corpus
	}
	query.Metric, err = measure.MetricNamed(s.Metric)
	if err == nil && query.Metric.Of == nil {
		err = fmt.Errorf("%s is sampled for one pair of commits at a time, so it has no history; "+
			"give --stat %s, or use tracker compare", s.Metric, measure.Instructions.Name)
	}
	return query, err
}

// CompleteSelection gives a selection the families and the pipelines that the settings name.
func (s *Settings) CompleteSelection(selection *scale.Selection) (err error) {
	selection.Names = s.Families
	selection.Pipelines, err = pipeline.Select(s.Pipelines, s.Passes, s.Defined)
	// The pipelines in tracker.toml are for its corpus, and a stress family has its own.
	if selection.Command == "" && !s.pipelinesGiven() {
		selection.Pipelines = nil
	}
	return err
}

// takeAsCorpus makes a command's FILE the corpus if it is on disk, unless a flag names
// a corpus. A source is also left to a corpus in tracker.toml that has one of its name.
func (s *Settings) takeAsCorpus(data *store.Store) {
	info, err := os.Stat(s.NamedFile)
	if err != nil || info.IsDir() || s.Given("corpus") {
		return
	}
	if !corpus.IsIR(s.NamedFile) && s.Corpus != corpus.Starter {
		if c, err := corpus.Load(s.Corpus, data, s.FilePatterns()...); err == nil {
			if _, err := c.FullNameOf(s.NamedFile); err == nil {
				return
			}
		}
	}
	s.Corpus = s.NamedFile
}

// FileIn returns the full name of a command's FILE in the request's corpus.
func (s *Settings) FileIn(c *corpus.Corpus) (string, error) {
	if s.Corpus == s.NamedFile && len(c.Files) == 1 {
		return c.Files[0].FullName(), nil
	}
	return c.FullNameOf(s.NamedFile)
}

// WorkerWaitTime is how long jobs may wait for a worker, or 0 for ever.
func (s *Settings) WorkerWaitTime() (time.Duration, error) {
	if s.WorkerWait == "" && s.Given("watch") && !s.Given("once") {
		return 0, nil
	}
	wait, err := time.ParseDuration(cmp.Or(s.WorkerWait, defaultWorkerWait))
	if err != nil || wait < 0 {
		return 0, fmt.Errorf("--worker-wait is %q; give a time with its unit, such as 10m, or 0", s.WorkerWait)
	}
	return wait, nil
}

// Compare judges results by the settings' rules, and names the command that repeats them.
func (s *Settings) Compare(results *measure.Results) (*compare.Comparison, error) {
	if from, to := results.MeasuredEnds(); from != nil && results.Command == "" {
		results.Command = s.Command("run", from.StableName, to.StableName)
	}
	return compare.New(results, s.Rules)
}

// FollowedMetric is the cost that scale and reduce go by. A stat that they cannot follow is for other commands.
func (s *Settings) FollowedMetric() measure.Metric {
	if s.Metric == measure.PeakMemory.Name {
		return measure.PeakMemory
	}
	return measure.Instructions
}

// CheckFollowedMetric refuses a flag that asks scale or reduce for any other cost.
func (s *Settings) CheckFollowedMetric() error {
	if metric, _ := measure.MetricNamed(s.Metric); s.Given("stat") && !metric.Is(s.FollowedMetric()) {
		return fmt.Errorf("--stat is %s; this command follows %s or %s",
			s.Metric, measure.Instructions.Name, measure.PeakMemory.Name)
	}
	return nil
}

// Scale measures the growth of some families, and judges it by the settings' rules.
func (s *Settings) Scale(ctx context.Context, b *bench.Bench, request bench.Request,
	families []scale.Family) (*growth.Scaling, error) {
	if !(s.ExponentLimit >= 0) || math.IsInf(s.ExponentLimit, 0) {
		return nil, fmt.Errorf("--limit-exponent is %v; give a number from 0 up", s.ExponentLimit)
	}
	request.Metric = s.FollowedMetric()
	measured, err := scale.Run(ctx, b, request, families)
	if err != nil {
		return nil, err
	}
	return growth.New(measured, request.Metric, s.ExponentLimit, s.Rules), nil
}
