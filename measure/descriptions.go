package measure

import (
	"path"
	"strconv"
	"strings"
)

// A Toolchain describes the tools that were measured. The history stores it as JSON.
type Toolchain struct {
	Fingerprint   string `json:"Fingerprint"`
	Version       string `json:"Version"`
	Vendor        string `json:"Vendor"`
	Assertions    bool   `json:"Assertions"`
	HasStatistics bool   `json:"HasStatistics"`
}

// Major returns the number of the release: 19 for "Debian LLVM version 19.1.7".
func Major(version string) int {
	first, _, _ := strings.Cut(Release(version), ".")
	number, _ := strconv.Atoi(first)
	return number
}

// Release returns 19.1.7 for "Debian LLVM version 19.1.7".
func Release(version string) string { return version[strings.LastIndex(version, " ")+1:] }

// A Pipeline describes how a tool was run.
type Pipeline struct {
	Name, Passes    string
	CompilesSources bool
	MakesObjects    bool
	Links           bool
	AddsDebugInfo   bool

	Tool      string
	KnownTool bool     // the tracker can ask it for traces and remarks
	Overrides []string // what was dropped from the user's arguments, and why
	// Command is what was counted, and PreparedBy whose opt made its input. Old series have neither.
	Command, PreparedBy string
}

// Traces reports whether the tool can say what its passes cost on an input. An assembler has none.
func (p Pipeline) Traces(in Input) bool {
	return p.KnownTool && !strings.EqualFold(path.Ext(in.Name), ".s")
}

// A Corpus describes where the inputs came from. The history stores it as JSON.
type Corpus struct {
	Clang    string   `json:"Clang"`    // the version that made the bitcode, if known
	Warnings []string `json:"Warnings"` // why measuring this corpus would mislead
	Frozen   bool     `json:"Frozen"`   // from sources
	Links    int      `json:"Links"`
	Limits   Limits   `json:"-"` // the defaults for its verdicts
}

// Limits are the sizes from which a significant change matters.
type Limits struct {
	Geomean          float64 `json:"geomean_percent"`
	Benchmark        float64 `json:"benchmark_percent"`
	File             float64 `json:"file_percent"`
	FileInstructions int64   `json:"file_instructions"`

	// Of peak memory.
	MemoryGeomean   float64 `json:"memory_geomean_percent"`
	MemoryFile      float64 `json:"memory_file_percent"`
	MemoryFileBytes int64   `json:"memory_file_bytes"`
}

// OfSums returns the limits of a benchmark and of the geomean in a metric. A benchmark's peak is that of one file.
func (l Limits) OfSums(metric string) (benchmark, geomean float64) {
	if metric == PeakMemory.Name {
		return l.MemoryFile, l.MemoryGeomean
	}
	return l.Benchmark, l.Geomean
}

// DefaultLimits suit a corpus of ordinary programs. docs/verdicts.md says what each one limits.
var DefaultLimits = Limits{
	Geomean: 0.1, Benchmark: 0.5, File: 5, FileInstructions: 10e6,
	MemoryGeomean: 2, MemoryFile: 10, MemoryFileBytes: 10e6,
}
