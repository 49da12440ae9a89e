package main

import (
	"errors"

	"tracker/bench/watch"
	"tracker/measure"
	"tracker/reports"
)

// watch keeps a history current. Ctrl-C is how it is meant to end, unless it was to finish.
func (s *session) watch(follow watch.Watch) error {
	flags, ctx := s.cmd.Flags(), s.cmd.Context()
	if flags.Changed("to") || flags.Changed("html") || flags.Changed("format") {
		return errors.New("--watch follows its branch and prints no comparison; leave out --to, --html and --format, and see the results with tracker history or tracker serve")
	}
	follow.Notify = func(message string) { s.cmd.PrintErrln(reports.Plain(message)) }
	follow.Visited = func(side *measure.Side, left int) error {
		if side.Problem != nil {
			s.warn(side.Problem.Error())
		}
		return reports.WriteVisit(s.cmd.OutOrStdout(), side, left)
	}
	err := follow.Run(ctx, s.bench, s.request)
	if ctx.Err() != nil && !follow.Once {
		s.cmd.PrintErrln("Stopped. Finished builds and measurements are kept, and the same command resumes.")
		return nil
	}
	return err
}
