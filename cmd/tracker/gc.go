package main

import (
	"github.com/spf13/cobra"

	"tracker/bench/config"
	"tracker/reports/console"
	"tracker/store"
)

func newGCCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Free disk by removing what was used least recently",
		Long: `Remove toolchains, build folders, logs and the details that explain counts, the
least recently used first, until the rest fit in --max-size. They are made again
when a run needs them.

Counts, snapshots and corpora are never removed, nor is what a live run uses.`,
		Example: `  tracker gc
  tracker gc --max-size 0`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withData(cmd, store.OpenExisting, func(s *config.Settings, data *store.Store) error {
				eviction, err := data.Evict(cmd.Context(), s.CacheLimit)
				if err != nil {
					return err
				}
				return console.WriteEviction(cmd.OutOrStdout(), eviction, uint64(s.CacheLimit))
			})
		},
	}
	shareFlags(cmd, "max-size", "data")
	return cmd
}
