package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"tracker/bench"
	"tracker/pipeline/toolchain"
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
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return gate(cmd, from, to)
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "the old toolchain, `A` (default the merge base)")
	cmd.Flags().StringVar(&to, "to", "HEAD", "the new toolchain, `B`")
	shareFlags(cmd, slices.Concat([]string{"base"}, runFlags, scaleFlags, workFlags, clusterFlags)...)
	return cmd
}

func gate(cmd *cobra.Command, from, to string) error {
	s, err := loadSettings(cmd.Flags())
	if err != nil {
		return errors.Join(err, appendSummary(func(w io.Writer) error { return reports.WriteUndecided(w, err) }))
	}
	var c *compare.Comparison
	err = s.inSession(cmd, func(s *session) (err error) {
		if c, err = s.judge(from, to); err != nil {
			return err
		}
		return errors.Join(s.print(c), appendSummary(func(w io.Writer) error { return reports.Markdown.Write(w, c) }))
	})
	switch {
	case c == nil:
		// Whoever reads only the comment must learn of this too.
		undecided := func(w io.Writer) error { return reports.WriteUndecided(w, err) }
		if reports.Format(s.Format) == reports.Markdown {
			err = errors.Join(err, undecided(cmd.OutOrStdout()))
		}
		return errors.Join(err, appendSummary(undecided))
	case err != nil:
		return err
	case c.Gate.Result == compare.Failed:
		return gateFailed
	case c.Gate.Result == compare.Undecided:
		return errors.New("the gate could not judge: " + c.Gate.Reason)
	}
	return nil
}

func (s *session) judge(from, to string) (c *compare.Comparison, err error) {
	if s.request.Stat.OfSample != nil {
		return nil, fmt.Errorf("%s is too noisy for a gate; leave out --stat, or use tracker run", s.Stat)
	}
	var families []bench.Subject
	if len(s.Families) > 0 {
		if families, err = familySubjects(s.Families, nil); err != nil {
			return nil, err
		}
	}
	toolchains := s.bench.Toolchains
	if from == "" {
		base, err := toolchains.MergeBase(s.cmd.Context(), s.Base, to)
		if err != nil {
			return nil, err
		}
		from = base.Lasting()
	}
	if c, err = s.comparison(from, to, (*bench.Bench).Run); err != nil {
		return nil, err
	}
	if !s.cmd.Flags().Changed("to") {
		if edited, err := toolchains.Resolve(s.cmd.Context(), toolchain.Worktree); err == nil && edited.Lasting() == toolchain.Worktree {
			c.Warnings = append(c.Warnings, "The checkout has uncommitted changes, which were not judged; give --to worktree for those.")
		}
	}
	var growth *compare.Scaling
	if families != nil {
		if growth, err = s.scaling(from, to, families); err != nil {
			return nil, err
		}
	}
	c.Judge(s.Rules, growth)
	c.Command = s.command(append([]string{"gate", "--from", c.From.Lasting, "--to", c.To.Lasting}, s.spell(scaleFlags)...)...)
	return c, nil
}

func appendSummary(render func(io.Writer) error) error {
	path := os.Getenv(summaryVariable)
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(render(file), file.Close())
}
