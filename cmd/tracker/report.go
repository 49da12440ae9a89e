package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"
	"golang.org/x/sys/unix"

	"tracker/analysis/compare"
	"tracker/bench"
	"tracker/reports"
)

// An answerer is Bench.Run or Bench.Load.
type answerer func(*bench.Bench, context.Context, bench.Request) (*bench.Results, error)

// report gets the results for two toolchains, and prints their comparison.
func (s *session) report(from, to string, answer answerer) error {
	s.request.From, s.request.To = from, to
	results, err := answer(s.bench, s.cmd.Context(), s.request)
	if err != nil {
		return err
	}
	first, last := results.Ends()
	warnings := s.heedRevisions(first.Source, last.Source)
	comparison, err := s.compare(results)
	if err != nil {
		return err
	}
	comparison.Warnings = append(comparison.Warnings, warnings...)
	if err := s.print(comparison); err != nil {
		return err
	}
	return comparison.Unusable()
}

func (s *session) compare(results *bench.Results) (*compare.Comparison, error) {
	c, err := compare.New(results, s.Rules)
	if err != nil {
		return nil, err
	}
	c.Command = s.command("run", "--from", c.From.StableName, "--to", c.To.StableName)
	return c, nil
}

// command spells out a command of the tracker's, with the settings that were given or are not the default.
func (s *settings) command(words ...string) string {
	return "tracker " + shellquote.Join(slices.Concat(words, s.spell([]string{"each"}), s.spell(runFlags))...)
}

func (s *settings) spell(flags []string) (words []string) {
	for _, name := range flags {
		flag := s.flags.Lookup(name)
		list, isList := flag.Value.(pflag.SliceValue)
		switch {
		case isList:
			for _, value := range list.GetSlice() {
				words = append(words, "--"+name, value)
			}
		case flag.Value.String() == flag.DefValue && !flag.Changed:
		case flag.NoOptDefVal != "":
			words = append(words, "--"+name+"="+flag.Value.String())
		default:
			words = append(words, "--"+name, flag.Value.String())
		}
	}
	return words
}

// print writes a comparison in the chosen format, its warnings and its page.
func (s *session) print(comparison *compare.Comparison) error {
	if err := reports.Format(s.Format).Write(s.cmd.OutOrStdout(), comparison); err != nil {
		return err
	}
	return s.printBeside(comparison)
}

// printBeside writes what of a comparison does not go to stdout.
func (s *session) printBeside(comparison *compare.Comparison) error {
	return s.warnAndWritePage(comparison.Warnings, func(w io.Writer) error { return reports.WriteHTML(w, comparison) })
}

func (s *session) warnAndWritePage(warnings []string, page func(io.Writer) error) error {
	for _, warning := range warnings {
		s.warn(warning)
	}
	if s.HTML == "" {
		return nil
	}
	if err := writeFile(s.HTML, page); err != nil {
		return err
	}
	s.cmd.PrintErrln("Wrote", reports.Plain(s.HTML))
	return nil
}

// checkDestination finds, before the long work, a file that could not be written after it.
func checkDestination(flag, path string) error {
	if path == "" {
		return nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		err = unix.Access(filepath.Dir(path)+"/", unix.W_OK)
	case info.IsDir():
		err = unix.EISDIR
	default:
		err = unix.Access(path, unix.W_OK)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w; give %s a file in a folder that exists and that you can write to", path, err, flag)
	}
	return nil
}

// writeFile leaves an older file as it is unless render succeeds.
func writeFile(path string, render func(io.Writer) error) error {
	var content bytes.Buffer
	if err := render(&content); err != nil {
		return err
	}
	return os.WriteFile(path, content.Bytes(), 0o666)
}
