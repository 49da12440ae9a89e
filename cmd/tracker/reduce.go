package main

import (
	"github.com/spf13/cobra"
)

func newReduceCommand() *cobra.Command { return &cobra.Command{Use: "reduce", Hidden: true} }
