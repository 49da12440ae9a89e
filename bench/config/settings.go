// Package config reads the settings, from tracker.toml and from flags, and turns them into a bench and a request.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"tracker/analysis/compare"
	"tracker/bench"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
)

const (
	File         = "tracker.toml"
	DataVariable = "TRACKER_DATA"
	maxLayouts   = 100
)

// Settings are what the commands share. Each key is spelled as its flag.
type Settings struct {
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
	Metric      string   `toml:"stat"`
	Samples     int      `toml:"samples"`
	Timeout     string   `toml:"timeout"`
	Jobs        int      `toml:"jobs"`
	RetryFailed bool     `toml:"retry-failed"`
	Format      string   `toml:"format"`
	Verbose     bool     `toml:"verbose"`
	HTML        string   `toml:"html"`

	Explain   string `toml:"explain"`
	Calibrate int    `toml:"calibrate"`
	compare.Rules

	MaxMemory    string `toml:"max-memory"`
	BuildTimeout string `toml:"build-timeout"`
	MaxSize      string `toml:"max-size"`

	Families      []string `toml:"family"`
	ExponentLimit float64  `toml:"limit-exponent"`

	Cluster    string `toml:"cluster"`
	Listen     string `toml:"listen"`
	TokenFile  string `toml:"token-file"`
	WorkerWait string `toml:"worker-wait"`

	Defined map[string]pipeline.Definition `toml:"pipelines"`

	CorpusPath string `toml:"-"` // if set, where the files of Corpus are read
	// CorpusOrigin is where those files lie among their headers, if CorpusPath is a copy.
	CorpusOrigin string `toml:"-"`
	// NamedFile is the FILE of a command such as explain.
	NamedFile  string           `toml:"-"`
	CacheLimit int64            `toml:"-"` // MaxSize in bytes
	limits     toolchain.Limits // MaxMemory and BuildTimeout, parsed

	flags *pflag.FlagSet // bound to the fields above
	given *pflag.FlagSet // the command's own
	file  fileText
}

// Load reads the settings of the current folder, and applies their resource limits to this process.
func Load(given *pflag.FlagSet) (*Settings, error) {
	file, err := readFile(".")
	if err != nil {
		return nil, err
	}
	s, err := file.load(given)
	if err != nil {
		return nil, err
	}
	return s, s.applyLimits()
}

// load lays the file over the defaults, then the environment, then the given flags.
func (file fileText) load(given *pflag.FlagSet) (*Settings, error) {
	s := Defaults()
	s.given = given
	if err := s.decode(file); err != nil {
		return nil, err
	}
	s.Data = cmp.Or(os.Getenv(DataVariable), s.Data)
	// The key is for the commands that have the flag.
	s.Each = s.Each && given.Lookup("each") != nil
	// Each of these two pairs is one choice, so either flag replaces both keys.
	if s.pipelinesGiven() {
		s.Pipelines, s.Passes = nil, nil
	}
	if s.Given("cluster") || s.Given("listen") {
		s.Cluster, s.Listen = "", ""
	}
	var err error
	s.flags.VisitAll(func(flag *pflag.Flag) {
		if s.Given(flag.Name) {
			flag.Changed = true
			err = errors.Join(err, copyValue(flag, given.Lookup(flag.Name)))
		}
	})
	if err != nil {
		return nil, err
	}
	return s, s.check()
}

func (s *Settings) pipelinesGiven() bool { return s.Given("pipeline") || s.Given("passes") }

// Given reports whether the command line has a flag.
func (s *Settings) Given(flag string) bool { return s.given.Changed(flag) }

// HasFile reports whether there was a tracker.toml to read.
func (s *Settings) HasFile() bool { return s.file.present }

func copyValue(to, from *pflag.Flag) error {
	if list, ok := from.Value.(pflag.SliceValue); ok {
		return to.Value.(pflag.SliceValue).Replace(list.GetSlice())
	}
	return to.Value.Set(from.Value.String())
}

// Take replaces some settings with those of another file.
func (s *Settings) Take(other *Settings, names []string) error {
	for _, name := range names {
		if err := copyValue(s.flags.Lookup(name), other.flags.Lookup(name)); err != nil {
			return err
		}
	}
	return s.applyLimits()
}

func (s *Settings) BuildSettings() toolchain.BuildSettings {
	return toolchain.BuildSettings{
		Build: s.Build, Bin: s.Bin, LLVM: s.LLVM, BuildEnv: s.BuildEnv, Incremental: s.Incremental,
	}
}

func (s *Settings) CorpusLocation() string { return cmp.Or(s.CorpusPath, s.Corpus) }

func (s *Settings) check() error {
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
	return s.Rules.Check()
}

// ToolTimeout returns 0 if none is set.
func (s *Settings) ToolTimeout() (time.Duration, error) {
	return parseTimeout("--timeout", s.Timeout, "90s or 5m")
}

func parseTimeout(flag, text, examples string) (time.Duration, error) {
	timeout, err := time.ParseDuration(text)
	if text != "" && (err != nil || timeout <= 0) {
		return 0, fmt.Errorf("%s is %q; give a time above zero with its unit, such as %s", flag, text, examples)
	}
	return timeout, nil
}

// applyLimits keeps tools and builds from exhausting the machine.
func (s *Settings) applyLimits() (err error) {
	s.limits = toolchain.Limits{}
	if s.MaxMemory != "" {
		bytes, err := humanize.ParseBytes(s.MaxMemory)
		if err != nil || bytes < 1e6 {
			return fmt.Errorf("--max-memory is %q; give a size with its unit, such as 8GB or 500MiB", s.MaxMemory)
		}
		s.limits.Memory = int64(min(bytes, math.MaxInt64))
	}
	if s.limits.BuildTimeout, err = parseTimeout("--build-timeout", s.BuildTimeout, "90m or 3h"); err != nil {
		return err
	}
	size, err := humanize.ParseBytes(s.MaxSize)
	if err != nil {
		return fmt.Errorf("--max-size is %q; give a size such as 5GB or 500MiB, or 0 to empty the cache", s.MaxSize)
	}
	s.CacheLimit = int64(min(size, math.MaxInt64))
	toolchain.SetLimits(s.limits)
	return nil
}
