package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tracker/bench/config"
	"tracker/bench/reduce"
	"tracker/reports"
)

// reduceOptions are the flags that only reduce has.
type reduceOptions struct {
	reduce.Request
	from, to, output string
}

func newReduceCommand() *cobra.Command {
	var o reduceOptions
	cmd := &cobra.Command{
		Use:   "reduce --from A --to B FILE",
		Short: "Find a small input that keeps a slowdown, a new crash or a new timeout",
		Long: `Find a small input that keeps a slowdown, a new crash or a new timeout.

FILE is a .ll or .bc file, or a file of --corpus. llvm-reduce cuts it
down, and each cut is counted on both sides, net of start-up. The best result so
far is always in --output, headed by the command that reproduces it.`,
		Example: `  tracker reduce --from llvm-14 --to llvm-15 --pipeline dse slow.ll
  tracker reduce --from HEAD --to worktree --corpus ctmark sqlite3/sqlite3.c --time-limit 30m`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.from == "" || o.to == "" || len(args) != 1 {
				return errors.New("name both sides and one file, as in: tracker reduce --from HEAD~1 --to HEAD slow.ll")
			}
			if err := o.check(args[0]); err != nil {
				return err
			}
			return inSessionOn(cmd, args[0], func(s *session, path string) error { return s.reduce(o, path) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.from, "from", "", "the old toolchain, `A`")
	flags.StringVar(&o.to, "to", "", "the new toolchain, `B`")
	flags.StringVarP(&o.output, "output", "o", "reduced.ll", "write the result to `FILE`")
	flags.DurationVar(&o.TimeLimit, "time-limit", 3*time.Minute, "stop with the best result after this `TIME`")
	flags.Float64Var(&o.Ratio, "ratio", 0, "the new side must stay this `NUMBER` of times as costly (default most of the largest slowdown so far, up to 2)")
	flags.Int64Var(&o.Extra, "extra", reduce.DefaultExtra, "and must cost this `NUMBER` of instructions more")
	flags.StringVar(&o.LLVMReduce, "llvm-reduce", "", "the `PROGRAM` that makes the cuts (default one that suits the toolchains)")
	shareFlags(cmd, slices.Concat(config.SideFlags, []string{"corpus", "format", "jobs", "retry-failed", "data"})...)
	return cmd
}

func (o reduceOptions) check(input string) error {
	inputInfo, _ := os.Stat(input)
	outputInfo, _ := os.Stat(o.output)
	switch {
	case o.TimeLimit <= 0:
		return fmt.Errorf("--time-limit is %v; give a time above zero, such as 10m", o.TimeLimit)
	case o.Ratio != 0 && !(o.Ratio > 1) || math.IsInf(o.Ratio, 0):
		return fmt.Errorf("--ratio is %v; give a number above 1, such as 1.5 for 50%% slower", o.Ratio)
	case o.Extra < 0:
		return fmt.Errorf("--extra is %d; give 0 or more", o.Extra)
	case !strings.EqualFold(filepath.Ext(o.output), ".ll"):
		return fmt.Errorf("--output is %q; the result is IR as text, so give a name that ends in .ll", o.output)
	case os.SameFile(inputInfo, outputInfo):
		return fmt.Errorf("the result would replace its input, %s; name another file with --output", input)
	}
	return checkDestination("--output", o.output)
}

func (s *session) reduce(o reduceOptions, path string) (err error) {
	format := reports.Format(s.Format)
	if err := format.CheckTextOrJSON(); err != nil {
		return err
	}
	request := o.Request
	request.Request = s.request
	request.From, request.To = o.from, o.to
	if err := request.Select(path, s.Pipelines, s.Passes, s.Defined); err != nil {
		return err
	}
	// The command that reproduces the result takes the result as its corpus.
	if len(s.Pipelines)+len(s.Passes) == 0 && request.File.Pipeline != "" {
		s.Pipelines = []string{request.File.Pipeline}
	}
	s.Corpus = o.output
	request.Output, request.Render, request.Warn = o.output, reports.ReducedModule, s.warn
	request.Command = func(from, to string) string { return s.Command("run", from, to) }
	request.Improved = reports.ReductionProgress(s.cmd.ErrOrStderr(), o.TimeLimit)
	result, err := reduce.Run(s.cmd.Context(), s.bench, request)
	if err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		s.warn(warning)
	}
	if err := format.WriteReduction(s.cmd.OutOrStdout(), result); err != nil || result.Stopped != reduce.Interrupted {
		return err
	}
	return exitStatus(couldNotDoTheJob)
}
