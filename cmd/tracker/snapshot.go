package main

import (
	"errors"

	"github.com/spf13/cobra"

	"tracker/bench/config"
	"tracker/pipeline/toolchain"
	"tracker/reports/console"
	"tracker/store"
)

func newSnapshotCommand() *cobra.Command {
	var remove bool
	cmd := &cobra.Command{
		Use:   "snapshot [NAME DIR | --remove NAME]",
		Short: "Keep a copy of an existing build's tools, under a name",
		Long: `Copy the opt, llc, clang and ld.lld of a build or install folder, under a name
that --from and --to accept. A snapshot that has the name already is replaced.

With no arguments, list the snapshots.`,
		Example: `  tracker snapshot before build
  ninja -C build opt   # after an edit
  tracker run --from before --to build`,
		RunE: func(cmd *cobra.Command, args []string) error {
			taking := !remove && len(args) == 2
			valid := taking || remove && len(args) == 1 || !remove && len(args) == 0
			if !valid {
				return errors.New("give a name and a folder, as in: tracker snapshot before build; " +
					"or --remove NAME; or nothing, for a list")
			}
			open := store.OpenExisting
			if taking {
				open = store.Open
			}
			return withData(cmd, open, func(s *config.Settings, data *store.Store) error {
				provider := &toolchain.Provider{Data: data, Repo: s.Repo, Warn: warner(cmd)}
				switch {
				case remove:
					return provider.RemoveSnapshot(args[0])
				case taking:
					taken, replaced, err := provider.TakeSnapshot(cmd.Context(), args[0], args[1], s.Tools()...)
					if err != nil {
						return err
					}
					return console.WriteSnapshotTaken(cmd.OutOrStdout(), taken, replaced)
				}
				snapshots, err := provider.Snapshots()
				if err != nil {
					return err
				}
				return console.WriteSnapshots(cmd.OutOrStdout(), snapshots)
			})
		},
	}
	cmd.Flags().BoolVar(&remove, "remove", false, "forget the snapshot NAME; its counts stay")
	shareFlags(cmd, "repo", "data")
	return cmd
}
