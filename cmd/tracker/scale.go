package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tracker/analysis/compare"
	"tracker/bench"
	"tracker/corpus/generator"
	"tracker/corpus/stress"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/reports"
)

const (
	allFamilies    = "all"
	maxFamilySize  = 1_000_000
	generatorLimit = time.Minute
)

var generatorSizes = []int{100, 200, 400, 800}

// sideFlags are the settings that decide how each side is built and run.
var sideFlags = []string{
	"repo", "build", "bin", "llvm", "build-env", "incremental",
	"pipeline", "passes", "arg", "from-arg", "to-arg", "counter", "timeout",
}

// scaleSettings are the keys about growth.
type scaleSettings struct {
	Families      []string `toml:"family"`
	ExponentLimit float64  `toml:"limit-exponent"`
}

// scaleFlags name them.
var scaleFlags = []string{"family", "limit-exponent"}

func (s *scaleSettings) bind(flags *pflag.FlagSet) {
	flags.StringArrayVar(&s.Families, "family", nil, "measure the growth of the stress family of this `NAME`, or of "+allFamilies+"; repeatable")
	flags.Float64Var(&s.ExponentLimit, "limit-exponent", compare.DefaultExponentLimit, "a growth exponent matters once it has moved by more than this `NUMBER`")
}

// scaleOptions are the flags that only scale has.
type scaleOptions struct {
	from, to                   string
	generator, language, clang string
	sizes                      []int
}

