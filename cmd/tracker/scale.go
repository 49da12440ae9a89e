package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tracker/bench/config"
	"tracker/bench/scale"
	"tracker/corpus/stress"
	"tracker/reports"
)

// scaleOptions are the flags that only scale has.
type scaleOptions struct {
	from, to string
	scale.Selection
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
		Use:   "scale --from A --to B [-- ARG...]",
		Short: "Show how cost grows with the size of the input",
		Long: `Show how cost grows with the size of the input.

It counts a family of inputs at rising sizes on one side or two. Net of start-up
it gives the exponent, or the base of exponential growth, and the pass and
function responsible. A hang or a crash ends a curve; without --timeout, a hang
is given 10s. The cost is instructions, or with --stat peak-memory that. With
neither --family nor --generator it runs every family, each under its own
pipeline:
` + families.String(),
		Example: `  tracker scale --from llvm-14 --to llvm-15 --family dse-chain --html growth.html
  tracker scale --from HEAD --to worktree
  tracker scale --to llvm-22 --generator './gen.py {n}' --passes gvn --sizes 250,500,1000`,
		Args: onlyToolArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.check(cmd.Flags()); err != nil {
				return err
			}
			return inSession(cmd, func(s *session) error { return s.scale(o) })
		},
	}
	addSideFlags(cmd, &o.from, &o.to)
	flags := cmd.Flags()
	flags.StringVar(&o.Command, "generator", "", "a shell `COMMAND` that prints the input of size {n}")
	flags.StringVar(&o.Language, "language", "",
		"the `NAME` of what it prints: ir, c or c++ (default c for a clang pipeline, and else ir)")
	flags.StringVar(&o.Clang, "clang", "",
		"the `CLANG` that finds its headers and turns it into IR (default the oldest installed)")
	flags.IntSliceVar(&o.Sizes, "sizes", nil, "the `SIZES`, with commas (default the family's own, or 100,200,400,800)")
	shareFlags(cmd, slices.Concat(config.ScaleFlags, config.SideFlags,
		[]string{"explain", "stat"}, config.WorkFlags)...)
	return cmd
}

func (o *scaleOptions) check(flags *pflag.FlagSet) error {
	o.Sizes = slices.Compact(slices.Sorted(slices.Values(o.Sizes)))
	switch {
	case o.from == "" && o.to == "":
		return errors.New("name one side or both, as in: tracker scale --from HEAD~1 --to HEAD")
	case flags.Changed("generator") && flags.Changed("family"):
		return errors.New("--family and --generator each say what to measure; give one of them")
	case flags.Changed("generator") && o.Command == "":
		return errors.New("--generator is empty; give a command, as in --generator './gen.py {n}'")
	case o.Command == "" && o.Language+o.Clang != "":
		return errors.New("--language and --clang are about what a generator prints; leave them out, or give --generator")
	case !flags.Changed("sizes"):
		return nil
	case len(o.Sizes) < 2 || o.Sizes[0] < 1:
		return errors.New("an exponent needs two different sizes, each 1 or more, as in --sizes 500,1000,2000")
	case o.Command == "" && slices.Max(o.Sizes) > scale.MaxFamilySize:
		return fmt.Errorf("a family goes up to size %d; give smaller --sizes", scale.MaxFamilySize)
	}
	return nil
}

func (s *session) scale(o scaleOptions) error {
	format := reports.Format(s.Format)
	if err := errors.Join(format.CheckTextOrJSON(), s.CheckFollowedMetric()); err != nil {
		return err
	}
	if err := s.CompleteSelection(&o.Selection); err != nil {
		return err
	}
	s.request.From, s.request.To = o.from, o.to
	return o.With(s.bench, func(families []scale.Family) error {
		scaling, err := s.Scale(s.cmd.Context(), s.bench, s.request, families)
		if err != nil {
			return err
		}
		if err := format.WriteScaling(s.cmd.OutOrStdout(), scaling); err != nil {
			return err
		}
		err = s.warnAndWritePage(scaling.Warnings, func(w io.Writer) error { return reports.WriteScalingHTML(w, scaling) })
		return errors.Join(err, scaling.Unusable())
	})
}
