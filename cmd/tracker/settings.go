package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tracker/bench"
	"tracker/corpus"
	"tracker/pipeline"
	"tracker/reports"
	"tracker/reports/compare"
)

const (
	settingsFile = "tracker.toml"
	dataVariable = "TRACKER_DATA"
	maxLayouts   = 100

	counterUsage = "the `NAME` of what counts instructions: translate, perf or valgrind (default the first that this machine has)"
	formatUsage  = "print the result as `FORMAT`: text or json"
)

// settings are what run and compare share. Each key is spelled as its flag.
type settings struct {
	Data        string   `toml:"data"`
	Base        string   `toml:"base"`
	Repo        string   `toml:"repo"`
	Build       string   `toml:"build"`
	Bin         string   `toml:"bin"`
	LLVM        string   `toml:"llvm"`
	Each        bool     `toml:"each"`
	Corpus      string   `toml:"corpus"`
	Pipelines   []string `toml:"pipeline"`
	Passes      []string `toml:"passes"`
	Args        []string `toml:"arg"`
	FromArgs    []string `toml:"from-arg"`
	ToArgs      []string `toml:"to-arg"`
	Counter     string   `toml:"counter"`
	Stat        string   `toml:"stat"`
	Samples     int      `toml:"samples"`
	Timeout     string   `toml:"timeout"`
	Jobs        int      `toml:"jobs"`
	RetryFailed bool     `toml:"retry-failed"`
	Format      string   `toml:"format"`
	HTML        string   `toml:"html"`

	Explain   string `toml:"explain"`
	Calibrate int    `toml:"calibrate"`
	compare.Rules
	limitSettings
	clusterSettings
	scaleSettings

	Defined map[string]pipeline.Definition `toml:"pipelines"`

	flags *pflag.FlagSet // holds the same values
}

// bind defines the flags, and sets s to their defaults.
func (s *settings) bind(flags *pflag.FlagSet) {
	s.flags, flags.SortFlags = flags, false
	flags.BoolVar(&s.Each, "each", false, "also every first-parent commit between the two")
	flags.StringVar(&s.Repo, "repo", ".", "the git repository, `DIR`, that revisions belong to")
	flags.StringVar(&s.Base, "base", "", "the `BRANCH` whose merge base is the old side (default the pull request's target, or else the default branch)")
	flags.StringVar(&s.Build, "build", "", "the shell `COMMAND` that builds a revision, run at the top of a private checkout (default a preset, in llvm-project)")
	flags.StringVar(&s.Bin, "bin", "build/bin", "the `DIR` of that checkout in which the tools then are")
	flags.StringVar(&s.LLVM, "llvm", "", "the `TOOLCHAIN` that runs the plugins, when revisions build nothing else")
	flags.StringVar(&s.Corpus, "corpus", corpus.Starter, "the `NAME` of a corpus: starter, stress or one that was added; or a folder of .ll and .bc files, or one such file")
	flags.StringArrayVar(&s.Pipelines, "pipeline", nil, fmt.Sprintf("a pipeline's `NAME`: %s, or one from "+settingsFile+"; repeatable (default %s)", strings.Join(pipeline.Names(), ", "), pipeline.Default))
	flags.StringArrayVar(&s.Passes, "passes", nil, "any `PIPELINE` that opt -passes takes; repeatable")
	flags.StringArrayVar(&s.Args, "arg", nil, "one more `ARG` for the tool; repeatable")
	flags.StringArrayVar(&s.FromArgs, "from-arg", nil, "one more `ARG` for the old side only; repeatable")
	flags.StringArrayVar(&s.ToArgs, "to-arg", nil, "one more `ARG` for the new side only; repeatable")
	flags.StringVar(&s.Format, "format", string(reports.Text), formatUsage+", and for a comparison also markdown, csv, benchfmt or lit")
	flags.StringVar(&s.HTML, "html", "", "also write the comparison as a page, to `FILE`")
	flags.StringVar(&s.Counter, "counter", "", counterUsage)
	flags.StringVar(&s.Stat, "stat", bench.Stats[0].Name, "the `NAME` of what to compare: "+strings.Join(bench.StatNames(), ", "))
	flags.IntVar(&s.Samples, "samples", 0, fmt.Sprintf("also time `N` native runs of each side, turn about (default %d for a stat that needs them)", bench.DefaultSamples))
	flags.StringVar(&s.Explain, "explain", string(bench.ExplainMoved), "the `FILES` whose passes and outputs are looked into: moved (those that moved most, or all of a small corpus), all or none")
	flags.IntVar(&s.Calibrate, "calibrate", 0, "learn the noise by counting every file in `N` more memory layouts (default a sample)")
	flags.Float64Var(&s.Limits.Geomean, "limit-geomean", compare.DefaultLimits.Geomean, "a significant change of the geomean matters from this `PERCENT`")
	flags.Float64Var(&s.Limits.Benchmark, "limit-benchmark", compare.DefaultLimits.Benchmark, "that of a benchmark from this `PERCENT`")
	flags.Float64Var(&s.Limits.File, "limit-file", compare.DefaultLimits.File, "that of a file from this `PERCENT`,")
	flags.Int64Var(&s.Limits.FileInstructions, "limit-file-instructions", compare.DefaultLimits.FileInstructions, "if it is also this `NUMBER` of instructions")
	flags.StringVar(&s.Timeout, "timeout", "", "wall `TIME` per file, such as 90s (default 60s, or 20 times the other side's if that is more)")
	flags.IntVar(&s.Jobs, "jobs", runtime.GOMAXPROCS(0), "measure `N` files at once")
	flags.BoolVar(&s.RetryFailed, "retry-failed", false, "repeat the builds and files that failed before")
	flags.StringVar(&s.Data, "data", ".tracker", "the `DIR` for the database and caches; also "+dataVariable)
	s.limitSettings.bind(flags)
	s.clusterSettings.bind(flags)
	s.scaleSettings.bind(flags)
}

