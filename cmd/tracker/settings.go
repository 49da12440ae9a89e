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

	"tracker/analysis/compare"
	"tracker/bench"
	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/reports"
)

const (
	settingsFile = "tracker.toml"
	dataVariable = "TRACKER_DATA"
	maxLayouts   = 100

	counterUsage = "the `NAME` of what counts instructions: translate, translate-v3, perf or valgrind (default the first that works here)"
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
	BuildEnv    []string `toml:"build-env"`
	Incremental bool     `toml:"incremental"`
	Rebuild     bool     `toml:"rebuild"`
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
	file  settingsText
	// corpusPath, if set, is where the files of Corpus are read.
	corpusPath string
	onlyShows  bool // the command measures nothing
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
	flags.StringArrayVar(&s.BuildEnv, "build-env", nil, "let builds see the variable of this `NAME` too; repeatable")
	flags.BoolVar(&s.Incremental, "incremental", false, "trust the build command to notice every change between two commits")
	flags.BoolVar(&s.Rebuild, "rebuild", false, "forget the builds of these revisions, and build them again from nothing")
	flags.StringVar(&s.Corpus, "corpus", corpus.Starter, "the `NAME` of a corpus: starter, stress or one that was added; or a folder of .ll and .bc files, or one such file")
	flags.StringArrayVar(&s.Pipelines, "pipeline", nil, fmt.Sprintf("a pipeline's `NAME`: %s, or one from "+settingsFile+"; repeatable (default %s)", strings.Join(pipeline.Names(), ", "), pipeline.Default))
	flags.StringArrayVar(&s.Passes, "passes", nil, "any `PIPELINE` that opt -passes takes; repeatable")
	flags.StringArrayVar(&s.Args, "arg", nil, "one more `ARG` for the tool; repeatable")
	flags.StringArrayVar(&s.FromArgs, "from-arg", nil, "one more `ARG` for the old side only; repeatable")
	flags.StringArrayVar(&s.ToArgs, "to-arg", nil, "one more `ARG` for the new side only; repeatable")
	flags.StringVar(&s.Format, "format", string(reports.Text), formatUsage+", and for a comparison also markdown, csv, benchfmt or lit")
	flags.StringVar(&s.HTML, "html", "", "also write the comparison as a page, to `FILE`")
	flags.StringVar(&s.Counter, "counter", "", counterUsage)
	flags.StringVar(&s.Stat, "stat", measure.Metrics[0].Name, "the `NAME` of what to compare: "+strings.Join(measure.MetricNames(), ", "))
	flags.IntVar(&s.Samples, "samples", 0, fmt.Sprintf("also time `N` native runs of each side, turn about (default %d for a stat that needs them)", bench.DefaultSamples))
	flags.StringVar(&s.Explain, "explain", string(bench.ExplainMoved), "the `FILES` whose passes and outputs are looked into: moved (those that moved most, or all of a small corpus), all or none")
	flags.IntVar(&s.Calibrate, "calibrate", 0, "learn the noise by counting every file in `N` more memory layouts (default a sample)")
	flags.Float64Var(&s.Limits.Geomean, "limit-geomean", compare.DefaultLimits.Geomean, "a significant change of the geomean matters from this `PERCENT`")
	flags.Float64Var(&s.Limits.Benchmark, "limit-benchmark", compare.DefaultLimits.Benchmark, "that of a benchmark from this `PERCENT`")
	flags.Float64Var(&s.Limits.File, "limit-file", compare.DefaultLimits.File, "that of a file from this `PERCENT`,")
	flags.Int64Var(&s.Limits.FileInstructions, "limit-file-instructions", compare.DefaultLimits.FileInstructions, "if it is also this `NUMBER` of instructions")
	flags.StringVar(&s.Timeout, "timeout", "", "the `TIME` that a tool may use on one file, such as 90s (default 60s, or 20 times the other side's if that is more)")
	flags.IntVar(&s.Jobs, "jobs", runtime.GOMAXPROCS(0), "measure `N` files at once")
	flags.BoolVar(&s.RetryFailed, "retry-failed", false, "repeat the builds and files that failed before")
	flags.StringVar(&s.Data, "data", ".tracker", "the `DIR` for the database and caches; also "+dataVariable)
	s.limitSettings.bind(flags)
	s.clusterSettings.bind(flags)
	s.scaleSettings.bind(flags)
}

