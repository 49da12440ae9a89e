package main

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"tracker/analysis/compare"
	"tracker/bench/config"
	"tracker/bench/gate"
	"tracker/reports"
	"tracker/store"
)

const (
	gateFailed      exitStatus = 1
	summaryVariable            = "GITHUB_STEP_SUMMARY"
)

func newGateCommand() *cobra.Command {
	var from, to string
	cmd := &cobra.Command{
		Use:   "gate [-- ARG...]",
		Short: "Run a comparison, and fail if it is a regression",
		Long: `Run a comparison, and fail if it is a regression.

The exit status is 0 for a pass, 1 for a regression or a new failure, crash or
timeout, and 2 if the gate could not judge. Limits, corpus and pipelines come
from the baseline's tracker.toml, and accepted regressions from the change's.
In GitHub Actions the report also goes to the job's summary.`,
		Example: `  tracker gate
  tracker gate --format markdown --html report.html > comment.md
  tracker gate --from HEAD --to worktree --limit-geomean 0.25`,
		Args: onlyToolArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runGate(cmd, from, to) },
	}
	cmd.Flags().StringVar(&from, "from", "", "the old toolchain, `A` (default the merge base)")
	cmd.Flags().StringVar(&to, "to", "HEAD", "the new toolchain, `B`")
	shareFlags(cmd, slices.Concat([]string{"base"}, config.ComparisonFlags, config.ScaleFlags,
		config.ClusterFlags)...)
	return cmd
}

func runGate(cmd *cobra.Command, from, to string) error {
	s, err := loadSettings(cmd)
	if err != nil {
		return errors.Join(err, appendSummary(func(w io.Writer) error { return reports.WriteUndecided(w, err) }))
	}
	var c *compare.Comparison
	err = (&session{Settings: s, cmd: cmd}).withGatePlan(from, to, func(s *session, plan *gate.Plan) (err error) {
		if c, err = plan.Judge(cmd.Context(), s.bench, s.request); err != nil {
			return err
		}
		// The summary is written even if stdout or the page cannot be.
		printErr := s.print(c)
		return errors.Join(printErr, appendSummary(func(w io.Writer) error { return reports.Markdown.Write(w, c) }))
	})
	switch {
	case c == nil:
		// Whoever reads only the pull-request comment must see the error too.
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

// withGatePlan opens the session once it is known whose settings hold.
func (s *session) withGatePlan(from, to string, work func(*session, *gate.Plan) error) error {
	data, err := store.Open(s.Data)
	if err != nil {
		return err
	}
	defer data.Close()
	scratch, err := data.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	plan, err := gate.NewPlan(s.cmd.Context(), s.Settings, s.newProvider(data), from, to, scratch)
	if err != nil {
		return err
	}
	return s.open(func(s *session) error { return work(s, plan) })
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
