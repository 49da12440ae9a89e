package main

import (
	"github.com/spf13/cobra"
)

func newHistoryCommand() *cobra.Command { return &cobra.Command{Use: "history", Hidden: true} }
