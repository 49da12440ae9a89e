package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"tracker/bench"
	"tracker/corpus"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/reports"
	"tracker/reports/compare"
	"tracker/store"
)

// An answerer is Bench.Run or Bench.Load.
type answerer func(*bench.Bench, context.Context, bench.Request) (*bench.Results, error)

// report gets the results for two toolchains, and prints their comparison.
func (s *settings) report(cmd *cobra.Command, from, to string, answer answerer) error {
	results, err := s.results(cmd, from, to, answer)
	if err != nil {
		return err
	}
	comparison, err := compare.New(results)
	if err != nil {
		return err
	}
	if err := reports.Format(s.Format).Write(cmd.OutOrStdout(), comparison); err != nil {
		return err
	}
	for _, warning := range comparison.Warnings {
		cmd.PrintErrln("Warning:", reports.Plain(warning))
	}
	if s.HTML != "" {
		if err := writeFile(s.HTML, func(w io.Writer) error { return reports.WriteHTML(w, comparison) }); err != nil {
			return err
		}
		cmd.PrintErrln("Wrote", reports.Plain(s.HTML))
	}
	return comparison.Unusable()
}

func (s *settings) results(cmd *cobra.Command, from, to string, answer answerer) (*bench.Results, error) {
	timeout, err := s.timeout()
	if err != nil {
		return nil, err
	}
	request := bench.Request{From: from, To: to, Each: s.Each, Args: s.Args, FromArgs: s.FromArgs, ToArgs: s.ToArgs}
	if request.Pipelines, err = pipeline.Select(s.Pipelines, s.Passes, s.Defined); err != nil {
		return nil, err
	}
	if request.Stat, err = bench.StatNamed(s.Stat); err != nil {
		return nil, err
	}
	if request.Samples = s.Samples; s.Samples == 0 && request.Stat.OfSample != nil {
		request.Samples = bench.DefaultSamples
	}
	counter, err := bench.NewCounter(s.Counter)
	if err != nil {
		return nil, err
	}
	defer counter.Close()
	data, err := store.Open(s.Data)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	if request.Corpus, err = corpus.Load(s.Corpus, data); err != nil {
		return nil, err
	}

	progress := reports.NewProgress(cmd.ErrOrStderr())
	return answer(&bench.Bench{
		Data: data, Counter: counter, Progress: progress, Jobs: s.Jobs, Timeout: timeout, RetryFailed: s.RetryFailed,
		Toolchains: &toolchain.Provider{
			Data: data, Repo: s.Repo, Build: s.Build, Bin: s.Bin, LLVM: s.LLVM, RetryFailed: s.RetryFailed, Building: progress.Building,
			Warn: func(message string) { cmd.PrintErrln("Warning:", message) },
		},
	}, cmd.Context(), request)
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
