package main

import (
	"cmp"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"tracker/bench"
	"tracker/corpus"
	"tracker/counter"
	"tracker/counter/counters"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/reports"
	"tracker/store"
)

// A session is a command at work on a data folder, with all that its settings name.
type session struct {
	*settings
	cmd     *cobra.Command
	bench   *bench.Bench
	request bench.Request // but for its two sides
}

// inSession reads a command's settings, and does its work.
func inSession(cmd *cobra.Command, work func(*session) error) error {
	s, err := loadSettings(cmd.Flags())
	if err != nil {
		return err
	}
	return s.inSession(cmd, work)
}

func (s *settings) inSession(cmd *cobra.Command, work func(*session) error) error {
	return s.inSessionWith(cmd, store.Open, work)
}

// inSessionOn gives work the full name of a command's FILE. A file of IR on
// disk is its own corpus, unless the command names one.
func (s *settings) inSessionOn(cmd *cobra.Command, name string, work func(s *session, path string) error) error {
	info, err := os.Stat(name)
	onDisk := err == nil && !info.IsDir() && corpus.IsIR(name) && !cmd.Flags().Changed("corpus")
	if onDisk {
		s.Corpus = name
	}
	return s.inSession(cmd, func(s *session) error {
		if onDisk {
			name = s.request.Corpus.Files[0].FullName()
		}
		path, err := s.request.Corpus.FullNameOf(name)
		if err != nil {
			return err
		}
		return work(s, path)
	})
}

func (s *settings) inSessionWith(cmd *cobra.Command, openData func(string) (*store.Store, error), work func(*session) error) error {
	timeout, err := s.timeout()
	if err != nil {
		return err
	}
	open := &session{settings: s, cmd: cmd}
	counter, err := open.newCounter()
	if err != nil {
		return err
	}
	defer counter.Flush()
	data, err := openData(s.Data)
	if err != nil {
		return err
	}
	defer data.Close()
	if open.request, err = s.newRequest(data); err != nil {
		return err
	}
	open.bench = open.newBench(data, timeout)
	open.bench.Counter = counter
	err = open.withCluster(work)
	// Git, for one, does not say why it could not write.
	if err != nil && !data.ReadOnly() && data.DiskFull() && !store.SaysDiskFull(err.Error()) {
		return fmt.Errorf("%w\n%s: %w", err, s.Data, syscall.ENOSPC)
	}
	return err
}

func (s *session) newCounter() (counter.Counter, error) {
	c, warning, err := counters.Choose(s.Counter)
	if warning != "" {
		s.warn(warning)
	}
	// Stored counts can be shown where nothing can be counted.
	if err != nil && s.Counter == "" && s.onlyShows {
		return counters.New(counters.Names[0])
	}
	return c, err
}

func (s *settings) newRequest(data *store.Store) (request bench.Request, err error) {
	request = bench.Request{
		Each: s.Each, Args: s.Args, FromArgs: s.FromArgs, ToArgs: s.ToArgs,
		Samples: s.Samples, Calibrate: s.Calibrate, Explain: bench.Depth(s.Explain),
	}
	if request.Corpus, err = corpus.Load(s.corpusLocation(), data); err != nil {
		return request, err
	}
	request.Corpus.Name = s.Corpus
	if s.Corpus == corpus.Stress {
		request.BaseTimeout = bench.QuickTimeout
	}
	if request.Pipelines, err = pipeline.SelectFor(request.Corpus, s.Pipelines, s.Passes, s.Defined); err != nil {
		return request, err
	}
	if request.Metric, err = measure.MetricNamed(s.Stat); s.Samples == 0 && request.Metric.OfSample != nil {
		request.Samples = bench.DefaultSamples
	}
	return request, err
}

func (s *session) newBench(data *store.Store, timeout time.Duration) *bench.Bench {
	progress := reports.NewProgress(s.cmd.ErrOrStderr())
	toolchains := s.newProvider(data)
	toolchains.Building, toolchains.Warn = progress.Building, s.warn
	return &bench.Bench{
		Data: data, Toolchains: toolchains, Progress: progress, Jobs: s.Jobs, RetryFailed: s.RetryFailed,
		Timeout: timeout, MaxMemory: s.limits.Memory, CacheLimit: s.cacheLimit,
	}
}

func (s *settings) newProvider(data *store.Store) *toolchain.Provider {
	p := &toolchain.Provider{
		Data: data, Repo: s.Repo, BuildSettings: s.buildSettings(), RetryFailed: s.RetryFailed,
		Secret: cmp.Or(s.TokenFile, data.Path(defaultTokenFile)), IsReport: reports.IsReport,
	}
	if s.Rebuild {
		p.RebuildSince = time.Now()
	}
	return p
}

func (s *session) warn(message string) { warner(s.cmd)(message) }

func warner(cmd *cobra.Command) func(message string) {
	return func(message string) { cmd.PrintErrln("Warning:", reports.Plain(message)) }
}
