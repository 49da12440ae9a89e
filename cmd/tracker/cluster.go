package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"tracker/bench/cluster"
	"tracker/bench/cluster/server"
	"tracker/reports"
)

// clusterSettings are the keys about other machines.
type clusterSettings struct {
	Cluster    string `toml:"cluster"`
	Listen     string `toml:"listen"`
	TokenFile  string `toml:"token-file"`
	WorkerWait string `toml:"worker-wait"`
}

var clusterFlags = []string{"cluster", "listen", "token-file", "worker-wait"}

const (
	defaultTokenFile  = "cluster.token"
	defaultWorkerWait = "10m"
)

// clusterPatience is a variable so that tests need not wait for it.
var clusterPatience = cluster.DefaultPatience

func (s *clusterSettings) bind(flags *pflag.FlagSet) {
	flags.StringVar(&s.Cluster, "cluster", "", "the `URL` of the NATS server through which workers get the builds and files")
	flags.StringVar(&s.Listen, "listen", "", "be that server, at `HOST:PORT`: on loopback if there is no HOST, and elsewhere with TLS")
	flags.StringVar(&s.TokenFile, "token-file", "", "the `FILE` that holds the cluster's credential; --listen makes it if need be (default then "+defaultTokenFile+" in --data)")
	flags.StringVar(&s.WorkerWait, "worker-wait", "", "give up when jobs have had no worker for this `TIME`; 0 never does (default "+defaultWorkerWait+", or 0 for an endless --watch)")
}

func (s *clusterSettings) access(display *reports.Cluster) (access cluster.Access, err error) {
	access = cluster.Access{URL: s.Cluster, Patience: clusterPatience, Warn: func(message string) { display.Note("Warning: " + message) }}
	if s.TokenFile != "" {
		access.Token, err = cluster.ReadToken(s.TokenFile, access.Warn)
	}
	return access, err
}

// withCluster does the work, on workers if the settings name a cluster.
func (s *session) withCluster(work func(*session) error) error {
	flags := s.cmd.Flags()
	// The two are one choice, so either flag replaces both keys.
	if flags.Changed("cluster") && !flags.Changed("listen") {
		s.Listen = ""
	} else if flags.Changed("listen") && !flags.Changed("cluster") {
		s.Cluster = ""
	}
	switch {
	case flags.Lookup("cluster") == nil || s.Cluster == "" && s.Listen == "":
		return work(s)
	case s.Cluster != "" && s.Listen != "":
		return errors.New("--cluster joins a server and --listen starts one; give one of them")
	}
	if s.WorkerWait == "" && flags.Changed("watch") && !flags.Changed("once") {
		s.WorkerWait = "0"
	}
	wait, err := time.ParseDuration(cmp.Or(s.WorkerWait, defaultWorkerWait))
	if err != nil || wait < 0 {
		return fmt.Errorf("--worker-wait is %q; give a time with its unit, such as 10m, or 0", s.WorkerWait)
	}
	display := reports.NewCluster(s.cmd.ErrOrStderr())
	return s.withServer(display, func(access cluster.Access) error {
		c := &cluster.Coordinator{Data: s.bench.Data, Toolchains: s.bench.Toolchains, Counter: s.bench.Counter, Display: display, WaitLimit: wait}
		if err := c.Start(s.cmd.Context(), access); err != nil {
			return err
		}
		defer func() { display.Summary(c.Close()) }()
		s.bench.Executor = c
		return work(s)
	})
}

func (s *session) withServer(display *reports.Cluster, work func(cluster.Access) error) error {
	if s.Listen == "" {
		access, err := s.access(display)
		if err != nil {
			return err
		}
		return work(access)
	}
	address, err := server.ParseAddress(s.Listen)
	if err != nil {
		return err
	}
	s.TokenFile = cmp.Or(s.TokenFile, s.bench.Data.Path(defaultTokenFile))
	if err := cluster.MakeToken(s.TokenFile); err != nil {
		return err
	}
	access, err := s.access(display)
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
	display.Note("Workers join with: " + shellquote.Join("tracker", "worker", "--cluster", embedded.Public, "--token-file", s.TokenFile))
	access.URL = embedded.URL
	return work(access)
}
