package main

import (
	"errors"
	"os"

	"github.com/kballard/go-shellquote"

	"tracker/bench/cluster"
	"tracker/bench/cluster/server"
	"tracker/bench/config"
	"tracker/reports"
)

// heartbeatTimeout is a variable so that tests need not wait for it.
var heartbeatTimeout = cluster.DefaultHeartbeatTimeout

func clusterAccess(s *config.Settings, display *reports.Cluster) (access cluster.Access, err error) {
	access = cluster.Access{URL: s.Cluster, HeartbeatTimeout: heartbeatTimeout, Warn: func(message string) { display.Note("Warning: " + message) }}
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
	display.Note("Workers join with: " + shellquote.Join("tracker", "worker", "--cluster", embedded.Public, "--token-file", s.TokenFile))
	access.URL = embedded.URL
	return work(access)
}
