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

	jobs      int
	fullLimit time.Duration
}

func openSides(ctx context.Context, b *bench.Bench, request bench.Request) (_ *sides, err error) {
	s := &sides{jobs: b.Jobs, fullLimit: cmp.Or(b.Timeout, request.BaseTimeout, bench.DefaultTimeout)}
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

// print returns a file as text, which llvm-reduce then keeps to.
func (s *sides) print(ctx context.Context, file corpus.File) (string, error) {
	var content, text, complaint strings.Builder
	if err := cmp.Or(file.Unreadable, file.CopyTo(&content)); err != nil {
		return "", err
	}
	job, err := s.oldest().NewWorkDir()
	if err != nil {
		return "", err
	}
	defer job.Close()
	args := append(s.plans[s.older()].ReaderArgs(), "-S")
	if err := job.Run(ctx, toolchain.Opt, args, strings.NewReader(content.String()), &text, &complaint); err != nil {
		return "", fmt.Errorf("%s cannot read %s: %s", s.sources[s.older()].Name, file.Name, cmp.Or(pipeline.StderrSummary(complaint.String()), err.Error()))
	}
	return text.String(), nil
}

// warmUp counts start-up, for modules like this one.
func (s *sides) warmUp(ctx context.Context, like string) error {
	idle, err := s.count(ctx, corpus.EmptyModule(like), max(s.fullLimit, bench.DefaultTimeout))
	for i, m := range idle {
		if s.startup[i] = m.Instructions; err == nil && m.Status != measure.OK {
			err = fmt.Errorf("%s fails even on an empty function, so there is nothing to reduce:\n%s", s.sources[i].Name, m.Message)
		}
	}
	return err
}

func (s *sides) measure(ctx context.Context, text string, limit time.Duration) (Candidate, error) {
	c, err := newCandidate(text)
	if err != nil {
		return c, err
	}
	measured, err := s.count(ctx, corpus.InMemory("", "", text), min(limit, s.fullLimit))
	var net [2]*int64
	for i, m := range measured {
		if c.messages[i] = m.Message; m.Status == measure.OK {
			net[i], c.wall = new(*m.Instructions-*s.startup[i]), max(c.wall, *m.Time)
		}
	}
	c.FromStatus, c.ToStatus, c.From, c.To = measured[0].Status, measured[1].Status, net[0], net[1]
	if c.From != nil && c.To != nil && *c.From > 0 {
		c.Ratio = new(float64(*c.To) / float64(*c.From))
	}
	return c, err
}

func (s *sides) count(ctx context.Context, file corpus.File, limit time.Duration) (measured [2]measure.Measurement, err error) {
	jobs, ctx := errgroup.WithContext(ctx)
	jobs.SetLimit(s.jobs)
	for i, plan := range s.plans {
		jobs.Go(func() error {
			plan.Corpus = corpus.Of(file)
			inputs, err := plan.Inputs(plan.Corpus)
			if err != nil {
				return err
			}
			batch := bench.Batch{Kind: bench.Recounting, Plan: plan, Tasks: []bench.Task{{Input: inputs[0], Timeout: limit}}}
			return bench.ExecuteConfirmed(ctx, s.executors[i], batch, func(_ bench.Task, outcome bench.Outcome) error {
				if measured[i] = outcome.Measurement; measured[i].Transient {
					return errors.New(s.sources[i].Name + " failed for a reason outside the compiler: " + measured[i].Message)
				}
				return nil
			})
		})
	}
	err = jobs.Wait()
	return measured, err
}
