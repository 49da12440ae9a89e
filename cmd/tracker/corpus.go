package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tracker/corpus"
	"tracker/reports"
	"tracker/store"
)

func newCorpusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "corpus",
		Short: "Freeze your own code or CTMark for measuring; list and remove corpora",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newCorpusAddCommand(), newCorpusListCommand(), newCorpusRemoveCommand())
	shared := pflag.NewFlagSet("", pflag.ContinueOnError)
	new(settings).bind(shared)
	cmd.PersistentFlags().AddFlag(shared.Lookup("data"))
	return cmd
}

func newCorpusListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the corpora that --corpus takes by name",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withCorpora(cmd, func(_ *settings, data *store.Store) error {
				listings, err := corpus.List(data)
				if err != nil {
					return err
				}
				return writeCorpora(cmd.OutOrStdout(), listings)
			})
		},
	}
}

func newCorpusRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Delete a frozen corpus; its measurements stay",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("name one corpus, as in: %s ctmark", cmd.CommandPath())
			}
			return withCorpora(cmd, func(_ *settings, data *store.Store) error { return corpus.Remove(args[0], data) })
		},
	}
}

func withCorpora(cmd *cobra.Command, work func(*settings, *store.Store) error) error {
	s, err := loadSettings(cmd.Flags())
	if err != nil {
		return err
	}
	data, err := store.Open(s.Data)
	if err != nil {
		return err
	}
	defer data.Close()
	return work(s, data)
}

func writeCorpora(w io.Writer, listings []corpus.Listing) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Name\tBenchmarks\tFiles\tLinks\tTarget\tClang\tFrom")
	for _, listing := range listings {
		if m := listing.Manifest; listing.Err == nil {
			fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%s\t%s\t%s\n", cell(listing.Name), len(m.Benchmarks()), len(m.Files), len(m.Links), cell(m.Target), cell(m.Clang), cell(m.Origin))
		} else {
			fmt.Fprintf(table, "%s\t-\t-\t-\t-\t-\tunreadable: %s\n", cell(listing.Name), cell(listing.Err.Error()))
		}
	}
	return table.Flush()
}

// cell keeps users' text to one line and one column.
func cell(text string) string {
	if text == "" {
		return "-"
	}
	return strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(reports.Plain(text))
}
