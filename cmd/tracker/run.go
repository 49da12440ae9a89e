package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"tracker/bench/config"
	"tracker/bench/watch"
)

func newRunCommand() *cobra.Command {
	var (
		from, to string
		follow   watch.Watch
	)
	cmd := &cobra.Command{
		Use:   "run --from A --to B",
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
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if follow.From = from; follow.Branch != "" {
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
	cmd.Flags().StringVar(&from, "from", "", "the old toolchain, `A`")
	cmd.Flags().StringVar(&to, "to", "", "the new toolchain, `B`")
	cmd.Flags().StringVar(&follow.Branch, "watch", "", fmt.Sprintf("keep the history of `BRANCH` current, from --from or else its last %d commits", watch.DefaultCommits))
	cmd.Flags().BoolVar(&follow.Once, "once", false, "end --watch when no commit is left")
	shareFlags(cmd, slices.Concat([]string{"each"}, config.RunFlags, config.WorkFlags, []string{"max-size"}, config.ClusterFlags)...)
	cmd.Flag("max-size").Usage = "the `SIZE` to which --each and --watch cut the cache back as they go"
	return cmd
}
