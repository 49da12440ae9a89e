package main

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"tracker/bench/config"
	"tracker/corpus"
	"tracker/corpus/freeze"
	"tracker/internal/releases"
	"tracker/reports/console"
	"tracker/store"
)

func newCorpusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "corpus",
		Short: "Freeze your own code or CTMark for measuring; list and remove corpora",
		Example: `  tracker corpus add mine ~/src/mine/build
  tracker corpus list`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newCorpusAddCommand(), newCorpusListCommand(), newCorpusRemoveCommand())
	shareFlags(cmd, "data")
	return cmd
}

func newCorpusListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the corpora that --corpus takes by name",
		Example: `  tracker corpus list`,
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withData(cmd, openToList, func(_ *config.Settings, data *store.Store) error {
				listings, err := corpus.List(data)
				if err != nil {
					return err
				}
				return console.WriteCorpora(cmd.OutOrStdout(), listings)
			})
		},
	}
}

// openToList also opens a read-only folder, and a new one, which has the built-in corpora.
func openToList(dir string) (*store.Store, error) {
	if data, err := store.OpenExisting(dir); err == nil {
		return data, nil
	}
	return store.Open(dir)
}

func newCorpusRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove NAME",
		Short:   "Delete a frozen corpus; its measurements stay",
		Example: `  tracker corpus remove ctmark`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("name one corpus, as in: %s ctmark", cmd.CommandPath())
			}
			return withData(cmd, store.Open, func(_ *config.Settings, data *store.Store) error {
				return corpus.Remove(args[0], data)
			})
		},
	}
}

func newCorpusAddCommand() *cobra.Command {
	request := freeze.Request{FindClang: releases.FindClang}
	cmd := &cobra.Command{
		Use:   "add NAME PATH [-- CMAKE-ARG...]",
		Short: "Freeze a project, so that --corpus NAME measures it",
		Long: `Freeze a project, so that --corpus NAME measures it.

PATH is a compile_commands.json or its folder, a CMake project, or a folder of
IR or of sources. The arguments after -- go to CMake, or for a folder of sources
to clang. The corpus holds its own copy of every source, header and library, and
replaces an older one of that name. Nothing is written but in the data folder.

--only is matched against each source's path from the project's top folder, as
in .gitignore: a folder takes all beneath it, * stays within a name, ** crosses
folders, and a pattern with no slash matches at any depth. --sample then takes N
of those files, by a hash of their names: the same ones on any machine.`,
		Example: `  tracker corpus add ctmark test-suite/build
  tracker corpus add mine ~/src/mine -- -DBUILD_TESTING=OFF
  tracker corpus add llvm llvm-project/build --only lib --sample 40
  tracker corpus add mine-arm ~/src/mine/build --target aarch64-linux-gnu`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, request.Extra = args[:dash], args[dash:]
			}
			if len(args) > 2 && len(request.Only) > 0 {
				return errors.New("give a name and a path, and one pattern for each --only; " +
					"quote a pattern so that the shell leaves it alone, as in --only 'lib/*.cpp'")
			}
			if cmd.Flags().Changed("sample") && request.Sample < 1 {
				return fmt.Errorf("--sample is %d; give 1 or more", request.Sample)
			}
			if len(args) != 2 || args[1] == "" {
				return errors.New("give a name and a path, as in: tracker corpus add mine build/compile_commands.json")
			}
			request.Name, request.Path = args[0], args[1]
			request.Progress = console.FreezeProgress(cmd.ErrOrStderr())
			return withData(cmd, store.Open, func(s *config.Settings, data *store.Store) error {
				request.Jobs = s.Jobs
				request.Opts = releases.Paths("opt")
				result, err := freeze.Add(cmd.Context(), data, request)
				if err != nil && cmd.Context().Err() != nil {
					cmd.PrintErrln("tracker: interrupted; nothing was added or replaced")
					return exitStatus(couldNotDoTheJob)
				}
				if err != nil {
					return err
				}
				return console.WriteFrozen(cmd.OutOrStdout(), cmd.ErrOrStderr(), request.Name, result)
			})
		},
	}
	cmd.Flags().StringVar(&request.Clang, "clang", "", "the `CLANG` that freezes sources, by name or path "+
		"(default the oldest installed from 14 on)")
	cmd.Flags().StringVar(&request.Target, "target", "",
		"freeze for this `TRIPLE`, such as aarch64-linux-gnu (default the build's)")
	cmd.Flags().StringArrayVar(&request.Only, "only", nil,
		"take only the files whose path in the project matches this `GLOB`, or is beneath it; repeatable")
	cmd.Flags().IntVar(&request.Sample, "sample", 0, "take only `N` files, the same ones each time (default all)")
	cmd.Flags().Int("jobs", runtime.GOMAXPROCS(0), "compile `N` files at once")
	return cmd
}
