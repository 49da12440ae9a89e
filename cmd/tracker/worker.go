package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func newWorkerCommand() *cobra.Command { return &cobra.Command{Use: "worker", Hidden: true} }

// clusterSettings are the keys about other machines.
type clusterSettings struct{}

var clusterFlags []string

func (s *clusterSettings) bind(*pflag.FlagSet) {}

// withCluster does the work, on workers if the settings name a cluster.
func (s *session) withCluster(work func(*session) error) error { return work(s) }