func newScaleCommand() *cobra.Command {
	var o scaleOptions
	var families strings.Builder
	for _, f := range stress.Families() {
		if f.ControlOf == "" {
			fmt.Fprintf(&families, "\n  %-16s %s (%s)", f.Name, f.Shape, f.Pipeline)
		}
	}
	cmd := &cobra.Command{
		Use:   "scale --from A --to B",
		Short: "Show how cost grows with the size of the input",
		Long: `Show how cost grows with the size of the input.

It counts a family of inputs at rising sizes on one side or two. Net of start-up
it gives the exponent, and the pass and function responsible. A hang or a crash
ends a series; without --timeout, a hang is given 10s. With neither --family nor
--generator it runs every family, each under its own pipeline:
` + families.String(),
		Example: `  tracker scale --from llvm-14 --to llvm-15 --family dse-chain --html growth.html
  tracker scale --from HEAD --to worktree
  tracker scale --to llvm-22 --generator './gen.py {n}' --passes gvn --sizes 250,500,1000`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.check(cmd.Flags()); err != nil {
				return err
			}
			return inSession(cmd, func(s *session) error { return s.scale(o) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.from, "from", "", "the old toolchain, `A`")
	flags.StringVar(&o.to, "to", "", "the new toolchain, `B`")
	flags.StringVar(&o.generator, "generator", "", "a shell `COMMAND` that prints the input of size {n}")
	flags.StringVar(&o.language, "language", "", "the `NAME` of what it prints: ir, c or c++ (default c for a clang pipeline, and else ir)")
	flags.StringVar(&o.clang, "clang", "", "the `CLANG` that finds its headers and turns it into IR (default the oldest installed)")
	flags.IntSliceVar(&o.sizes, "sizes", nil, "the `SIZES`, with commas (default the family's own, or 100,200,400,800)")
	shareFlags(cmd, slices.Concat(scaleFlags, sideFlags, []string{"explain"}, workFlags)...)
	return cmd
}

func (o *scaleOptions) check(flags *pflag.FlagSet) error {
	o.sizes = slices.Compact(slices.Sorted(slices.Values(o.sizes)))
	switch {
	case o.from == "" && o.to == "":
		return errors.New("name one side or both, as in: tracker scale --from HEAD~1 --to HEAD")
	case flags.Changed("generator") && flags.Changed("family"):
		return errors.New("--family and --generator each say what to measure; give one of them")
	case flags.Changed("generator") && o.generator == "":
		return errors.New("--generator is empty; give a command, as in --generator './gen.py {n}'")
	case o.generator == "" && o.language+o.clang != "":
		return errors.New("--language and --clang are about what a generator prints; leave them out, or give --generator")
	case !flags.Changed("sizes"):
		return nil
	case len(o.sizes) < 2 || o.sizes[0] < 1:
		return errors.New("an exponent needs two different sizes, each 1 or more, as in --sizes 500,1000,2000")
	case o.generator == "" && slices.Max(o.sizes) > maxFamilySize:
		return fmt.Errorf("a family goes up to size %d; give smaller --sizes", maxFamilySize)
	}
	return nil
}

func (s *session) scale(o scaleOptions) error {
	format := reports.Format(s.Format)
	if err := format.CheckTextOrJSON(); err != nil {
		return err
	}
	pipelines, err := pipeline.Select(s.Pipelines, s.Passes, s.Defined)
	if err != nil {
		return err
	}
	var subjects []bench.Subject
	if o.generator != "" {
		for _, p := range pipelines {
			command := s.generatorFor(p, o)
			if err := command.Open(); err != nil {
				return err
			}
			defer command.Close()
			subjects = append(subjects, bench.Subject{Name: generator.Name, Shape: o.generator, Pipeline: p, Sizes: generatorSizes, Generator: command})
		}
	} else {
		// The pipelines in tracker.toml are for its corpus.
		if flags := s.cmd.Flags(); !flags.Changed("pipeline") && !flags.Changed("passes") {
			pipelines = nil
		}
		if subjects, err = familySubjects(s.Families, pipelines); err != nil {
			return err
		}
	}
	for i := range subjects {
		if len(o.sizes) > 0 {
			subjects[i].Sizes = o.sizes
		}
	}
	scaling, err := s.scaling(o.from, o.to, subjects)
	if err != nil {
		return err
	}
	if err := format.WriteScaling(s.cmd.OutOrStdout(), scaling); err != nil {
		return err
	}
	return errors.Join(s.warnAndWritePage(scaling.Warnings, func(w io.Writer) error { return reports.WriteScalingHTML(w, scaling) }), scaling.Unusable())
}

func (s *session) generatorFor(p pipeline.Pipeline, o scaleOptions) *generator.Command {
	command := &generator.Command{
		Text: o.generator, Language: generator.IR, ForClang: p.Tool == toolchain.Clang, Clang: o.clang,
		Limit: max(generatorLimit, s.bench.Timeout), Data: s.bench.Data,
	}
	if command.ForClang {
		command.Language = generator.C
	}
	command.Language = cmp.Or(generator.Language(strings.ToLower(o.language)), command.Language)
	return command
}

// familySubjects puts the named families, or all, under these pipelines, or each under its own.
func familySubjects(names []string, pipelines []pipeline.Pipeline) (subjects []bench.Subject, err error) {
	families := stress.Families()
	if len(names) > 0 && !slices.Contains(names, allFamilies) {
		if families, err = stress.Select(names); err != nil {
			return nil, err
		}
	}
	for _, f := range families {
		under := pipelines
		if under == nil {
			if under, err = pipeline.Select([]string{f.Pipeline}, nil, nil); err != nil {
				return nil, err
			}
		}
		for _, p := range under {
			if p.Tool == toolchain.Clang {
				return nil, fmt.Errorf("%s compiles sources, and a family is IR; choose another pipeline, or give a --generator that prints C", p.Name)
			}
			subjects = append(subjects, bench.Subject{Name: f.Name, Shape: f.Shape, ControlOf: f.ControlOf, Pipeline: p, Sizes: f.Sizes, Generator: generator.Family(f)})
		}
	}
	return subjects, nil
}

func (s *session) scaling(from, to string, subjects []bench.Subject) (*compare.Scaling, error) {
	if !(s.ExponentLimit >= 0) || math.IsInf(s.ExponentLimit, 0) {
		return nil, fmt.Errorf("--limit-exponent is %v; give a number from 0 up", s.ExponentLimit)
	}
	request := s.request
	request.From, request.To = from, to
	measured, err := s.bench.Scale(s.cmd.Context(), request, subjects)
	if err != nil {
		return nil, err
	}
	return compare.NewScaling(measured, s.ExponentLimit, s.Rules), nil
}