// runFlags are the settings that decide what is measured and how it is judged.
var runFlags = []string{
	"repo", "build", "bin", "llvm", "corpus", "pipeline", "passes", "arg", "from-arg", "to-arg", "counter", "stat", "samples",
	"explain", "calibrate", "limit-geomean", "limit-benchmark", "limit-file", "limit-file-instructions", "timeout",
}

// workFlags say how the work is done and shown.
var workFlags = []string{"format", "html", "jobs", "retry-failed", "max-memory", "build-timeout", "data"}

// shareFlags gives a command the flags of some settings, for loadSettings to read.
func shareFlags(cmd *cobra.Command, names ...string) {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	new(settings).bind(all)
	cmd.Flags().SortFlags, cmd.PersistentFlags().SortFlags = false, false
	for _, name := range names {
		cmd.PersistentFlags().AddFlag(all.Lookup(name))
	}
}

// loadSettings lays the file over the defaults, then the environment, then the given flags.
func loadSettings(given *pflag.FlagSet) (*settings, error) {
	s, err := loadOver(compare.DefaultLimits, given)
	if err == nil && s.Corpus == corpus.Stress {
		return loadOver(compare.StressLimits, given)
	}
	return s, err
}

func loadOver(limits compare.Limits, given *pflag.FlagSet) (*settings, error) {
	s, merged := new(settings), pflag.NewFlagSet("", pflag.ContinueOnError)
	s.bind(merged)
	s.Limits = limits
	if err := s.readFile(); err != nil {
		return nil, err
	}
	s.Data = cmp.Or(os.Getenv(dataVariable), s.Data)
	// The key is for the commands that have the flag.
	s.Each = s.Each && given.Lookup("each") != nil
	// These two are one choice, so either flag replaces both keys.
	if given.Changed("pipeline") || given.Changed("passes") {
		s.Pipelines, s.Passes = nil, nil
	}
	var err error
	merged.VisitAll(func(flag *pflag.Flag) {
		if !given.Changed(flag.Name) {
			return
		}
		value := given.Lookup(flag.Name).Value
		flag.Changed = true
		if list, ok := value.(pflag.SliceValue); ok {
			err = errors.Join(err, flag.Value.(pflag.SliceValue).Replace(list.GetSlice()))
		} else {
			err = errors.Join(err, flag.Value.Set(value.String()))
		}
	})
	return s, cmp.Or(err, s.check(), s.limitSettings.apply())
}

func (s *settings) check() error {
	if s.Jobs < 1 {
		return fmt.Errorf("--jobs is %d; give 1 or more", s.Jobs)
	}
	if s.Samples < 0 {
		return fmt.Errorf("--samples is %d; give 0 or more", s.Samples)
	}
	if s.Calibrate < 0 || s.Calibrate > maxLayouts {
		return fmt.Errorf("--calibrate is %d; give 0 to %d", s.Calibrate, maxLayouts)
	}
	if !slices.Contains(bench.Depths, bench.Depth(s.Explain)) {
		return fmt.Errorf("--explain is %q; choose from %q", s.Explain, bench.Depths)
	}
	if s.Data == "" {
		return errors.New("--data is empty; name a folder")
	}
	return cmp.Or(s.Rules.Check(), reports.Format(s.Format).Check(), checkDestination("--html", s.HTML))
}

// timeout returns 0 if none is set.
func (s *settings) timeout() (time.Duration, error) {
	if s.Timeout == "" {
		return 0, nil
	}
	limit, err := time.ParseDuration(s.Timeout)
	if err != nil || limit <= 0 {
		return 0, fmt.Errorf("--timeout is %q; give a time above zero with its unit, such as 90s or 5m", s.Timeout)
	}
	return limit, nil
}
