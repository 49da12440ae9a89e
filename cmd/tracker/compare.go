package main

import (
	"errors"
	"slices"

	"tracker/bench/config"

	"github.com/spf13/cobra"
)

func newCompareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare A B",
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
			showing := &session{Settings: s, cmd: cmd, onlyShows: true}
			return showing.open(func(s *session) error { return s.report(args[0], args[1], s.bench.Load) })
		},
	}
	shareFlags(cmd, slices.Concat([]string{"each"}, config.RunFlags, config.WorkFlags)...)
	return cmd
}
