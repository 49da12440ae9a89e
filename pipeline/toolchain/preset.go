package toolchain

import (
	"context"
	_ "embed"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"tracker/internal/git"
)

// DefaultBin is where the preset leaves the tools, within the checkout.
const DefaultBin = "build/bin"

// A revision string would make every commit's tools differ, and relink them all.
var presetOptions = []string{
	"-DCMAKE_BUILD_TYPE=Release", "-DLLVM_ENABLE_ASSERTIONS=OFF", "-DLLVM_FORCE_ENABLE_STATS=ON",
	"-DLLVM_APPEND_VC_REV=OFF", "-DLLVM_INCLUDE_TESTS=OFF", "-DLLVM_INCLUDE_BENCHMARKS=OFF",
	"-DLLVM_INCLUDE_EXAMPLES=OFF", "-DLLVM_INCLUDE_DOCS=OFF",
}

// presetName stands for the preset's command in the key of a stored build.
// It leaves out the line tables, which change no code, so that builds without them stay in use.
var presetName = strings.Join(presetOptions, " ")

// lineTables cost space. As one library at -O3, LLVM 15's DSE, LICM and MemorySSAUpdater grow from 421 to 928 kB with
// GCC 12, and from 397 to 639 kB with clang 19. The estimate in docs/builds.md scales that by each library's code.
//
//go:embed lines.cmake
var lineTables string

// lineTablesFile is where the preset writes lineTables, within the checkout.
const lineTablesFile = "build/lines.cmake"

// The preset's checkout leaves out what its options do not build. Most commits
// add a test, and a new file would otherwise call for a clean build.
var (
	otherProjects = []string{
		".ci", ".github", "bolt", "clang-tools-extra", "compiler-rt", "cross-project-tests", "flang", "flang-rt",
		"libclc", "libcxx", "libcxxabi", "libsycl", "lldb", "llvm-libgcc", "mlir", "offload", "openmp", "orc-rt",
		"polly", "pstl", "utils", "llvm/utils/gn",
	}
	trimmedProjects = []string{"llvm", "clang", "lld", "libc"}
	unbuiltFolders  = []string{"test", "unittests", "docs", "www"}
)

func omittedPaths(enabled []string) []string {
	omitted := slices.Clone(otherProjects)
	if slices.ContainsFunc(enabled, func(project string) bool { return slices.Contains(otherProjects, project) }) {
		omitted = nil // these projects use each other in too many ways
	}
	for _, project := range trimmedProjects {
		for _, folder := range unbuiltFolders {
			omitted = append(omitted, project+"/"+folder)
		}
	}
	for _, tool := range AllTools {
		if project := tool.Project(); project != "llvm" && !slices.Contains(enabled, project) {
			omitted = append(omitted, project)
		}
	}
	return omitted
}

// asksForOmitted reports whether a CMake file tests for a path that the revision has in one of
// the unbuilt folders. Omitting that path could change the build without failing it.
func (a *attempt) asksForOmitted(ctx context.Context) bool {
	question := `(EXISTS|GLOB|IS_DIRECTORY|include *\()[^)]*[ /"](` + strings.Join(unbuiltFolders, "|") + `)/[^ ")]*`
	// git grep fails if nothing matches.
	found, _ := a.checkout.Run(ctx, "grep", "-h", "-o", "-E", question, a.tree, "--", "*.cmake", "*CMakeLists.txt")
	for _, match := range askedPath.FindAllStringSubmatch(found, -1) {
		for _, project := range trimmedProjects {
			if _, err := a.Tracked(ctx, a.source, project+"/"+strings.TrimSuffix(match[1], "/")); err == nil {
				return true
			}
		}
	}
	return false
}

// askedPath ends before any variable or wildcard.
var askedPath = regexp.MustCompile(
	`[ /"]((?:` + strings.Join(unbuiltFolders, "|") + `)/(?:[\w.+-]+/)*(?:[\w.+-]+(?m:$))?)`)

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

