package reduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"tracker/bench"
	"tracker/corpus"
	"tracker/counter"
	"tracker/counter/counters"
	"tracker/counter/native"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
)

// sides measure candidates on both toolchains, and store nothing. Each has a
// counter of its own, so that both code caches stay warm. Pairs are old, then new.
type sides struct {
	sources   [2]toolchain.Source
	tools     [2]*toolchain.Toolchain
	ownArgs   [2][]string
	executors [2]*bench.Local

	metric     measure.Metric
	jobs       int
	maxTimeout time.Duration
}

func openSides(ctx context.Context, b *bench.Bench, request bench.Request, language Language) (_ *sides, err error) {
	s := &sides{
		ownArgs: [2][]string{request.FromArgs, request.ToArgs},
		metric:  request.Metric,
		jobs:    b.Jobs, maxTimeout: cmp.Or(b.Timeout, request.BaseTimeout, bench.DefaultTimeout),
	}
	for i, name := range []string{request.From, request.To} {
		if s.sources[i], err = b.Toolchains.Resolve(ctx, name); err != nil {
			return nil, err
		}
	}
	needs := request.Needs()
	if language == IR && !slices.Contains(needs.Tools, toolchain.Opt) {
		needs.Tools = append(needs.Tools, toolchain.Opt) // to print it
	}
	for i, source := range s.sources {
		if s.tools[i], err = b.Toolchains.Get(ctx, source, needs); err != nil {
			return nil, err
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
	if measure.Major(s.tools[1].Version) < measure.Major(s.tools[0].Version) {
		return 1
	}
	return 0
}

func (s *sides) oldest() *toolchain.Toolchain { return s.tools[s.older()] }

func (s *sides) pipelineOf(side int, f *form) pipeline.Pipeline {
	return f.pipeline.With(slices.Concat(f.args, s.ownArgs[side]))
}

// uncountedTimeout is for the work around a count, which --timeout is not meant for.
func (s *sides) uncountedTimeout() time.Duration { return max(s.maxTimeout, bench.DefaultTimeout) }

// print returns a module as text, so that llvm-reduce writes its candidates as text too.
func (s *sides) print(ctx context.Context, f *form, name, module string) (string, error) {
	var text, stderr strings.Builder
	workDir, err := s.oldest().NewWorkDir()
	if err != nil {
		return "", err
	}
	defer workDir.Close()
	args := append(s.pipelineOf(s.older(), f).ReaderArgs(), "-S")
	if err := workDir.Run(ctx, toolchain.Opt, args, strings.NewReader(module), &text, &stderr); err != nil {
		summary, failure := pipeline.StderrSummary(stderr.String()), err.Error()
		return "", fmt.Errorf("%s cannot read %s: %s", s.sources[s.older()].Name, name, cmp.Or(summary, failure))
	}
	return text.String(), nil
}

// open checks a form's command on both sides, for texts like this one, and counts its start-up.
func (s *sides) open(ctx context.Context, f *form, like string) error {
	for i, source := range s.sources {
		f.plans[i] = pipeline.Plan{Pipeline: s.pipelineOf(i, f), Tools: s.tools[i], Corpus: corpus.Of(f.file(like))}
		if err := bench.Check(ctx, f.plans[i]); err != nil {
			return fmt.Errorf("%s: %w", source.Name, err)
		}
	}
	empty, err := emptyText(f.language, like)
	if err != nil {
		return err
	}
	measured, err := s.count(ctx, f, empty, s.uncountedTimeout())
	if err != nil {
		return err
	}
	for i, m := range measured {
		if m.Status != measure.OK {
			return fmt.Errorf("%s fails even on an empty input, so there is no start-up cost to reduce towards:\n%w",
				s.sources[i].Name, &pipeline.Failure{Status: m.Status, Message: m.Message})
		}
		f.startup[i] = *s.metric.Of(m)
	}
	return nil
}

// emptyText returns the input whose cost is start-up.
func emptyText(language Language, like string) (string, error) {
	switch language {
	case Source:
		return "typedef int empty;\n", nil // pedantic C needs a declaration
	case Text:
		return "", nil
	}
	var module strings.Builder
	err := corpus.EmptyModule(like).CopyTo(&module)
	return module.String(), err
}

func (s *sides) measure(ctx context.Context, f *form, text string, timeout time.Duration) (Candidate, error) {
	c, err := newCandidate(f.language, text)
	if err != nil {
		return c, err
	}
	measured, err := s.count(ctx, f, text, min(timeout, s.maxTimeout))
	var net [2]*int64
	for i, m := range measured {
		c.messages[i] = m.Message
		if m.Status == measure.OK {
			net[i] = new(*s.metric.Of(m) - f.startup[i])
			c.wall = max(c.wall, *m.Time)
		}
	}
	c.FromStatus, c.ToStatus, c.From, c.To = measured[0].Status, measured[1].Status, net[0], net[1]
	if c.From != nil && c.To != nil {
		c.Ratio = ratio(*c.From, *c.To, s.metric)
	}
	return c, err
}

func ratio(from, to int64, metric measure.Metric) *float64 {
	// Unlike instructions, a small input may need no more memory than start-up does.
	if metric.Is(measure.PeakMemory) {
		const page = 4096
		from = max(from, page)
	}
	if from <= 0 {
		return nil
	}
	return new(float64(to) / float64(from))
}

// count gives both sides the same bytes. If the pipeline prepares them, the older side does, as in any comparison.
func (s *sides) count(ctx context.Context, f *form, text string,
	timeout time.Duration) (measured [2]measure.Measurement, err error) {
	file := f.file(text)
	if f.pipeline.OptimizeFirst != "" {
		outcome, err := s.execute(ctx, s.older(), f, bench.Preparing, file, s.uncountedTimeout())
		if m := outcome.Measurement; err != nil || m.Status != measure.OK {
			m.Message = s.sources[s.older()].Name + " could not prepare it: " + m.Message
			m.Status = measure.Error
			return [2]measure.Measurement{m, m}, err
		}
		file = corpus.InMemory("", "", string(outcome.Prepared))
	}
	jobs, ctx := errgroup.WithContext(ctx)
	jobs.SetLimit(s.jobs)
	for i := range measured {
		jobs.Go(func() error {
			outcome, err := s.execute(ctx, i, f, bench.Recounting, file, timeout)
			m := outcome.Measurement
			if err == nil && m.Status == measure.OK && s.metric.Of(m) == nil {
				return fmt.Errorf("the %s counter gave no %s on %s",
					s.executors[i].Counter.Name(), s.metric.Name, s.sources[i].Name)
			}
			measured[i] = m
			return err
		})
	}
	err = jobs.Wait()
	return measured, err
}

func (s *sides) execute(ctx context.Context, side int, f *form, kind bench.Kind, file corpus.File,
	timeout time.Duration) (outcome bench.Outcome, err error) {
	plan, input, err := planFor(f.plans[side], file)
	if err != nil {
		return outcome, err
	}
	batch := bench.Batch{Kind: kind, Plan: plan, Tasks: []bench.Task{{Input: input, Timeout: timeout}}}
	err = bench.ExecuteConfirmed(ctx, s.executors[side], batch, func(_ bench.Task, done bench.Outcome) error {
		outcome = done
		if m := done.Measurement; m.Transient {
			return errors.New(s.sources[side].Name + " failed for a reason outside the compiler: " + m.Message)
		}
		return nil
	})
	return outcome, err
}

func planFor(plan pipeline.Plan, file corpus.File) (pipeline.Plan, measure.Input, error) {
	plan.Corpus = corpus.Of(file)
	inputs, err := plan.Inputs(plan.Corpus)
	if err != nil {
		return plan, measure.Input{}, err
	}
	return plan, inputs[0], nil
}

// translate returns what the older side prints for a source, given the flags of another mode.
func (s *sides) translate(ctx context.Context, f *form, text string, mode ...string) (string, error) {
	output, _, err := runOnce(ctx, inMode(f.plans[s.older()], mode), f.file(text), s.uncountedTimeout())
	return output, err
}

func inMode(plan pipeline.Plan, mode []string) pipeline.Plan {
	// With -fsyntax-only, the tracker would not ask for any output.
	plan.Args = slices.DeleteFunc(slices.Concat(plan.Args, mode, []string{"-w", quietDriver}),
		func(arg string) bool { return arg == "-fsyntax-only" })
	return plan
}

// runNatively finds out cheaply whether a text is valid, and returns the kinds of its
// warnings. The new side has a say only if it is to succeed, and has other flags.
func (s *sides) runNatively(ctx context.Context, f *form, text string,
	t test) (warnings []string, valid bool, err error) {
	plans := f.plans[:]
	if t.goal != Slowdown || slices.Equal(s.ownArgs[0], s.ownArgs[1]) {
		plans = plans[:1]
	}
	for _, plan := range plans {
		if f.isCompiled() {
			plan.Pipeline = plan.With([]string{"-fsyntax-only", quietDriver})
		}
		_, stderr, err := runOnce(ctx, plan, f.file(text), min(t.timeout, s.maxTimeout))
		if errors.As(err, new(*pipeline.Failure)) {
			return nil, false, nil
		} else if err != nil {
			return nil, false, err
		}
		warnings = append(warnings, warningsIn(stderr)...)
	}
	return warnings, true, nil
}

// runOnce runs a plan's command uncounted. Unlike a count, it may run beside any other.
func runOnce(ctx context.Context, plan pipeline.Plan, file corpus.File,
	timeout time.Duration) (stdout, stderr string, err error) {
	plan, input, err := planFor(plan, file)
	if err != nil {
		return "", "", err
	}
	runner, err := plan.NewRunner(timeout)
	if err != nil {
		return "", "", err
	}
	defer runner.Close()
	command, err := runner.Stage(ctx, input)
	if err != nil {
		return "", "", err
	}
	natively := func(ctx context.Context, cmd counter.Command) (counter.Result, error) {
		sample, err := native.Run(ctx, cmd)
		return sample.Result, err
	}
	output, stderr, err := runner.Run(ctx, command, natively)
	if err != nil {
		return "", "", err
	}
	content, err := output.Bytes()
	return string(content), stderr, err
}
