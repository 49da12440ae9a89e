package measure

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"
)

// A Key is everything that determines a measurement, other than its input.
type Key struct {
	Toolchain  string `db:"toolchain"`  // its fingerprint
	Invocation string `db:"invocation"` // the exact arguments
	Counter    string `db:"counter"`    // its identity
}

func (k Key) Hash() string { return Hash(k.Toolchain, k.Invocation, k.Counter) }

const filesMark = " # reading "

// WithFiles adds to a key the external files that its tools read: each one's path, and then its hash.
func (k Key) WithFiles(contents []string) Key {
	if len(contents) > 0 {
		k.Invocation += filesMark + Hash(contents...)
	}
	return k
}

// WithoutFiles undoes WithFiles.
func (k Key) WithoutFiles() Key {
	if i := strings.LastIndex(k.Invocation, filesMark); i >= 0 {
		k.Invocation = k.Invocation[:i]
	}
	return k
}

// Hash returns one hash for a list of strings.
func Hash(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:])
}

// A Status says how a measurement ended.
type Status string

const (
	OK      Status = "ok"
	Error   Status = "error"
	Crash   Status = "crash"
	Timeout Status = "timeout"
)

// A Method is the set of rules under which a measurement was taken.
type Method int

const (
	// ByWallTime was used up to schema version 3. A pause could cause a timeout,
	// and neither the tool's memory nor the files that it read were recorded.
	ByWallTime Method = 1
	// ByToolTime was used up to schema version 6. It gave no peak memory and no allocations.
	ByToolTime Method = 2
	// WithPeakMemory is the current method.
	WithPeakMemory Method = 3
)

// A Measurement is the outcome of one key on one input.
// But for MemoryLimit, the pointers are nil unless the status is OK.
type Measurement struct {
	Input   string        `db:"input"` // the file's hash
	Status  Status        `db:"status"`
	Message string        `db:"message"` // why it failed
	Timeout time.Duration `db:"limit_ns"`
	Alone   bool          `db:"alone"` // it timed out with nothing running beside it
	// Transient is set for a failure that the machine caused, such as a kill. Such a failure is never stored.
	Transient bool   `db:"-"`
	Method    Method `db:"method"`
	// Substitute has the passes that ran in place of the invocation's, if the tool lacks those.
	Substitute string `db:"substitute"`
	// MemoryLimit is set if the tool was stopped for exceeding that limit.
	MemoryLimit *int64 `db:"memory_limit"`

	// These two include the overhead of the counter, so they are only fit for checking limits.
	Time   *time.Duration `db:"wall_ns"`
	Memory *int64         `db:"memory"`

	Instructions *int64 `db:"instructions"`
	// These two are nil if the counter cannot give them.
	PeakMemory  *int64 `db:"peak_memory"` // in bytes
	Allocations *int64 `db:"allocations"`

	OutputSize *int64 `db:"output_size"`
	// OutputHash is comparable only under one version of the normalizer. If it is nil, Unchecked says why.
	OutputHash *string `db:"output_hash"`
	Normalizer int     `db:"normalizer"`
	Unchecked  string  `db:"unchecked"`
	// Definitions counts the functions and variables of a module or an object that no pass may drop.
	Definitions *int64 `db:"definitions"`

	// From hardware counters only.
	Cycles       *int64 `db:"cycles"`
	Branches     *int64 `db:"branches"`
	BranchMisses *int64 `db:"branch_misses"`

	// Where the input or the output is IR.
	IRBefore  *int64  `db:"ir_before"`
	IRAfter   *int64  `db:"ir_after"`
	IRChanged *bool   `db:"ir_changed"` // from the input to the output
	Problem   string  `db:"problem"`    // why the input misleads
	Opcodes   Opcodes `db:"opcodes"`    // of the output

	// Where the output is an ELF file.
	SizeText *int64 `db:"size_text"`
	SizeData *int64 `db:"size_data"`
	SizeBSS  *int64 `db:"size_bss"`

	Statistics map[string]int64 `db:"-"` // LLVM's -stats counters that fired
}

// NoOutput is why the output of a command such as clang -fsyntax-only is unchecked.
const NoOutput = "the command writes nothing to stdout"

// OutputChanged compares the outputs of two measurements, or returns nil if they are not comparable.
func OutputChanged(from, to Measurement) *bool {
	if from.OutputHash == nil || to.OutputHash == nil || from.Normalizer != to.Normalizer {
		return nil
	}
	return new(*from.OutputHash != *to.OutputHash)
}

// LostDefinitions reports whether the new output has fewer definitions than the old.
func LostDefinitions(from, to Measurement) bool {
	if from.Definitions != nil && to.Definitions != nil {
		sameFormat := (from.IRAfter == nil) == (to.IRAfter == nil)
		return sameFormat && *to.Definitions < *from.Definitions
	}
	return from.IRAfter != nil && to.IRAfter != nil && *from.IRAfter > 0 && *to.IRAfter == 0
}

// A Sample is one native run.
type Sample struct {
	WallTime  int64 `db:"wall_time_ns"`
	TaskClock int64 `db:"task_clock_ns"`
	MaxRSS    int64 `db:"max_rss"` // in bytes
}

// A Round is one run of each side of a pair, taken one after the other.
type Round [2]Sample

// OnWorkers is the machine name of rounds that a cluster timed. One worker times all of an input's rounds.
const OnWorkers = "workers"
