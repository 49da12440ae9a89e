package measure

// Diagnostics are what is known of a pair beyond its measurements. Any of them
// may be missing. Arrays hold the old side, then the new.
type Diagnostics struct {
	// Profiles are by benchmark, over its files that succeeded on both sides.
	Profiles    map[string][2]Profile
	ProfileKeys [2]ProfileKey
	// CallSpreads are by benchmark, and then by a function's name. They are loaded only along with Stacks.
	CallSpreads map[string]map[string]CallSpread
	// NamingConflict says why there are no profiles, if the two sides have some that cannot be compared.
	NamingConflict string
	// The next five are by an input's hash, and cover some of the inputs.
	FileProfiles map[string][2]Profile
	Passes       map[string][2][]PassCost
	OutputChecks map[string]*OutputCheck
	Stacks       map[string][2]*CallTree
	Heaps        map[string][2]*HeapProfile
	// Problems say why a trace or an output check is missing.
	Problems []string
	// ChangedFunctions are the new side's functions whose code the old side lacks. Nil means unknown.
	ChangedFunctions *[]Symbol
	// Patch is nil unless both sides are revisions of one repository.
	Patch *Patch

	LayoutRuns []LayoutRun
	History    []HistoryStep
	// Sensitivity is nil if no layout runs apply. Without it there are no effects.
	Sensitivity Sensitivity
	Effects     LayoutEffects
	FileEffects map[string]LayoutEffect // by an input's hash
	// PassEffects are by name, and are fractions of the cost of all the files that were traced.
	PassEffects map[string]LayoutEffect
}

// AddProblem notes why an input lacks a diagnostic, such as "the passes". It ignores an empty reason.
func (d *Diagnostics) AddProblem(diagnostic string, in Input, reason string) {
	if reason != "" {
		d.Problems = append(d.Problems, diagnostic+" of "+in.Path()+": "+WithoutStopSite(reason))
	}
}

// A CallSpread counts the files on which the new side calls a function more often, and less often.
type CallSpread struct{ More, Fewer int }

// A LayoutRun counts some inputs of one side again, at other addresses, to measure the noise.
type LayoutRun struct {
	Counts   []LayoutCount
	Shifted  bool       // code and static data moved too
	Profiles [2]Profile // of all the inputs together, in the usual layout and in this one
}

// A LayoutCount is one input's instructions in the usual layout and in another.
type LayoutCount struct {
	Input        Input
	Usual, Moved int64
	// Measured has the peak memory and the allocations of the two runs.
	Measured [2]Measurement
}

// A HistoryStep is the change in instructions from one commit to its child, in percent.
type HistoryStep struct {
	Geomean    float64
	Benchmarks map[string]float64
}

// NoiseSteps is how many steps of a history are used to estimate its noise.
const NoiseSteps = 100

// A Diff is how two modules differ when one opt prints both.
type Diff struct {
	Same      bool     `json:"same"`
	Text      string   `json:"text"` // a unified diff, function by function
	Truncated bool     `json:"truncated"`
	Functions []string `json:"functions"` // all that differ, in the text or not
}

// An OutputCheck runs an input again on both sides, to explain why its output changed.
type OutputCheck struct {
	OutputHashes [2]string           `json:"OutputHashes"` // of the old and the new side, this time
	Normalizer   int                 `json:"Normalizer"`   // the version that made those hashes
	Remarks      [2]map[string]int64 `json:"Remarks"`      // nil where the tool gives none
	Diff         *Diff               `json:"Diff"`         // nil unless both outputs are IR that one side reads
}

// A Symbol identifies a function of a program, whatever its address.
type Symbol struct {
	// Name is demangled and has no parameters, so overloads share it. A function without
	// a symbol has a description instead, which its neighbours in the call graph may share: see Unnamed.
	Name string `json:"Name"`
	// Code is a hash of its instructions, or zero for code whose bounds are unknown, and for stubs.
	Code uint64 `json:"Code"`
}

// A Function is the self cost of one of the compiler's functions.
type Function struct {
	Symbol
	Instructions uint64
	Calls        uint64
}

// Hardware holds the CPU's other counts, in user space.
type Hardware struct {
	Cycles       uint64 `json:"cycles"`
	Branches     uint64 `json:"branches"`
	BranchMisses uint64 `json:"branch_misses"`
}

// A Profile is the cost of the compiler's functions on some files.
type Profile []FunctionCost

// A FunctionCost is summed over the files on which the function ran.
type FunctionCost struct {
	Function
	Files int
}
