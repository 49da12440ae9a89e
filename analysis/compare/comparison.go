// Package compare turns measurements into one Comparison. It reads and runs
// nothing, and every report renders its result.
package compare

import (
	"tracker/analysis/stackdiff"
	"tracker/measure"
)

// A Comparison pairs two toolchains. Whatever was not measured is nil.
type Comparison struct {
	Verdict Verdict `json:"verdict"`
	Gate    *Gate   `json:"gate,omitempty"` // from the gate only
	// Findings decide the verdict. The worst comes first, and so leads a report.
	Findings []Finding      `json:"findings"`
	Limits   measure.Limits `json:"limits"`
	// Command repeats the comparison in a shell.
	Command string `json:"command"`

	From      Toolchain      `json:"from"`
	To        Toolchain      `json:"to"`
	Corpus    string         `json:"corpus"`
	Counter   string         `json:"counter"`
	Metric    string         `json:"stat"` // what the figures of benchmarks and files are
	Unit      measure.Unit   `json:"-"`
	Warnings  []string       `json:"warnings"`
	Pipelines []Pipeline     `json:"pipelines"`
	Commits   []CommitResult `json:"commits,omitempty"`

	// MinorWarnings are those of Warnings that say only which diagnostics are missing, and do not bear on the verdict.
	MinorWarnings []string `json:"-"`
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
	// Noise is the largest change, in percent, that a rebuild alone is taken to cause.
	Noise *float64 `json:"noise_percent,omitempty"`
	// Net is for instructions only. Where there is one, it decides whether the change is significant.
	Net         *Net  `json:"net,omitempty"`
	Significant bool  `json:"significant"`
	Test        *Test `json:"test,omitempty"` // for a quantity that is sampled
}

// A Test is a Mann-Whitney U test of the two sides' samples.
type Test struct {
	Samples     int     `json:"samples"` // of each side
	P           float64 `json:"p"`
	Significant bool    `json:"significant"`
}

// A Pipeline is the comparison under one pipeline. Its totals cover the files
// that succeeded on both sides.
type Pipeline struct {
	Name           string   `json:"name"`
	Verdict        Verdict  `json:"verdict"`
	GeomeanFrom    *int64   `json:"geomean_from"`
	GeomeanTo      *int64   `json:"geomean_to"`
	GeomeanPercent *float64 `json:"geomean_percent"`
	GeomeanNoise   *float64 `json:"geomean_noise_percent"`
	GeomeanNet     *Net     `json:"geomean_net,omitempty"`
	Significant    bool     `json:"significant"` // of the geomean
	Noise          Noise    `json:"noise"`
	// Cause is that of the geomean, or else, if the geomean is not significant, the largest significant rows.
	Cause       Cause `json:"cause"`
	GeomeanTest *Test `json:"geomean_test,omitempty"`
	Memory            // the geomeans
	// Native holds the geomean of each sampled quantity.
	Native []Native `json:"native,omitempty"`

	// The commands that were counted. They are nil in a history that did not record them.
	FromToolCommand *string `json:"from_tool_command"`
	ToToolCommand   *string `json:"to_tool_command"`
	// PreparedBy names the toolchain whose opt made both sides' input, if one did.
	PreparedBy *string `json:"prepared_by"`

	FilesCompared  int    `json:"files_compared"`
	OutputsChanged *int   `json:"outputs_changed"`
	IRAfter        Change `json:"ir_instructions_after"`
	OutputSize     Change `json:"output_size"`

	Benchmarks []Benchmark `json:"benchmarks"`

	// Each of these tables is nil if it was not measured. Significant rows come first, then large changes.
	Passes           []Pass          `json:"passes"`
	PassCoverage     Coverage        `json:"passes_cover"`
	AnalysesApart    bool            `json:"analyses_apart"` // else a pass's cost includes the analyses that it asked for
	Functions        []Function      `json:"functions"`      // the significant ones, and the largest of the rest
	FunctionCoverage Coverage        `json:"functions_cover"`
	ChangeCoverage   *ChangeCoverage `json:"reach"`
	Statistics       []Statistic     `json:"statistics"` // both builds must have them
	Opcodes          []Statistic     `json:"opcodes"`    // of the outputs
	Remarks          []Statistic     `json:"remarks"`    // on some of the files whose output changed
	RemarkFiles      int             `json:"remark_files"`

	// NettedPhases are those that only one side times. Their cost is in the rows of the phases around them.
	NettedPhases []string `json:"netted_phases,omitempty"`

	// These come from the call stacks of a few files, and are nil without any.
	StackCauses   []StackCause     `json:"causes"` // the significant ones, the largest first
	Lead          *Lead            `json:"lead"`   // of the geomean if that is significant, or else of the largest cause
	Unexamined    []string         `json:"-"`      // changed functions that ran only on other files
	StackCoverage Coverage         `json:"causes_cover"`
	Patch         []stackdiff.Hunk `json:"patch"` // nil too unless the sides are revisions

	// Heap is nil unless peak memory moved, and some files were run again for it.
	Heap *Heap `json:"heap"`

	// These are for reports other than JSON.
	Moved              []File         `json:"-"` // significant ones first, then by what they gained or lost
	Changed            []File         `json:"-"` // those with a diff first
	Failed             []File         `json:"-"`
	Unchecked          []File         `json:"-"` // counted, with outputs that could not be compared
	Metrics            []MetricChange `json:"-"` // every metric that has a geomean
	Tool               string         `json:"-"`
	OnlyOpt            bool           `json:"-"` // though the corpus has sources
	MakesObjects       bool           `json:"-"`
	StatisticsMissing  bool           `json:"-"` // both builds have them, but one printed none
	StatisticsExpected bool           `json:"-"` // a build has them, or the arguments ask for them
	Unsampled          int            `json:"-"` // files that lack native runs

	// Stacks has the call trees of the files that were examined, old and new, by each file's path.
	Stacks map[string][2]*measure.CallTree `json:"-"`

	filesUndiagnosed int
	measured         *measure.Pair
	stackCauses      stackCauses
}

