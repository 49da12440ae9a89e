package main

import (
	"github.com/spf13/cobra"

	"tracker/bench/config"
	"tracker/bench/doctor"
	"tracker/reports"
	"tracker/reports/console"
)

func newDoctorCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say which counters and LLVM tools work here, and how to fix the rest",
		Long: `Say which counters and LLVM tools work here, and how to fix the rest.

It also checks the translate counters against single-stepping, which takes a few
seconds. The exit status is 2 if no counter works, or if that check fails.`,
		Example: `  tracker doctor`,
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := reports.Format(format).CheckTextOrJSON(); err != nil {
				return err
			}
			report, err := doctor.Examine(cmd.Context())
			if err != nil {
				return err
			}
			if err := console.WriteDoctor(cmd.OutOrStdout(), reports.Format(format), report); err != nil {
				return err
			}
			return report.Err()
		},
	}
	cmd.Flags().StringVar(&format, "format", string(reports.Text), config.FormatUsage)
	return cmd
}
