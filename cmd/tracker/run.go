package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"tracker/bench/config"
	"tracker/bench/watch"
	"tracker/measure"
	"tracker/reports"
	"tracker/reports/console"
)

func newRunCommand() *cobra.Command {
	var (
		from, to string
		follow   watch.Watch
	)
	cmd := &cobra.Command{
		Use:   "run --from A --to B [-- ARG...]",
		Short: "Build and measure what is missing, then print the comparison",
		Long: `Build and measure what is missing, then print the comparison.

A and B are each a git revision of --repo, "worktree" for its uncommitted state,
the path of an opt or of a build or install folder, or an installed release
such as llvm-19. Settings can also stand in ./tracker.toml; flags win.

With --watch it measures the commits of a branch for tracker history: the
newest first, then the gaps whose ends differ most, then the rest. Then it
waits for more. It never fetches.`,
		Example: `  tracker run --from llvm-19 --to llvm-22 --html report.html
  tracker run --from HEAD --to worktree --build 'make -j8' --bin build/bin
  tracker run --from llvm-19 --to llvm-19 --to-arg -inline-threshold=500
  tracker run --watch origin/main`,
		Args: onlyToolArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if follow.Branch != "" {
				follow.From = from
				return inSession(cmd, func(s *session) error { return s.watch(follow) })
			}
			if follow.Once {
				return errors.New("--once ends a watch; give --watch BRANCH too")
			}
			if from == "" || to == "" {
				return errors.New("name both sides, as in: tracker run --from HEAD~1 --to HEAD")
			}
			return inSession(cmd, func(s *session) error { return s.report(from, to, s.bench.Run) })
		},
	}
	addSideFlags(cmd, &from, &to)
	cmd.Flags().StringVar(&follow.Branch, "watch", "",
		fmt.Sprintf("keep the history of `BRANCH` current, from --from or else its last %d commits", watch.DefaultCommits))
	cmd.Flags().BoolVar(&follow.Once, "once", false, "end --watch when no commit is left")
	shareFlags(cmd, slices.Concat([]string{"each"}, config.ComparisonFlags,
		[]string{"max-size"}, config.ClusterFlags)...)
	cmd.Flag("max-size").Usage = "the `SIZE` to which --each and --watch cut the cache back as they go"
	return cmd
}

// watch keeps a history current. Ctrl-C is its normal end, except with --once.
func (s *session) watch(follow watch.Watch) error {
	flags, ctx := s.cmd.Flags(), s.cmd.Context()
	if slices.ContainsFunc([]string{"to", "html", "format", "verbose"}, flags.Changed) {
		return errors.New("--watch follows its branch and prints no comparison; " +
			"leave out --to, --html, --format and --verbose, " +
			"and see the results with tracker history or tracker serve")
	}
	follow.Notify = func(message string) { s.cmd.PrintErrln(reports.Sanitize(message)) }
	follow.Visited = func(side *measure.Side, left int) error {
		if side.Problem != nil {
			s.warn(side.Problem.Error())
		}
		return console.WriteVisit(s.cmd.OutOrStdout(), side, left)
	}
	err := follow.Run(ctx, s.bench, s.request)
	if ctx.Err() != nil && !follow.Once {
		s.cmd.PrintErrln("Stopped. Finished builds and measurements are kept, and the same command resumes.")
		return nil
	}
	return err
}

func newCompareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare A B [-- ARG...]",
		Short: "Print a comparison from stored measurements",
		Long: `Print a comparison from stored measurements. Nothing is built or measured.

It takes the names, flags and tracker.toml of the run that measured them.`,
		Example: `  tracker compare llvm-19 llvm-22 --format json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("name both sides, as in: tracker compare HEAD~1 HEAD")
			}
			s, err := loadSettings(cmd)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("rebuild") {
				return errors.New("compare builds nothing; give --rebuild to tracker run")
			}
			reading := &session{Settings: s, cmd: cmd, readOnly: true}
			return reading.open(func(s *session) error { return s.report(args[0], args[1], s.bench.Load) })
		},
	}
	cmd.RunE = withToolArgs(cmd.RunE)
	shareFlags(cmd, slices.Concat([]string{"each"}, config.ComparisonFlags)...)
	return cmd
}
