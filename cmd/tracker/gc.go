package main

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"tracker/reports"
	"tracker/store"
)

// Enough for a build folder of clang and lld, and some dozens of their builds.
const defaultCacheLimit = "20GB"

func newGCCommand() *cobra.Command {
	var maxSize string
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
			limit, err := parseCacheLimit(maxSize)
			if err != nil {
				return err
			}
			s, err := loadSettings(cmd.Flags())
			if err != nil {
				return err
			}
			data, err := store.OpenExisting(s.Data)
			if err != nil {
				return err
			}
			defer data.Close()
			eviction, err := data.Evict(cmd.Context(), limit)
			if err != nil {
				return err
			}
			return reports.WriteEviction(cmd.OutOrStdout(), eviction, uint64(limit))
		},
	}
	cmd.Flags().StringVar(&maxSize, "max-size", defaultCacheLimit, "the `SIZE` that the cache may keep, such as 5GB")
	shareFlags(cmd, "data")
	return cmd
}

func parseCacheLimit(size string) (int64, error) {
	limit, err := humanize.ParseBytes(size)
	if err != nil {
		return 0, fmt.Errorf("--max-size is %q; give a size such as 5GB or 500MiB, or 0 to empty the cache", size)
	}
	return int64(min(limit, math.MaxInt64)), nil
}
