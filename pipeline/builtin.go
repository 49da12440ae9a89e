package pipeline

import (
	"tracker/corpus"
	"tracker/pipeline/toolchain"
)

const (
	// Default is the pipeline that runs when none is named.
	Default = "O3"
	// argumentsOnly is opt with nothing but the user's arguments, for the old pass manager.
	argumentsOnly = "none"
)

// The passes that prepare IR for a single pass. InstCombine is left out: it deletes
// the allocations that DSE should see, and newer releases abort if it reaches no
// fixed point in one iteration, unless given a parameter that older ones reject.
const (
	promoted = "function(lower-expect,sroa,early-cse)"
	// No SimplifyCFG: DSE's limits apply per block, so blocks must stay unmerged.
	inlined    = "inferattrs," + promoted + ",cgscc(inline,function-attrs,function(sroa,early-cse))"
	simplified = inlined + ",function(simplifycfg)"
	rotated    = simplified + ",function(loop(loop-rotate))"
)

var builtIn = []Pipeline{
	{Name: "O1", Tool: toolchain.Opt, Passes: "default<O1>"},
	{Name: "O2", Tool: toolchain.Opt, Passes: "default<O2>"},
	{Name: "O3", Tool: toolchain.Opt, Passes: "default<O3>"},
	{Name: "Os", Tool: toolchain.Opt, Passes: "default<Os>", SizeAttributes: "optsize"},
	{Name: "Oz", Tool: toolchain.Opt, Passes: "default<Oz>", SizeAttributes: "minsize optsize"},
	{Name: argumentsOnly, Tool: toolchain.Opt},
	{Name: "llc", Tool: toolchain.LLC, AsIs: true},
	{Name: "llc-O2", Tool: toolchain.LLC, Args: []string{"-O2", "-relocation-model=pic"}, OptimizeFirst: "default<O2>"},

	// Single passes, in a syntax that every release from LLVM 12 on accepts.
	{Name: "dse", Tool: toolchain.Opt, Passes: "dse", OptimizeFirst: inlined},
	{Name: "licm", Tool: toolchain.Opt, Passes: "loop-mssa(licm)", OptimizeFirst: rotated},
	{Name: "attributor", Tool: toolchain.Opt, Passes: "attributor",
		OptimizeFirst: "inferattrs," + promoted + ",function(simplifycfg)"},
	{Name: "memoryssa", Tool: toolchain.Opt, Passes: "loop-mssa(simple-loop-unswitch)",
		Args: []string{"-enable-nontrivial-unswitch"}, OptimizeFirst: rotated + ",function(loop-mssa(licm))"},
	{Name: "newgvn", Tool: toolchain.Opt, Passes: "newgvn", OptimizeFirst: simplified},

	{Name: corpus.SourcePipeline, Tool: toolchain.Clang, AsIs: true},
	{Name: "clang-O0", Tool: toolchain.Clang, Args: []string{"-O0"}},
	{Name: "clang-O1", Tool: toolchain.Clang, Args: []string{"-O1"}},
	{Name: "clang-O2", Tool: toolchain.Clang, Args: []string{"-O2"}},
	{Name: "clang-Os", Tool: toolchain.Clang, Args: []string{"-Os"}},
	// The configurations of llvm-compile-time-tracker.
	{Name: "clang-O3", Tool: toolchain.Clang, Args: []string{"-O3"}},
	{Name: "clang-O0-g", Tool: toolchain.Clang, Args: []string{"-O0", "-g"}},
	{Name: "clang-ReleaseThinLTO", Tool: toolchain.Clang,
		Args:     []string{"-O3", "-fomit-frame-pointer", "-DNDEBUG", "-flto=thin"},
		LinkArgs: []string{"--lto-O3", "--thinlto-jobs=1"}},
	{Name: "clang-ReleaseLTO-g", Tool: toolchain.Clang,
		Args:     []string{"-O3", "-fomit-frame-pointer", "-DNDEBUG", "-flto", "-g"},
		LinkArgs: []string{"--lto-O3"}},
}

// Names lists the built-in pipelines.
func Names() (names []string) {
	for _, p := range builtIn {
		names = append(names, p.Name)
	}
	return names
}
