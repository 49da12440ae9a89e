package main

import (
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"tracker/bench"
	"tracker/reports"
	"tracker/reports/compare"
)

const (
	gateFailed      exitStatus = 1
	summaryVariable            = "GITHUB_STEP_SUMMARY"
)

func newGateCommand() *cobra.Command {
	var from, to string
	cmd := &cobra.Command{
		Use:   "gate",
		Short: "Run a comparison, and fail if it is a regression",
		Long: `Run a comparison, and fail if it is a regression.

The exit status is 0 for a pass, 1 for a regression or a new failure, crash or
timeout, and 2 if the gate could not judge. Limits and accepted regressions
can stand in ./tracker.toml. In GitHub Actions the report also goes to the
job's summary.`,
		Example: `  tracker gate
  tracker gate --format markdown --html report.html > comment.md
  tracker gate --from HEAD --to worktree --limit-geomean 0.25`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return inSession(cmd, func(s *session) error { return s.gate(from, to) })
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "the old toolchain, `A` (default the merge base)")
	cmd.Flags().StringVar(&to, "to", "HEAD", "the new toolchain, `B`")
	shareFlags(cmd, slices.Concat([]string{"base"}, runFlags, scaleFlags, workFlags, clusterFlags)...)
	return cmd
}

func (s *session) gate(from, to string) error {
	if from == "" {
		base, err := s.bench.Toolchains.MergeBase(s.cmd.Context(), s.Base, to)
		if err != nil {
			return err
		}
		from = base.Lasting()
	}
	// With --each, an end that does not build would give way to its neighbour.
	s.Each, s.request.Each = false, false
	c, err := s.comparison(from, to, (*bench.Bench).Run)
	if err != nil {
		return err
	}
	growth, err := s.growthFindings(from, to)
	if err != nil {
		return err
	}
	c.Add(growth...)
	c.Judge()
	c.Command = s.command(append([]string{"gate", "--from", c.From.Lasting, "--to", c.To.Lasting}, s.spell(scaleFlags)...)...)
	if err := errors.Join(s.print(c), appendSummary(c)); err != nil {
		return err
	}
	switch c.Gate.Result {
	case compare.Failed:
		return gateFailed
	case compare.Undecided:
		return errors.New("the gate could not judge: " + c.Gate.Reason)
	}
	return nil
}

func appendSummary(c *compare.Comparison) error {
	path := os.Getenv(summaryVariable)
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(reports.Markdown.Write(file, c), file.Close())
}