func isLLVMProject(ctx context.Context, repo string, source Source) bool {
	_, err := git.RevParse(ctx, repo, source.Commit+":llvm/tools/opt/CMakeLists.txt")
	return err == nil
}

// presetTargets returns the backends that the preset builds for a corpus's triple.
func presetTargets(settings BuildSettings, triple string) (string, error) {
	if filepath.Clean(settings.Bin) != DefaultBin {
		return "", fmt.Errorf("--bin is %s, but without --build the tools are built in %s; give both or neither",
			settings.Bin, DefaultBin)
	}
	switch backend := backendOf(triple); {
	case triple == "" || backend == hostBackend:
		return hostBackend, nil
	case backend == "":
		return "", fmt.Errorf("cannot tell which of LLVM's targets compiles for %s; "+
			"give a --build command that enables it", triple)
	default:
		return hostBackend + ";" + backend, nil
	}
}

// presetScript builds llvm-project. Each set of projects has a checkout of its
// own, since CMake remembers the options of an earlier one.
func (b build) presetScript(ctx context.Context) (script, error) {
	launcher, err := b.presetLauncher()
	if err != nil {
		return script{}, err
	}
	if err := b.checkCMake(ctx, b.source); err != nil {
		return script{}, err
	}
	enabled := projects(b.wanted)
	configure := slices.Concat([]string{"cmake", "-S", "llvm", "-B", "build", "-G", "Ninja"}, presetOptions, []string{
		// ccache does not cache a compile that uses a precompiled header.
		"-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON",
		"-DCMAKE_PROJECT_LLVM_INCLUDE=../" + lineTablesFile,
		"-DCMAKE_C_COMPILER_LAUNCHER=" + launcher, "-DCMAKE_CXX_COMPILER_LAUNCHER=" + launcher,
		"-DLLVM_TARGETS_TO_BUILD=" + b.targets, "-DLLVM_ENABLE_PROJECTS=" + strings.Join(enabled, ";"),
	})
	write := "cmake -E make_directory build && printf %s " + shellquote.Join(lineTables) + " >" + lineTablesFile
	return script{
		configure:   "[ -e build/build.ninja ] || { " + write + " && " + shellquote.Join(configure...) + "; } &&",
		compile:     "cmake --build build --target " + shellquote.Join(ninjaTargets(b.wanted)...),
		folder:      strings.Join(append([]string{b.id}, enabled...), "-"),
		omitted:     omittedPaths(enabled),
		ignoresHead: true,
		relocatable: true,
	}, nil
}

// presetLauncher checks for the programs of a build, and returns ccache if it is there.
func (p *Provider) presetLauncher() (string, error) {
	for _, program := range []string{"cmake", "ninja"} {
		if _, err := exec.LookPath(program); err != nil {
			return "", fmt.Errorf("building llvm-project needs %s, which is not on the PATH; "+
				"install it (apt-get install cmake ninja-build ccache), or give --build", program)
		}
	}
	if _, err := exec.LookPath("ccache"); err != nil {
		p.warnOnce("ccache is not on the PATH, so a commit that adds a file or edits a CMake file " +
			"compiles all of LLVM again; apt-get install ccache")
		return "", nil
	}
	return "ccache", nil
}

func ninjaTargets(wanted []component) []string {
	var targets []string
	for _, c := range wanted {
		if c.tool != "" {
			targets = append(targets, c.tool.Program())
		} else {
			targets = append(targets, strings.TrimPrefix(filepath.Clean(c.plugin), "build/"))
		}
	}
	return targets
}

// projects returns the value of LLVM_ENABLE_PROJECTS.
func projects(wanted []component) []string {
	var names []string
	for _, c := range wanted {
		for _, project := range c.tool.Projects() {
			if project != "llvm" && !slices.Contains(names, project) {
				names = append(names, project)
			}
		}
	}
	return names
}
