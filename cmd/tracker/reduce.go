package main

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"tracker/bench/config"
	"tracker/bench/reduce"
	"tracker/reports"
	"tracker/reports/console"
)

func newReduceCommand() *cobra.Command {
	var request reduce.Request
	cmd := &cobra.Command{
		Use:   "reduce --from A --to B FILE [-- ARG...]",
		Short: "Find a small input that keeps a slowdown, a new crash or a new timeout",
		Long: `Find a small input that keeps a slowdown, a new crash or a new timeout.

FILE is IR, a source, a file for a tool in tracker.toml, or a file of --corpus.
llvm-reduce cuts IR and C-Vise the rest, and each cut is counted on both sides,
net of start-up. If a source's regression survives in its IR, that is cut
instead, unless --output names a source. The best result so far is always in
--output, headed by the command that reproduces it. With --stat peak-memory it
keeps a rise in peak memory.`,
		Example: `  tracker reduce --from llvm-14 --to llvm-15 --pipeline dse slow.ll
  tracker reduce --from llvm-19 --to llvm-22 slow.cpp -- -std=c++20 -O1
  tracker reduce --from HEAD --to worktree --corpus ctmark sqlite3/sqlite3.c --time-limit 30m`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if request.From == "" || request.To == "" || len(args) != 1 {
				return errors.New("name both sides and one file, as in: tracker reduce --from HEAD~1 --to HEAD slow.ll")
			}
			request.Input, request.ExtraGiven = args[0], cmd.Flags().Changed("extra")
			if err := request.Check(); err != nil {
				return err
			}
			if err := checkDestination("--output", cmp.Or(request.Output, reduce.DefaultOutput)); err != nil {
				return err
			}
			return inSessionOn(cmd, args[0], func(s *session, path string) error { return s.reduce(request, path) })
		},
	}
	cmd.RunE = withToolArgs(cmd.RunE)
	addSideFlags(cmd, &request.From, &request.To)
	flags := cmd.Flags()
	flags.StringVarP(&request.Output, "output", "o", "",
		"write the result to `FILE` (default "+reduce.DefaultOutput+".ll for IR, or else with the input's extension)")
	flags.DurationVar(&request.TimeLimit, "time-limit", 3*time.Minute, "stop with the best result after this `TIME`")
	flags.Float64Var(&request.Ratio, "ratio", 0, "the new side must stay this `NUMBER` of times as costly "+
		"(default most of the largest slowdown so far, up to 2)")
	flags.Int64Var(&request.Extra, "extra", reduce.DefaultExtra,
		"and must cost this `NUMBER` of instructions or bytes more; "+
			"if not given, a source must keep a quarter of its own, up to the cost of start-up")
	flags.StringVar(&request.LLVMReduce, "llvm-reduce", "",
		"the `PROGRAM` that cuts IR (default one that suits the toolchains)")
	flags.StringVar(&request.CVise, "cvise", "", "the `PROGRAM` that cuts other files (default cvise)")
	shareFlags(cmd, slices.Concat(config.SideFlags,
		[]string{"corpus", "stat", "format", "jobs", "retry-failed", "data"})...)
	return cmd
}

func (s *session) reduce(request reduce.Request, path string) error {
	format := reports.Format(s.Format)
	if err := errors.Join(format.CheckTextOrJSON(), s.CheckFollowedMetric()); err != nil {
		return err
	}
	s.request.From, s.request.To = request.From, request.To
	request.Request = s.request
	request.Metric = s.FollowedMetric()
	request.Render, request.Warn = console.ReducedFile, s.warn
	request.Improved = console.ReductionProgress(s.cmd.ErrOrStderr(), request.TimeLimit)
	result, err := reduce.Run(s.cmd.Context(), s.bench, s.Settings, request, path)
	if err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		s.warn(warning)
	}
	err = console.WriteReduction(s.cmd.OutOrStdout(), format, result)
	if err != nil || result.Stopped != reduce.Interrupted {
		return err
	}
	return exitStatus(couldNotDoTheJob)
}
