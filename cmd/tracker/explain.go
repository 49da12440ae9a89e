package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/ianlancetaylor/demangle"
	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"tracker/analysis/compare"
	"tracker/bench/config"
	"tracker/bench/explain"
	"tracker/pipeline"
	"tracker/reports"
)

// explainFlags are those that only explain has.
type explainFlags struct {
	from, to                      string
	pprof, callgrind, trace, diff string
}

// An export is a file that explain can write.
type export struct {
	flag, path string
	write      func(io.Writer, *compare.Explanation) error
}

func (f explainFlags) exports() []export {
	all := []export{
		{"--pprof", f.pprof, reports.WriteProfile}, {"--callgrind", f.callgrind, reports.WriteCallgrind},
		{"--trace", f.trace, reports.WriteTrace}, {"--diff", f.diff, reports.WriteDiffs},
	}
	return slices.DeleteFunc(all, func(e export) bool { return e.path == "" })
}

func newExplainCommand() *cobra.Command {
	var flags explainFlags
	cmd := &cobra.Command{
		Use:   "explain --from A --to B FILE [-- ARG...]",
		Short: "Show what changed for one file: passes, functions and IR",
		Long: `Show what changed for one file: the cost of each pass, of each function of the
IR and of each function of the compiler, the diff of the output, and the
commands that repeat each side by hand. What does not fit a screen is left
to --verbose.

FILE is a source file, a file of IR, or a file of --corpus as reports name it.
The arguments after -- go to the tool.`,
		Example: `  tracker explain --from llvm-15 --to llvm-22 slow.cpp -- -std=c++20 -O1 -Wall
  tracker explain --from llvm-19 --to llvm-22 slow.ll --passes dse
  tracker explain --from HEAD~1 --to HEAD --corpus ctmark sqlite3/sqlite3.c
  tracker explain --from HEAD --to worktree slow.bc --pprof diff.pb.gz --trace trace.json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if flags.from == "" || flags.to == "" || len(args) != 1 {
				return errors.New("name both sides and one file, as in: tracker explain --from HEAD~1 --to HEAD slow.ll")
			}
			var destinations []destination
			for _, export := range flags.exports() {
				destinations = append(destinations, destination{export.flag, export.path})
			}
			if err := checkDestinations(destinations...); err != nil {
				return err
			}
			return inSessionOn(cmd, args[0], func(s *session, path string) error { return s.explain(flags, path) })
		},
	}
	cmd.RunE = withToolArgs(cmd.RunE)
	addSideFlags(cmd, &flags.from, &flags.to)
	cmd.Flags().StringVar(&flags.pprof, "pprof", "",
		"write the difference of the two profiles to `FILE`, for go tool pprof")
	cmd.Flags().StringVar(&flags.callgrind, "callgrind", "", "write both sides' calls to `FILE`, for KCachegrind")
	cmd.Flags().StringVar(&flags.trace, "trace", "", "write both sides' passes over time to `FILE`, for Perfetto")
	cmd.Flags().StringVar(&flags.diff, "diff", "",
		"write the whole diff of the IR to `FILE`, in place of its start to stdout")
	shareFlags(cmd, slices.DeleteFunc(slices.Clone(config.ComparisonFlags),
		func(name string) bool { return name == "explain" })...)
	return cmd
}

func (s *session) explain(flags explainFlags, path string) error {
	s.request.From, s.request.To = flags.from, flags.to
	diffLimit := pipeline.DiffLimit
	if flags.diff != "" {
		diffLimit = math.MaxInt
	}
	results, traces, err := explain.Run(s.cmd.Context(), s.bench, s.request, path, diffLimit)
	if err != nil {
		return err
	}
	from, to := results.Ends()
	results.Command = s.Command("explain", from.StableName, to.StableName) + " " + shellquote.Join(path)
	c, err := s.Compare(results)
	if err != nil {
		return err
	}
	e := compare.Explain(c, traces, func(name string) string { return demangle.Filter(name) })
	if err := s.style().WriteExplanation(s.cmd.OutOrStdout(), e, flags.diff == ""); err != nil {
		return err
	}
	err = s.printExtras(c)
	for _, export := range flags.exports() {
		if failed := writeFile(export.path, func(w io.Writer) error { return export.write(w, e) }); failed != nil {
			err = errors.Join(err, fmt.Errorf("%s was not written: %w", export.path, failed))
		} else {
			s.cmd.PrintErrln("Wrote", reports.Sanitize(export.path))
		}
	}
	return errors.Join(err, c.Unusable())
}
