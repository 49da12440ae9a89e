package main

import (
	"errors"
	"os"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"tracker/bench/cluster"
	"tracker/bench/cluster/server"
	"tracker/bench/config"
	"tracker/counter"
	"tracker/counter/counters"
	"tracker/reports/console"
)

// heartbeatTimeout is a variable so that tests need not wait for it.
var heartbeatTimeout = cluster.DefaultHeartbeatTimeout

func clusterAccess(s *config.Settings, display *console.Cluster) (access cluster.Access, err error) {
	access = cluster.Access{
		URL: s.Cluster, HeartbeatTimeout: heartbeatTimeout,
		Warn: func(message string) { display.Note("Warning: " + message) },
	}
	if s.TokenFile != "" {
		access.Token, err = cluster.ReadToken(s.TokenFile, access.Warn)
	}
	return access, err
}

// withCluster does the work, on workers if the settings name a cluster.
func (s *session) withCluster(work func(*session) error) error {
	switch {
	case s.cmd.Flags().Lookup("cluster") == nil || s.Cluster == "" && s.Listen == "":
		return work(s)
	case s.Cluster != "" && s.Listen != "":
		return errors.New("--cluster joins a server and --listen starts one; give one of them")
	}
	wait, err := s.WorkerWaitTime()
	if err != nil {
		return err
	}
	display := console.NewCluster(s.cmd.ErrOrStderr())
	return s.withServer(display, func(access cluster.Access) error {
		c := &cluster.Coordinator{
			Data: s.bench.Data, Toolchains: s.bench.Toolchains, Counter: s.bench.Counter,
			Display: display, WaitLimit: wait,
		}
		if err := c.Start(s.cmd.Context(), access); err != nil {
			return err
		}
		defer func() { display.Summary(c.Close()) }()
		s.bench.Executor = c
		return work(s)
	})
}

func (s *session) withServer(display *console.Cluster, work func(cluster.Access) error) error {
	if s.Listen == "" {
		access, err := clusterAccess(s.Settings, display)
		if err != nil {
			return err
		}
		return work(access)
	}
	address, err := server.ParseAddress(s.Listen)
	if err != nil {
		return err
	}
	s.TokenFile = s.TokenPath(s.bench.Data)
	if err := cluster.MakeToken(s.TokenFile); err != nil {
		return err
	}
	access, err := clusterAccess(s.Settings, display)
	if err != nil {
		return err
	}
	dir, err := s.bench.Data.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	embedded, err := server.Start(address, access.Token, dir)
	if err != nil {
		return err
	}
	defer embedded.Close()
	display.Note("Workers join with: " +
		shellquote.Join("tracker", "worker", "--cluster", embedded.Public, "--token-file", s.TokenFile))
	access.URL = embedded.URL
	return work(access)
}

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
			display := console.NewCluster(cmd.ErrOrStderr())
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
			err = worker.Serve(cmd.Context(), access)
			if cmd.Context().Err() != nil {
				return nil
			}
			return err
		},
	}
	shareFlags(cmd, "cluster", "token-file", "jobs", "counter", "max-memory", "build-timeout", "max-size", "data")
	cmd.Flag("token-file").Usage = "a copy of the coordinator's token, in `FILE`"
	cmd.Flag("max-size").Usage = "the `SIZE` to which the cache is cut back every ten minutes"
	return cmd
}