// runFlags are the settings that decide what is measured and how it is judged.
var runFlags = []string{
	"repo", "build", "bin", "llvm", "build-env", "incremental",
	"corpus", "pipeline", "passes", "arg", "from-arg", "to-arg", "counter", "stat", "samples",
	"explain", "calibrate", "limit-geomean", "limit-benchmark", "limit-file", "limit-file-instructions", "timeout",
}

// buildFlags are those that the gate takes from each side's own tracker.toml.
var buildFlags = []string{"build", "bin", "llvm", "build-env"}

var limitFlags = []string{"limit-geomean", "limit-benchmark", "limit-file", "limit-file-instructions"}

// workFlags say how the work is done and shown.
var workFlags = []string{"format", "html", "jobs", "retry-failed", "rebuild", "max-memory", "build-timeout", "data"}

// shareFlags gives a command the flags of some settings, for loadSettings to read.
func shareFlags(cmd *cobra.Command, names ...string) {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	new(settings).bind(all)
	cmd.Flags().SortFlags, cmd.PersistentFlags().SortFlags = false, false
	for _, name := range names {
		cmd.PersistentFlags().AddFlag(all.Lookup(name))
	}
}

// loadSettings reads those of the current folder, and applies their limits to this process.
func loadSettings(given *pflag.FlagSet) (*settings, error) {
	file, err := readSettings(".")
	if err != nil {
		return nil, err
	}
	s, err := file.load(given)
	if err != nil {
		return nil, err
	}
	if err := checkDestination("--html", s.HTML); err != nil {
		return nil, err
	}
	return s, s.limitSettings.apply()
}

// load lays the file over the defaults, then the environment, then the given flags.
func (file settingsText) load(given *pflag.FlagSet) (*settings, error) {
	s, err := file.loadOver(compare.DefaultLimits, given)
	if err == nil && s.Corpus == corpus.Stress {
		return file.loadOver(compare.StressLimits, given)
	}
	return s, err
}

func (file settingsText) loadOver(limits compare.Limits, given *pflag.FlagSet) (*settings, error) {
	s, merged := new(settings), pflag.NewFlagSet("", pflag.ContinueOnError)
	s.bind(merged)
	s.Limits = limits
	if err := s.decode(file); err != nil {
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
		flag.Changed = true
		err = errors.Join(err, copyValue(flag, given.Lookup(flag.Name)))
	})
	if err != nil {
		return nil, err
	}
	return s, s.check()
}

func copyValue(to, from *pflag.Flag) error {
	if list, ok := from.Value.(pflag.SliceValue); ok {
		return to.Value.(pflag.SliceValue).Replace(list.GetSlice())
	}
	return to.Value.Set(from.Value.String())
}

// take replaces some settings with those of another file.
func (s *settings) take(other *settings, names []string) error {
	for _, name := range names {
		if err := copyValue(s.flags.Lookup(name), other.flags.Lookup(name)); err != nil {
			return err
		}
	}
	return s.limitSettings.apply()
}

func (s *settings) buildSettings() toolchain.BuildSettings {
	return toolchain.BuildSettings{Build: s.Build, Bin: s.Bin, LLVM: s.LLVM, BuildEnv: s.BuildEnv, Incremental: s.Incremental}
}

func (s *settings) corpusLocation() string { return cmp.Or(s.corpusPath, s.Corpus) }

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
	for _, name := range s.BuildEnv {
		if name == "" || strings.Contains(name, "=") {
			return fmt.Errorf("--build-env is %q; give a variable's name alone, and set it in the environment", name)
		}
	}
	if s.Data == "" {
		return errors.New("--data is empty; name a folder")
	}
	return cmp.Or(s.Rules.Check(), reports.Format(s.Format).Check())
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
