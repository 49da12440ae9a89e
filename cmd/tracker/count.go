package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/kballard/go-shellquote"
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
	var counterName, format, output, pprof, callgrind string
	var functions int
	cmd := &cobra.Command{
		Use:   "count [flags] -- COMMAND [ARG...]",
		Short: "Count the instructions that any command executes",
		Long: `Count the instructions that a command and its children execute in user space.

The command keeps this environment, stdin, stdout and stderr. The result goes to
stderr, or to --output. The exit status is the command's own (128 plus the signal
if one ended it), or 2 with no result if it could not be counted.

--functions, --pprof and --callgrind show where the instructions went, and change
no count. They need the translate counter.`,
		Example: `  tracker count -- opt-19 -O3 input.bc -o output.bc
  tracker count --functions 20 --pprof clang.pb.gz -- clang-19 -O2 -c slow.c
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
			err = checkDestinations(
				destination{"--output", output}, destination{"--pprof", pprof}, destination{"--callgrind", callgrind})
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("functions") && functions < 1 {
				return fmt.Errorf("--functions is %d; give 1 or more", functions)
			}
			withStacks := pprof != "" || callgrind != ""
			countedBy, result, err := counters.CountOnce(cmd.Context(), counterName, warner(cmd), counter.Command{
				Path: path, Args: args, Env: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
				Profile: functions > 0 || withStacks, Stacks: withStacks,
			})
			if errors.Is(err, counters.ErrNoProfiles) {
				return fmt.Errorf("%w; leave out --functions, --pprof and --callgrind, or use --counter translate", err)
			}
			if err != nil {
				return err
			}
			write := func(w io.Writer) error {
				return console.WriteCount(w, reports.Format(format), countedBy, result, functions)
			}
			if output == "" {
				err = write(cmd.ErrOrStderr())
			} else {
				err = writeFile(output, write)
			}
			line := shellquote.Join(args...)
			if pprof != "" {
				err = errors.Join(err, writeFile(pprof, func(w io.Writer) error {
					return reports.WriteCommandProfile(w, filepath.Base(path), line, result.Stacks)
				}))
			}
			if callgrind != "" {
				err = errors.Join(err, writeFile(callgrind, func(w io.Writer) error {
					return reports.WriteCommandCallgrind(w, line, result.Stacks)
				}))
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
	cmd.Flags().IntVar(&functions, "functions", 0, "list the `N` functions with the highest self cost")
	cmd.Flags().StringVar(&pprof, "pprof", "", "write the cost of every call stack to `FILE`, for go tool pprof")
	cmd.Flags().StringVar(&callgrind, "callgrind", "", "write the cost of every call to `FILE`, for KCachegrind")
	return cmd
}

// A destination is a file that a flag names. Its path is empty if the flag was not given.
type destination struct{ flag, path string }

// checkDestinations also refuses a file that two flags name.
func checkDestinations(all ...destination) error {
	for i, d := range all {
		if err := checkDestination(d.flag, d.path); err != nil {
			return err
		}
		for _, earlier := range all[:i] {
			if d.path != "" && earlier.path != "" && isSamePath(d.path, earlier.path) {
				return fmt.Errorf("%s and %s name the same file; give each its own", earlier.flag, d.flag)
			}
		}
	}
	return nil
}

func isSamePath(a, b string) bool {
	a, _ = filepath.Abs(a)
	b, _ = filepath.Abs(b)
	return a == b
}
