package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func newScaleCommand() *cobra.Command { return &cobra.Command{Use: "scale", Hidden: true} }

// scaleSettings are the keys about growth.
type scaleSettings struct{}

func (s *scaleSettings) bind(*pflag.FlagSet) {}
