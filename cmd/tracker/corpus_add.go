package main

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tracker/corpus/freeze"
	"tracker/store"
)

func newCorpusAddCommand() *cobra.Command {
	var request freeze.Request
	cmd := &cobra.Command{
		Use:   "add NAME PATH [-- CMAKE-ARG...]",
		Short: "Freeze a project, so that --corpus NAME measures it",
		Long: `Freeze a project, so that --corpus NAME measures it.

PATH is a compile_commands.json or its folder, a CMake project, or a folder of
IR or of sources. The arguments after -- go to CMake, or for a folder of sources
to clang. The corpus holds its own copy of every source, header and library, and
replaces an older one of that name. Nothing is written in PATH.`,
		Example: `  tracker corpus add ctmark test-suite/build
  tracker corpus add mine ~/src/mine -- -DBUILD_TESTING=OFF
  tracker corpus add mine-arm ~/src/mine/build --target aarch64-linux-gnu`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, request.Extra = args[:dash], args[dash:]
			}
			if len(args) != 2 || args[1] == "" {
				return errors.New("give a name and a path, as in: tracker corpus add mine build/compile_commands.json")
			}
			request.Name, request.Path, request.Progress = args[0], args[1], freezeProgress(cmd)
			return withCorpora(cmd, func(s *settings, data *store.Store) error {
				request.Jobs = s.Jobs
				result, err := freeze.Add(cmd.Context(), data, request)
				if err != nil && cmd.Context().Err() != nil {
					cmd.PrintErrln("tracker: interrupted; nothing was added or replaced")
					return exitStatus(couldNotDoTheJob)
				}
				if err != nil {
					return err
				}
				return printFrozen(cmd, request.Name, result)
			})
		},
	}
	cmd.Flags().StringVar(&request.Clang, "clang", "", "the `CLANG` that freezes sources, by name or path (default the oldest installed from 14 on)")
	cmd.Flags().StringVar(&request.Target, "target", "", "freeze for this `TRIPLE`, such as aarch64-linux-gnu (default the build's)")
	cmd.Flags().Int("jobs", runtime.GOMAXPROCS(0), "compile `N` files at once")
	return cmd
}

func freezeProgress(cmd *cobra.Command) func(stage string, done, total int) {
	const interval = 10 * time.Second
	var last time.Time
	return func(stage string, done, total int) {
		if done == 0 {
			cmd.PrintErrln(stage)
			last = time.Now()
		} else if time.Since(last) > interval {
			cmd.PrintErrf("  %d of %d\n", done, total)
			last = time.Now()
		}
	}
}

func printFrozen(cmd *cobra.Command, name string, result *freeze.Result) error {
	m := result.Manifest
	for _, omission := range result.LeftOut {
		cmd.PrintErrf("Left out %s: %s\n", cell(omission.Name), cell(omission.Reason))
	}
	if len(result.DroppedFlags) > 0 {
		cmd.PrintErrf("Dropped flags that clang %s does not use or that cannot be frozen: %s\n", m.Clang, cell(strings.Join(result.DroppedFlags, " ")))
	}
	for _, note := range result.Notes {
		cmd.PrintErrln("Note:", cell(note))
	}
	for _, warning := range m.Warnings {
		cmd.PrintErrln("Warning:", cell(warning))
	}
	summary := fmt.Sprintf("%s and %s in %s", counted(len(m.Files), "file"), counted(len(m.Links), "link"), counted(len(m.Benchmarks()), "benchmark"))
	if len(result.LeftOut) > 0 {
		summary += fmt.Sprintf(", with %d left out", len(result.LeftOut))
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "Froze %s: %s. Measure it with --corpus %[1]s\n", name, summary)
	return err
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
