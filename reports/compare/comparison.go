// Package compare turns measurements into one Comparison. It reads and runs
// nothing, and every report renders its result.
package compare

import (
	"tracker/bench"
	"tracker/store"
)

// A Comparison pairs two toolchains. Whatever was not measured is nil.
type Comparison struct {
	From      Toolchain  `json:"from"`
	To        Toolchain  `json:"to"`
	Corpus    string     `json:"corpus"`
	Counter   string     `json:"counter"`
	Stat      string     `json:"stat"` // what the figures of benchmarks and files are
	Unit      bench.Unit `json:"-"`
	Warnings  []string   `json:"warnings"`
	Pipelines []Pipeline `json:"pipelines"`
	Commits   []Commit   `json:"commits,omitempty"`
}

// A Toolchain describes one side.
type Toolchain struct {
	Name          string   `json:"name"`
	Commit        *string  `json:"commit"`
	Subject       *string  `json:"subject"`
	Version       string   `json:"version"`
	Vendor        string   `json:"vendor"`
	Assertions    bool     `json:"assertions"`
	Fingerprint   string   `json:"fingerprint"`
	Args          []string `json:"args"`
	HasStatistics bool     `json:"has_statistics"`
}

// A Change is one quantity on both sides.
type Change struct {
	From    *int64   `json:"from"`
	To      *int64   `json:"to"`
	Percent *float64 `json:"percent"`
	Test    *Test    `json:"test,omitempty"` // for a quantity that is sampled
}

// A Test says whether two sets of samples differ by more than chance.
type Test struct {
	Samples     int     `json:"samples"` // of each side
	P           float64 `json:"p"`
	Significant bool    `json:"significant"`
}

// A Pipeline is the comparison under one pipeline. Its totals cover the files
// that succeeded on both sides.
type Pipeline struct {
	Name           string   `json:"name"`
	GeomeanFrom    *int64   `json:"geomean_from"`
	GeomeanTo      *int64   `json:"geomean_to"`
	GeomeanPercent *float64 `json:"geomean_percent"`
	GeomeanTest    *Test    `json:"geomean_test,omitempty"`
	// Native holds the geomean of each sampled quantity.
	Native []Native `json:"native,omitempty"`

	FilesCompared  int    `json:"files_compared"`
	OutputsChanged *int   `json:"outputs_changed"`
	IRAfter        Change `json:"ir_instructions_after"`
	OutputSize     Change `json:"output_size"`

	Benchmarks []Benchmark `json:"benchmarks"`
	// Statistics is nil unless both builds have them. The largest changes come first.
	Statistics []Statistic `json:"statistics"`

	// Views of the above, for people.
	Moved             []File      `json:"-"` // by what they gained or lost
	Changed           []File      `json:"-"`
	Failed            []File      `json:"-"`
	ChangedStatistics []Statistic `json:"-"`
	MakesObjects      bool        `json:"-"`
	Unsampled         int         `json:"-"` // files that lack native runs
}

// Geomean returns the geometric mean over the benchmarks.
func (p Pipeline) Geomean() Change {
	return Change{p.GeomeanFrom, p.GeomeanTo, p.GeomeanPercent, p.GeomeanTest}
}

// A Native is one quantity of the native runs.
type Native struct {
	Name string     `json:"name"`
	Unit bench.Unit `json:"-"`
	Change
}

// A Benchmark is the sum of its files that succeeded on both sides.
type Benchmark struct {
	Name string `json:"name"`
	Change
	Files []File `json:"files"`
}

// A File pairs two measurements. Its Change is of the comparison's stat.
type File struct {
	Benchmark string `json:"-"`
	Name      string `json:"name"`
	Change
	OutputChanged *bool        `json:"output_changed"`
	FromStatus    store.Status `json:"from_status"`
	ToStatus      store.Status `json:"to_status"`
	FromMessage   string       `json:"from_message,omitempty"`
	ToMessage     string       `json:"to_message,omitempty"`
	IRBefore      Change       `json:"ir_instructions_before"`
	IRAfter       Change       `json:"ir_instructions_after"`
	OutputSize    Change       `json:"output_size"`
}

// Path names the file within the corpus.
func (f File) Path() string { return f.Benchmark + "/" + f.Name }

// A Statistic is one of LLVM's -stats counters, over all compared files.
type Statistic struct {
	Name string `json:"name"`
	Change
}

// What became of a commit.
const (
	Measured    = "ok"
	BuildFailed = "failed"
	Unmeasured  = "unmeasured"
)

// A Commit is one step of a range.
type Commit struct {
	Name      string `json:"name"`
	Commit    string `json:"commit"`
	Subject   string `json:"subject"`
	Status    string `json:"status"`
	Log       string `json:"log,omitempty"`     // of a failed build
	Message   string `json:"message,omitempty"` // why it is unmeasured
	Pipelines []Step `json:"pipelines"`
}

// A Step is a commit's change from the measured commit before it.
type Step struct {
	Name           string   `json:"name"`
	Geomean        *int64   `json:"geomean"`
	GeomeanPercent *float64 `json:"geomean_percent"`
	OutputsChanged *int     `json:"outputs_changed"`
	FilesFailed    int      `json:"files_failed"`
}
