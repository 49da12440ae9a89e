package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"tracker/bench/bisect"
	"tracker/bench/config"
	"tracker/reports/console"
)

func newBisectCommand() *cobra.Command {
	var from, to string
	cmd := &cobra.Command{
		Use:   "bisect --from A --to B [-- ARG...]",
		Short: "Find the commit at which a regression appears",
		Long: `Find the commit at which a regression appears.

It compares A and B, picks the few files that show the worst regression or new
failure, and measures only those on the first-parent commits in between. It
skips commits that do not build, and ends with the culprit's comparison.`,
		Example: `  tracker bisect --from HEAD~200 --to HEAD
  tracker bisect --from v1 --to v2 --corpus slow.ll --passes dse`,
		Args: onlyToolArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if from == "" || to == "" {
				return errors.New("name a good and a bad commit, as in: tracker bisect --from HEAD~20 --to HEAD")
			}
			return inSession(cmd, func(s *session) error { return s.bisect(from, to) })
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "a good commit, `A`")
	cmd.Flags().StringVar(&to, "to", "", "a bad commit after it, `B`")
	shareFlags(cmd, slices.Concat(config.ComparisonFlags, config.ClusterFlags)...)
	return cmd
}

func (s *session) bisect(from, to string) error {
	s.request.From, s.request.To = from, to
	result, err := bisect.Run(s.cmd.Context(), s.bench, s.request, s.Rules, func(step bisect.Probe) {
		s.cmd.PrintErrln(console.BisectionProbe(step))
	})
	if err != nil {
		return err
	}
	c, err := s.Compare(result.Results)
	if err != nil {
		return err
	}
	if err := console.WriteBisection(s.cmd.OutOrStdout(), s.style(), result, c); err != nil {
		return err
	}
	return s.printExtras(c)
}
