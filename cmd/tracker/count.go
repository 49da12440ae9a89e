package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"tracker/bench/config"
	"tracker/counter"
	"tracker/counter/counters"
	"tracker/reports"
	"tracker/reports/console"
)

// A shell reports a signal as this plus its number.
const signalStatusBase = 128

func newCountCommand() *cobra.Command {
	var counterName, format, output string
	cmd := &cobra.Command{
		Use:   "count [flags] -- COMMAND [ARG...]",
		Short: "Count the instructions that any command executes",
		Long: `Count the instructions that a command and its children execute in user space.

The command keeps this environment, stdin, stdout and stderr. The result goes to
stderr, or to --output. The exit status is the command's own (128 plus the signal
if one ended it), or 2 with no result if it could not be counted.`,
		Example: `  tracker count -- opt-19 -O3 input.bc -o output.bc
  tracker count --format json --output count.json -- ls`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a command, as in: tracker count -- opt-19 --version")
			}
			if err := reports.Format(format).CheckTextOrJSON(); err != nil {
				return err
			}
			path, err := exec.LookPath(args[0])
			if err != nil {
				return fmt.Errorf("%w; check the command's name, or give its path", err)
			}
			if err := checkDestination("--output", output); err != nil {
				return err
			}
			countedBy, result, err := counters.CountOnce(cmd.Context(), counterName, warner(cmd), counter.Command{
				Path: path, Args: args, Env: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
			})
			if err != nil {
				return err
			}
			write := func(w io.Writer) error { return console.WriteCount(w, reports.Format(format), countedBy, result) }
			if output == "" {
				err = write(cmd.ErrOrStderr())
			} else {
				err = writeFile(output, write)
			}
			switch {
			case err != nil:
				return err
			case result.Signal != 0:
				return exitStatus(signalStatusBase + result.Signal)
			}
			return exitStatus(result.ExitCode)
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&counterName, "counter", "", config.CounterUsage)
	cmd.Flags().StringVar(&format, "format", string(reports.Text), config.FormatUsage)
	cmd.Flags().StringVar(&output, "output", "", "write the result to `FILE` in place of stderr")
	return cmd
}
