package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"tracker/analysis/compare"
	"tracker/bench"
	"tracker/measure"
	"tracker/reports"
)

// report gets the results for two toolchains from Bench.Run or Bench.Load, and prints their comparison.
func (s *session) report(from, to string, answer func(context.Context, bench.Request) (*measure.Results, error)) error {
	ctx := s.cmd.Context()
	s.request.From, s.request.To = from, to
	results, err := answer(ctx, s.request)
	if err != nil {
		return err
	}
	s.AdjustForRevisions(ctx, s.bench.Toolchains, results)
	comparison, err := s.Compare(results)
	if err != nil {
		return err
	}
	if err := s.print(comparison); err != nil {
		return err
	}
	return comparison.Unusable()
}

// print writes a comparison in the chosen format, its warnings and its page.
func (s *session) print(comparison *compare.Comparison) error {
	if err := s.style().Write(s.cmd.OutOrStdout(), comparison); err != nil {
		return err
	}
	return s.printExtras(comparison)
}

// printExtras writes a comparison's warnings and its page.
func (s *session) printExtras(comparison *compare.Comparison) error {
	warnings := comparison.Warnings
	if s.style().Format == reports.Text && sameFile(s.cmd.OutOrStdout(), s.cmd.ErrOrStderr()) {
		warnings = nil // the report has them
	}
	return s.warnAndWritePage(warnings, func(w io.Writer) error { return reports.WriteHTML(w, comparison) })
}

func (s *session) style() reports.Style {
	return reports.Style{Format: reports.Format(s.Format), Verbose: s.Verbose}
}

// sameFile reports whether two writers lead to one terminal, pipe or file.
func sameFile(a, b io.Writer) bool {
	var infos [2]os.FileInfo
	for i, w := range []io.Writer{a, b} {
		if file, isFile := w.(*os.File); isFile {
			infos[i], _ = file.Stat() // SameFile is false for nil
		}
	}
	return os.SameFile(infos[0], infos[1])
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
	s.cmd.PrintErrln("Wrote", reports.Sanitize(s.HTML))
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
		return fmt.Errorf("cannot write %s: %w; "+
			"give %s a file in a folder that exists and that you can write to", path, err, flag)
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
