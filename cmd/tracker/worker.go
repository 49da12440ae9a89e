package main

import (
	"errors"

	"github.com/spf13/cobra"

	"tracker/bench/cluster"
	"tracker/counter"
	"tracker/counter/counters"
	"tracker/reports"
)

func newWorkerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker --cluster URL",
		Short: "Build and measure for runs on other machines",
		Long: `Build and measure for the runs that name the same cluster, until stopped.

A worker needs this same executable, the token and, for builds, git and the
coordinator's compilers. Revisions, toolchains and corpora are sent to it. It
runs whatever it is sent, and waits for a server that is not there yet.`,
		Example: `  tracker run --from HEAD~20 --to HEAD --each --listen 0.0.0.0:4222   # writes .tracker/cluster.token
  tracker worker --cluster tls://coordinator:4222 --token-file cluster.token`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := loadSettings(cmd)
			if err != nil {
				return err
			}
			if s.Cluster == "" {
				return errors.New("name the cluster, as in: tracker worker --cluster tls://HOST:4222 --token-file FILE")
			}
			display := reports.NewCluster(cmd.ErrOrStderr())
			access, err := clusterAccess(s, display)
			if err != nil {
				return err
			}
			if _, warning, _ := counters.Choose(s.Counter); warning != "" {
				access.Warn(warning)
			}
			worker := &cluster.Worker{
				Dir: s.Data, CacheLimit: s.CacheLimit, Jobs: s.Jobs, Note: display.Note,
				NewCounter: func() (counter.Counter, error) { return counters.New(s.Counter) },
			}
			if err := worker.Serve(cmd.Context(), access); cmd.Context().Err() == nil {
				return err
			}
			return nil
		},
	}
	shareFlags(cmd, "cluster", "token-file", "jobs", "counter", "max-memory", "build-timeout", "max-size", "data")
	cmd.PersistentFlags().Lookup("token-file").Usage = "a copy of the coordinator's token, in `FILE`"
	cmd.PersistentFlags().Lookup("max-size").Usage = "the `SIZE` to which the cache is cut back every ten minutes"
	return cmd
}
