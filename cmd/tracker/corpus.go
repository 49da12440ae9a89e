package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"tracker/bench/config"
	"tracker/corpus"
	"tracker/reports"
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
			return withCorpora(cmd, openToList, func(_ *config.Settings, data *store.Store) error {
				listings, err := corpus.List(data)
				if err != nil {
					return err
				}
				return reports.WriteCorpora(cmd.OutOrStdout(), listings)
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
			return withCorpora(cmd, store.Open, func(_ *config.Settings, data *store.Store) error { return corpus.Remove(args[0], data) })
		},
	}
}

func withCorpora(cmd *cobra.Command, open func(string) (*store.Store, error), work func(*config.Settings, *store.Store) error) error {
	s, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	data, err := open(s.Data)
	if err != nil {
		return err
	}
	defer data.Close()
	return work(s, data)
}
