// Tracker tells whether a change to LLVM made the compiler slower, and whether
// it changed the output.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"tracker/reports"
	"tracker/store/cache"
)

const couldNotDoTheJob = 2

// An exitStatus ends the program with that status and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	go paceCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the program at once.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func newRootCommand(stdout, stderr io.Writer) *cobra.Command {
	root := &cobra.Command{
		Use:   "tracker",
		Short: "Tell whether a change made LLVM slower, and whether it changed the output",
		Example: `  tracker run --from llvm-19 --to llvm-22
  tracker run --from HEAD --to worktree --html report.html`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newRunCommand(), newCompareCommand(), newGateCommand(), newBisectCommand(), newExplainCommand(),
		newScaleCommand(), newReduceCommand(), newHistoryCommand(), newServeCommand(), newWorkerCommand(),
		newCountCommand(), newCorpusCommand(), newSnapshotCommand(), newGCCommand(), newDoctorCommand())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.SetOut(stdout)
	root.SetErr(stderr)
	addCompletions(root)
	return root
}

// noArguments is cobra.NoArgs, with an example of what to write instead.
func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	example, _, _ := strings.Cut(strings.TrimSpace(cmd.Example), "\n")
	return fmt.Errorf("%s does not take %q; see its --help, or write it as in: %s", cmd.CommandPath(), args[0], example)
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRootCommand(stdout, stderr)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted; finished builds and measurements are kept, and the same command resumes")
	}
	fmt.Fprintln(stderr, "tracker:", reports.Sanitize(err.Error()))
	if remedy := cache.Remedy(err); remedy != "" {
		fmt.Fprintln(stderr, remedy)
	}
	return couldNotDoTheJob
}

// release is set by the Makefile, through the linker.
var release string

func version() string {
	stamped := "unknown"
	if info, ok := debug.ReadBuildInfo(); ok {
		stamped = cmp.Or(info.Main.Version, stamped)
	}
	return fmt.Sprintf("%s (%s, %s/%s)", cmp.Or(release, stamped), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
