package main

import (
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"tracker/bench/config"
	"tracker/reports/web"
)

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
			return inArchive(cmd, func(_ *config.Settings, archive *web.Archive) error {
				listener, err := net.Listen("tcp", address)
				if err != nil {
					return fmt.Errorf("%w; give --address a host and a free port, such as 127.0.0.1:8081, or port 0 for any", err)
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
