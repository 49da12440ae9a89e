//go:build !amd64

package forkserver

import "tracker/counter"

func withTemplate(counter.Command, func(fork func(counter.Command) (int, error))) {}
