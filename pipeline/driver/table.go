package driver

import (
	_ "embed"
	"os"
	"regexp"

	"tracker/corpus"
)

const (
	Opt   Tool = "opt"
	LLC   Tool = "llc"
	Clang Tool = "clang"
	LLD   Tool = "ld.lld"
)

// Where a traced tool writes, relative to its work directory. clang and lld name
// the trace after their output, with an extension that differs between releases.
const (
	TraceOutput = "tmp/traced"
	TraceFile   = TraceOutput + ".json"
)

// lld cannot read textual IR, but reads the bitcode of any older release.
//
//go:generate sh -c "opt-14 <probe.ll >probe.bc"
var (
	//go:embed probe.bc
	probeBitcode string
	//go:embed probe.ll
	probeIR string
)

// Shared by opt and llc.
var (
	llvmPackages  = []CondaPackage{{Since: 8, Name: "llvm-tools"}, {Name: "llvmdev"}}
	llvmTraceArgs = []string{"-time-trace", "-time-trace-granularity=0", "-time-trace-file=" + TraceFile}
	// opt silently ignores a target that it lacks, but warns of an unknown CPU for one that it has.
	unknownCPUArgs = []string{"-mcpu=no-such-cpu", "-o", os.DevNull}
)

// All is the table of drivers. Its order is part of every toolchain's fingerprint, so add rows at the end.
var All = []Driver{
	{
		Tool: Opt, project: "llvm", program: "opt", VersionLabel: "LLVM version", CondaPackages: llvmPackages,
		ProbeArgs: []string{"-passes=dse,instcombine", "-disable-output"}, ProbeInput: probeIR,
		TargetFlag: "-mtriple=", TargetProbeArgs: unknownCPUArgs,
		Reads: IR, Writes: IR, TakesPasses: true, VerifiesIR: true,
		// Older releases know a plugin's own options only if it is also given to -load.
		PluginFlags: []string{"-load=", "-load-pass-plugin="},
		TraceArgs:   llvmTraceArgs,
		RemarksFlag: "-pass-remarks-output=",
	},
	{
		Tool: LLC, project: "llvm", program: "llc", VersionLabel: "LLVM version", CondaPackages: llvmPackages,
		ProbeInput: probeIR,
		TargetFlag: "-mtriple=", TargetProbeArgs: unknownCPUArgs,
		Reads: IR, Writes: Objects, VerifiesIR: true,
		OutputArgs:  []string{"-filetype=obj"},
		ModeFlags:   regexp.MustCompile(`^--?filetype(=|$)`),
		PluginFlags: []string{"-load="},
		TraceArgs:   llvmTraceArgs,
		RemarksFlag: "-pass-remarks-output=",
	},
	{
		Tool: Clang, project: "clang", program: "clang", VersionLabel: "clang version", ResourceHeaders: true,
		CondaPackages: []CondaPackage{
			{Since: 11, Name: "clang", Versioned: true}, {Since: 8, Name: "clang"}, {Name: "clangdev"},
		},
		IsolationArgs: []string{
			"-no-canonical-prefixes", "--no-default-config", "-resource-dir=" + corpus.ResourceDir, "-fintegrated-cc1",
			// Point each search for another compiler at a folder that has none.
			"--start-no-unused-arguments",
			"--gcc-toolchain=" + corpus.ResourceDir,
			"--cuda-path=" + corpus.ResourceDir,
			"--rocm-path=" + corpus.ResourceDir,
			"--end-no-unused-arguments",
		},
		MachineFlag: "--gcc-toolchain=",
		ProbeArgs:   []string{"-O2", "-S", "-x", "c", "-", "-o", "-"},
		ProbeInput:  "int twice(int n) { int a[1] = {n}; return a[0] + n; }",
		TargetFlag:  "--target=", TargetProbeArgs: []string{"-S", "-x", "c", "-", "-o", "-"}, RejectsUnknownTarget: true,
		Reads: Sources, Writes: Objects, llvmFlag: "-mllvm",
		OutputArgs:  []string{"-c", "-o", "-"},
		ModeFlags:   regexp.MustCompile(`^(-[cSEM]|-MM|-fsyntax-only|-emit-ast|--(analyze|precompile|preprocess|assemble))$`),
		PluginFlags: []string{"-fplugin=", "-fpass-plugin="},
		TraceArgs:   []string{"-ftime-trace", "-ftime-trace-granularity=0", "-o", TraceOutput},
		RemarksFlag: "-foptimization-record-file=",
	},
	{
		Tool: LLD, project: "lld", program: "lld", VersionLabel: "LLD", CondaPackages: []CondaPackage{{Name: "lld"}},
		// No target test: it would need bitcode for the target, and the clang that makes the bitcode is tested.
		ProbeArgs: []string{"-shared", "/dev/stdin", "-o", "probe.so"}, ProbeInput: probeBitcode,
		Reads: Objects, Writes: Objects, llvmFlag: "-mllvm",
		// One thread, because a count depends on how threads interleave.
		OutputArgs:  []string{"--threads=1", "-o", "-"},
		TraceArgs:   []string{"--time-trace", "--time-trace-granularity=0", "-o", TraceOutput},
		RemarksFlag: "--plugin-opt=opt-remarks-filename=",
	},
}

// otherProjects place the tools that All lacks, by their names. The first match counts, and the rest are in llvm.
var otherProjects = []struct {
	tools          *regexp.Regexp
	project, conda string
	requires       []string
}{
	{regexp.MustCompile(`^mlir-`), "mlir", "mlir", nil},
	{regexp.MustCompile(`^(flang|fir-|bbc$|tco$)`), "flang", "flang", []string{"clang", "mlir"}},
	{regexp.MustCompile(`^(clangd|clang-(tidy|query|doc|move|include-|apply-|change-|reorder-))`),
		"clang-tools-extra", "clang-tools", []string{"clang"}},
	{regexp.MustCompile(`^(clang-|diagtool$)`), "clang", "clang-tools", nil},
	{regexp.MustCompile(`^(llvm-bolt|perf2bolt$)`), "bolt", "llvm-bolt", nil},
}