// Geomean returns the geometric mean over the benchmarks.
func (p Pipeline) Geomean() Change {
	return Change{
		From: p.GeomeanFrom, To: p.GeomeanTo, Percent: p.GeomeanPercent, Noise: p.GeomeanNoise, Net: p.GeomeanNet,
		Significant: p.Significant, Test: p.GeomeanTest,
	}
}

// A MetricChange is a pipeline's figures in one metric, without their causes.
type MetricChange struct {
	Name       string
	Unit       measure.Unit
	Geomean    Change
	Benchmarks []Benchmark
}

// A Native is one quantity of the native runs.
type Native struct {
	Name string       `json:"name"`
	Unit measure.Unit `json:"-"`
	Change
}

// A Benchmark is the sum of its files that succeeded on both sides.
type Benchmark struct {
	Name string `json:"name"`
	Change
	Memory
	Cause Cause  `json:"cause"`
	Files []File `json:"files"`
}

// A File pairs two measurements. Its Change is of the comparison's metric.
type File struct {
	Benchmark string `json:"-"`
	Name      string `json:"name"`
	Change
	Memory
	OutputChanged *bool   `json:"output_changed"`
	Output        *Output `json:"output,omitempty"` // if it changed
	// Unchecked says why the outputs of a file that succeeded on both sides could not be compared.
	Unchecked string `json:"output_unchecked,omitempty"`
	// LostDefinitions keeps a file out of the sums, since doing less of the job is no saving.
	LostDefinitions bool           `json:"lost_definitions,omitempty"`
	Cause           *Cause         `json:"cause,omitempty"` // for some of those that moved most
	FromStatus      measure.Status `json:"from_status"`
	ToStatus        measure.Status `json:"to_status"`
	FromMessage     string         `json:"from_message,omitempty"`
	ToMessage       string         `json:"to_message,omitempty"`
	Transient       bool           `json:"disturbed,omitempty"` // it failed for a reason outside the compiler
	IRBefore        Change         `json:"ir_instructions_before"`
	IRAfter         Change         `json:"ir_instructions_after"`
	OutputSize      Change         `json:"output_size"`

	hash      string
	summed    bool // it is part of its benchmark's total
	diagnosed bool // a cause is sought in it
}

// Compared reports whether the file succeeded on both sides.
func (f File) Compared() bool { return f.FromStatus == measure.OK && f.ToStatus == measure.OK }

// Path names the file within the corpus.
func (f File) Path() string { return f.Benchmark + "/" + f.Name }

// A Statistic is one of LLVM's -stats counters, an opcode or a kind of remark, over all compared files.
type Statistic struct {
	Name string `json:"name"`
	Change
}

// The statuses of a CommitResult.
const (
	Measured    = "ok"
	BuildFailed = "failed"
	Unmeasured  = "unmeasured"
)

// A CommitResult is one step of a range.
type CommitResult struct {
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
	GeomeanNet     *Net     `json:"geomean_net,omitempty"`
	Significant    bool     `json:"significant"`
	Verdict        Verdict  `json:"verdict,omitempty"`
	Memory                  // the geomeans
	OutputsChanged *int     `json:"outputs_changed"`
	FilesFailed    int      `json:"files_failed"`
	// FilesLosing counts the files whose outputs lose definitions. The change leaves them out.
	FilesLosing int `json:"files_losing_definitions,omitempty"`
}
