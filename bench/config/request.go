package config

import (
	"cmp"
	"fmt"
	"time"

	"tracker/bench"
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
		Each: s.Each, Args: s.Args, FromArgs: s.FromArgs, ToArgs: s.ToArgs,
		Samples: s.Samples, Calibrate: s.Calibrate, Explain: bench.Depth(s.Explain),
	}
	if request.Corpus, err = corpus.Load(s.CorpusLocation(), data); err != nil {
		return request, err
	}
	request.Corpus.Name = s.Corpus
	if s.Corpus == corpus.Stress {
		request.BaseTimeout = bench.QuickTimeout
	}
	if request.Pipelines, err = pipeline.SelectFor(request.Corpus, s.Pipelines, s.Passes, s.Defined); err != nil {
		return request, err
	}
	request.Metric, err = measure.MetricNamed(s.Stat)
	if s.Samples == 0 && request.Metric.OfSample != nil {
		request.Samples = bench.DefaultSamples
	}
	return request, err
}

// NewBench returns a bench that works on this machine.
func (s *Settings) NewBench(toolchains *toolchain.Provider, c counter.Counter) (*bench.Bench, error) {
	timeout, err := s.timeout()
	return &bench.Bench{
		Data: toolchains.Data, Toolchains: toolchains, Counter: c,
		Executor: &bench.Local{Data: toolchains.Data, Toolchains: toolchains, Counter: c, Jobs: s.Jobs},
		Jobs:     s.Jobs, Timeout: timeout, RetryFailed: s.RetryFailed, MaxMemory: s.limits.Memory, CacheLimit: s.CacheLimit,
	}, err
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
