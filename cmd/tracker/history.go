package main

import (
	"cmp"
	"fmt"
	"net"
	"slices"

	"github.com/spf13/cobra"

	"tracker/bench/config"
	"tracker/reports"
	"tracker/reports/web"
	"tracker/store"
)

// archiveFlags are the settings by which stored commits are found and judged.
var archiveFlags = append(slices.Clone(config.LimitFlags), "data")

func newHistoryCommand() *cobra.Command {
	var interesting bool
	cmd := &cobra.Command{
		Use:   "history [BRANCH]",
		Short: "List a branch's measured commits, with change points and drift",
		Long: `List a branch's measured commits, with change points and drift.

Every run on a commit adds to the history. This reads only the data folder,
so BRANCH is a branch, tag or hash as the last run saw it; the default is main
or master. It shows every pipeline and corpus unless a flag names some.`,
		Example: `  tracker history main --interesting
  tracker history --html site`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// Here --html is a folder, and not the file that the settings would check.
			site := cmd.Flag("html")
			site.Changed = false
			return inArchive(cmd, func(s *config.Settings, archive *web.Viewer) error {
				query, err := s.HistoryQuery(cmp.Or(args...))
				if err != nil {
					return err
				}
				if err := reports.Format(s.Format).CheckTextOrJSON(); err != nil {
					return err
				}
				found, err := archive.Trend(query)
				if err != nil {
					return err
				}
				if dir := site.Value.String(); dir != "" {
					if err := archive.WriteSite(cmd.Context(), dir, query); err != nil {
						return err
					}
					defer cmd.PrintErrln("Wrote the site to", reports.Sanitize(dir)+"; it starts at index.html")
				}
				return reports.Format(s.Format).WriteHistory(cmd.OutOrStdout(), found, interesting)
			})
		},
	}
	cmd.Flags().BoolVar(&interesting, "interesting", false, "list only change points, ends of drifts, breaks and failures")
	cmd.Flags().String("html", "", "also write the history as a static site, to `DIR`")
	shareFlags(cmd, slices.Concat([]string{"pipeline", "passes", "corpus", "stat", "format"}, archiveFlags)...)
	cmd.Flag("pipeline").Usage = "show only the pipeline of this `NAME`; repeatable"
	cmd.Flag("passes").Usage = "show only this `PIPELINE` of opt; repeatable"
	cmd.Flag("stat").Usage = "the `NAME` of the metric to show: any of tracker run's but the sampled ones"
	cmd.Flag("format").Usage = config.FormatUsage
	cmd.Flag("corpus").Usage = "show only what was measured on the corpus of this `NAME`"
	cmd.Flag("corpus").DefValue = ""
	acceptBuildFlags(cmd)
	return cmd
}

// acceptBuildFlags lets a script give every command the same flags, although the history needs none of these.
func acceptBuildFlags(cmd *cobra.Command) {
	names := append([]string{"repo", "incremental"}, config.BuildFlags...)
	shareFlags(cmd, names...)
	for _, name := range names {
		cmd.Flag(name).Hidden = true
	}
}

// inArchive does a command's work on a data folder that it only reads, once its format is current.
func inArchive(cmd *cobra.Command, work func(*config.Settings, *web.Viewer) error) error {
	return withData(cmd, store.OpenReadOnly, func(s *config.Settings, data *store.Store) error {
		return work(s, &web.Viewer{Data: data, Limits: s.Overrides})
	})
}

func newServeCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the history's pages and a JSON API",
		Long: `Serve the history's pages and a JSON API, until Ctrl-C.

The server changes no result in the data folder, and shows what runs add as they add it.
It has no passwords: on any address but a loopback one, everyone who can reach
it can read the commits' subjects, the results and the ends of build logs.`,
		Example: `  tracker serve
  tracker serve --data /srv/tracker --address 0.0.0.0:8080`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return inArchive(cmd, func(_ *config.Settings, archive *web.Viewer) error {
				listener, err := net.Listen("tcp", address)
				if err != nil {
					return fmt.Errorf("%w; give --address a host and a free port, "+
						"such as 127.0.0.1:8081, or port 0 for any", err)
				}
				if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
					cmd.PrintErrln("Warning: everyone who can reach this address can read the history.")
				}
				fmt.Fprintf(cmd.OutOrStdout(), "Serving the history at http://%s/\n", listener.Addr())
				return archive.Serve(cmd.Context(), listener)
			})
		},
	}
	cmd.Flags().StringVar(&address, "address", "127.0.0.1:8080", "listen at `HOST:PORT`; port 0 takes any that is free")
	shareFlags(cmd, archiveFlags...)
	acceptBuildFlags(cmd)
	return cmd
}
