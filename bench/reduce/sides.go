package reduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"tracker/bench"
	"tracker/corpus"
	"tracker/counter/counters"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
)

// sides measure modules on both toolchains, and store nothing. Each has a
// counter of its own, so that both code caches stay warm. Pairs are old, then new.
type sides struct {
	sources   [2]toolchain.Source
	plans     [2]pipeline.Plan
	executors [2]*bench.Local
	startup   [2]*int64

	jobs       int
	maxTimeout time.Duration
}

func openSides(ctx context.Context, b *bench.Bench, request bench.Request) (_ *sides, err error) {
	s := &sides{jobs: b.Jobs, maxTimeout: cmp.Or(b.Timeout, request.BaseTimeout, bench.DefaultTimeout)}
	for i, name := range []string{request.From, request.To} {
		if s.sources[i], err = b.Toolchains.Resolve(ctx, name); err != nil {
			return nil, err
		}
	}
	for i, source := range s.sources {
		s.plans[i] = pipeline.Plan{Pipeline: request.Pipelines[0].With(request.ArgsOf(i)), Corpus: new(corpus.Corpus)}
		if s.plans[i].Tools, err = b.Toolchains.Get(ctx, source, request.Needs()); err != nil {
			return nil, err
		}
		if err := bench.Check(ctx, s.plans[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", source.Name, err)
		}
		counter, err := counters.New(b.Counter.Name())
		if err != nil {
			return nil, err
		}
		s.executors[i] = &bench.Local{Data: b.Data, Counter: counter, Jobs: 1}
	}
	return s, nil
}

func (s *sides) close() {
	for _, executor := range s.executors {
		executor.Counter.Flush()
	}
}

// older returns the side whose IR the other can read.
func (s *sides) older() int {
	if measure.Major(s.plans[1].Tools.Version) < measure.Major(s.plans[0].Tools.Version) {
		return 1
	}
	return 0
}

func (s *sides) oldest() *toolchain.Toolchain { return s.plans[s.older()].Tools }

// print returns a file as text, so that llvm-reduce writes its candidates as text too.
func (s *sides) print(ctx context.Context, file corpus.File) (string, error) {
	var content, text, stderr strings.Builder
	if file.Unreadable != nil {
		return "", file.Unreadable
	}
	if err := file.CopyTo(&content); err != nil {
		return "", err
	}
	workDir, err := s.oldest().NewWorkDir()
	if err != nil {
		return "", err
	}
	defer workDir.Close()
	args := append(s.plans[s.older()].ReaderArgs(), "-S")
	if err := workDir.Run(ctx, toolchain.Opt, args, strings.NewReader(content.String()), &text, &stderr); err != nil {
		summary, failure := pipeline.StderrSummary(stderr.String()), err.Error()
		return "", fmt.Errorf("%s cannot read %s: %s", s.sources[s.older()].Name, file.Name, cmp.Or(summary, failure))
	}
	return text.String(), nil
}

// countStartup counts an empty module with the same target as like.
func (s *sides) countStartup(ctx context.Context, like string) error {
	empty, err := s.count(ctx, corpus.EmptyModule(like), max(s.maxTimeout, bench.DefaultTimeout))
	for i, m := range empty {
		s.startup[i] = m.Instructions
		if err == nil && m.Status != measure.OK {
			err = fmt.Errorf("%s fails even on an empty function, so there is nothing to reduce:\n%s",
				s.sources[i].Name, m.Message)
		}
	}
	return err
}

func (s *sides) measure(ctx context.Context, text string, timeout time.Duration) (Candidate, error) {
	c, err := newCandidate(text)
	if err != nil {
		return c, err
	}
	measured, err := s.count(ctx, corpus.InMemory("", "", text), min(timeout, s.maxTimeout))
	var net [2]*int64
	for i, m := range measured {
		c.messages[i] = m.Message
		if m.Status == measure.OK {
			net[i] = new(*m.Instructions - *s.startup[i])
			c.wall = max(c.wall, *m.Time)
		}
	}
	c.FromStatus, c.ToStatus, c.From, c.To = measured[0].Status, measured[1].Status, net[0], net[1]
	if c.From != nil && c.To != nil && *c.From > 0 {
		c.Ratio = new(float64(*c.To) / float64(*c.From))
	}
	return c, err
}

func (s *sides) count(ctx context.Context, file corpus.File,
	timeout time.Duration) (measured [2]measure.Measurement, err error) {
	jobs, ctx := errgroup.WithContext(ctx)
	jobs.SetLimit(s.jobs)
	for i, plan := range s.plans {
		jobs.Go(func() error {
			plan.Corpus = corpus.Of(file)
			inputs, err := plan.Inputs(plan.Corpus)
			if err != nil {
				return err
			}
			batch := bench.Batch{Kind: bench.Recounting, Plan: plan, Tasks: []bench.Task{{Input: inputs[0], Timeout: timeout}}}
			return bench.ExecuteConfirmed(ctx, s.executors[i], batch, func(_ bench.Task, outcome bench.Outcome) error {
				measured[i] = outcome.Measurement
				if measured[i].Transient {
					return errors.New(s.sources[i].Name + " failed for a reason outside the compiler: " + measured[i].Message)
				}
				return nil
			})
		})
	}
	err = jobs.Wait()
	return measured, err
}
