package toolchain

import (
	"context"
	_ "embed"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed preset.sh
var presetScript string

// DefaultBin is where the preset leaves the tools, within the checkout.
const DefaultBin = "build/bin"

// A revision string would make every commit's tools differ, and relink them all.
var presetOptions = []string{
	"-DCMAKE_BUILD_TYPE=Release", "-DLLVM_ENABLE_ASSERTIONS=OFF", "-DLLVM_FORCE_ENABLE_STATS=ON", "-DLLVM_APPEND_VC_REV=OFF",
	"-DLLVM_INCLUDE_TESTS=OFF", "-DLLVM_INCLUDE_BENCHMARKS=OFF", "-DLLVM_INCLUDE_EXAMPLES=OFF", "-DLLVM_INCLUDE_DOCS=OFF",
}

// Without the host's own backend llvm-config.h changes, and all is rebuilt.
const hostBackend = "X86"

// backends lists LLVM's targets by how their triples start. The first match counts.
var backends = []struct{ start, name string }{
	{"x86_64", "X86"}, {"amd64", "X86"}, {"i386", "X86"}, {"i486", "X86"}, {"i586", "X86"}, {"i686", "X86"},
	{"aarch64", "AArch64"}, {"arm64", "AArch64"}, {"arm", "ARM"}, {"thumb", "ARM"},
	{"riscv", "RISCV"}, {"powerpc", "PowerPC"}, {"ppc", "PowerPC"}, {"s390x", "SystemZ"}, {"mips", "Mips"},
	{"loongarch", "LoongArch"}, {"sparc", "Sparc"}, {"wasm", "WebAssembly"}, {"amdgcn", "AMDGPU"}, {"r600", "AMDGPU"},
	{"nvptx", "NVPTX"}, {"spirv", "SPIRV"}, {"bpf", "BPF"}, {"hexagon", "Hexagon"}, {"avr", "AVR"}, {"msp430", "MSP430"},
	{"lanai", "Lanai"}, {"xcore", "XCore"}, {"ve-", "VE"},
}

// backendOf returns a triple's name in LLVM_TARGETS_TO_BUILD, or "".
func backendOf(triple string) string {
	for _, backend := range backends {
		if strings.HasPrefix(triple, backend.start) {
			return backend.name
		}
	}
	return ""
}

func isLLVMProject(ctx context.Context, repo repository, source Source) bool {
	_, err := git(ctx, repo.dir, "rev-parse", "--verify", "--quiet", source.Commit+":llvm/tools/opt/CMakeLists.txt")
	return err == nil
}

// preset is the recipe for llvm-project.
func (p *Provider) preset(ctx context.Context) (recipe, error) {
	if filepath.Clean(p.Bin) != DefaultBin {
		return recipe{}, fmt.Errorf("--bin is %s, but without --build the tools are built in %s; give both or neither", p.Bin, DefaultBin)
	}
	targets := hostBackend
	if triple := p.Needs.Target; triple != "" {
		switch backend := backendOf(triple); backend {
		case "":
			return recipe{}, fmt.Errorf("cannot tell which of LLVM's targets compiles for %s; give a --build command that enables it", triple)
		case hostBackend:
		default:
			targets += ";" + backend
		}
	}
	r := p.newRecipe(ctx, strings.Join(presetOptions, " "), targets)
	r.bin = DefaultBin
	r.command = func(checkout string, wanted []component) ([]string, error) {
		launcher, err := p.presetLauncher()
		return slices.Concat([]string{"/bin/sh", "-c", presetScript, "preset", strings.Join(ninjaTargets(wanted), "\n")}, presetOptions, []string{
			"-DCMAKE_C_COMPILER_LAUNCHER=" + launcher, "-DCMAKE_CXX_COMPILER_LAUNCHER=" + launcher,
			"-DLLVM_TARGETS_TO_BUILD=" + targets, "-DLLVM_ENABLE_PROJECTS=" + strings.Join(projects(checkout, wanted), ";"),
		}), err
	}
	return r, nil
}

// presetLauncher checks for the programs of a build, and returns ccache if it is there.
func (p *Provider) presetLauncher() (string, error) {
	for _, program := range []string{"cmake", "ninja"} {
		if _, err := exec.LookPath(program); err != nil {
			return "", fmt.Errorf("building llvm-project needs %s, which is not on the PATH; install it (apt-get install cmake ninja-build ccache), or give --build", program)
		}
	}
	if _, err := exec.LookPath("ccache"); err != nil {
		if p.Warn != nil && !p.warned {
			p.warned = true
			p.Warn("ccache is not on the PATH, so going back to an earlier commit compiles its files again; apt-get install ccache")
		}
		return "", nil
	}
	return "ccache", nil
}

func ninjaTargets(wanted []component) []string {
	var targets []string
	for _, c := range wanted {
		if c.tool != "" {
			targets = append(targets, c.tool.program())
		} else {
			targets = append(targets, strings.TrimPrefix(filepath.Clean(c.plugin), "build/"))
		}
	}
	return targets
}

// projects keeps those that were built before, or ninja would forget their objects.
func projects(checkout string, wanted []component) []string {
	var names []string
	for _, tool := range []Tool{Clang, LLD} {
		if slices.Contains(wanted, component{tool: tool}) || isFile(filepath.Join(checkout, DefaultBin, tool.program())) {
			names = append(names, tool.Project())
		}
	}
	return names
}
