package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"tracker/analysis/compare"
	"tracker/bench"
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
		Use:   "gate",
		Short: "Run a comparison, and fail if it is a regression",
		Long: `Run a comparison, and fail if it is a regression.

The exit status is 0 for a pass, 1 for a regression or a new failure, crash or
timeout, and 2 if the gate could not judge. Limits, corpus and pipelines come
from the baseline's tracker.toml, and accepted regressions from the change's.
In GitHub Actions the report also goes to the job's summary.`,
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
	err = s.withGatePlan(cmd, from, to, func(s *session, plan gatePlan) (err error) {
		if c, err = s.judge(plan); err != nil {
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

// withGatePlan starts a session once it is known whose settings hold.
func (s *settings) withGatePlan(cmd *cobra.Command, from, to string, work func(*session, gatePlan) error) error {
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
	toolchains := s.newProvider(data)
	toolchains.Warn = warner(cmd)
	plan, err := planGate(cmd.Context(), s, cmd.Flags(), toolchains, from, to, scratch)
	if err != nil {
		return err
	}
	return s.inSession(cmd, func(s *session) error { return work(s, plan) })
}

func (s *session) judge(plan gatePlan) (c *compare.Comparison, err error) {
	if s.request.Metric.OfSample != nil {
		return nil, fmt.Errorf("%s is too noisy for a gate; leave out --stat, or use tracker run", s.Stat)
	}
	var families []bench.Subject
	if len(s.Families) > 0 {
		if families, err = familySubjects(s.Families, nil); err != nil {
			return nil, err
		}
	}
	ctx, toolchains := s.cmd.Context(), s.bench.Toolchains
	if plan.builds != nil {
		toolchains.BuildWith(plan.from, plan.builds[0])
		toolchains.BuildWith(plan.to, plan.builds[1])
	}
	s.request.From, s.request.To = plan.from.Name, plan.to.Name
	toolchains.Pin(plan.from, plan.to)
	results, err := s.bench.Run(ctx, s.request)
	if err != nil {
		return nil, err
	}
	if c, err = s.compare(results); err != nil {
		return nil, err
	}
	c.Warnings = append(c.Warnings, plan.warnings...)
	if !s.cmd.Flags().Changed("to") && toolchains.HasUncommittedWork(ctx) {
		c.Warnings = append(c.Warnings, "The checkout has uncommitted changes, which were not judged; give --to worktree for those.")
	}
	var growth *compare.Scaling
	if families != nil {
		if growth, err = s.scaling(s.request.From, s.request.To, families); err != nil {
			return nil, err
		}
	}
	c.Judge(s.Rules, growth)
	c.Gate.Edits = plan.edits
	if plan.proposed != nil {
		rules := compare.Rules{Limits: *plan.proposed, Accept: s.Accept}
		edited, err := compare.New(results, rules)
		if err != nil {
			return nil, err
		}
		edited.Judge(rules, growth)
		c.Gate.ResultIfEdited = edited.Gate.Result
	}
	c.Command = s.gateCommand(c, plan)
	return c, nil
}

// gateCommand leaves out the build settings that the sides brought themselves, since a flag would replace them.
func (s *session) gateCommand(c *compare.Comparison, plan gatePlan) string {
	flags := slices.DeleteFunc(slices.Concat(scaleFlags, runFlags), func(name string) bool {
		return plan.builds != nil && slices.Contains(buildFlags, name) && !s.cmd.Flags().Changed(name)
	})
	words := []string{"tracker", "gate", "--from", c.From.StableName, "--to", c.To.StableName}
	return shellquote.Join(append(words, s.spell(flags)...)...)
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
