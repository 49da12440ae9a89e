package toolchain

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"tracker/internal/proc"
	"tracker/measure"
)

// A build sees only the variables that are listed here, those that its command
// names, and those of --build-env. The lists hold patterns for path.Match.
var (
	// neutralVariables affect the user, caches and downloads, but not the products.
	neutralVariables = []string{
		"HOME", "USER", "LOGNAME", "TMPDIR", "XDG_*", "CMAKE_BUILD_PARALLEL_LEVEL", "NINJA_STATUS",
		"CCACHE_*DIR", "CCACHE_MAX*", "CCACHE_*LOG*", "CCACHE_*_STORAGE", "CCACHE_*COMPRESS*", "CCACHE_CONFIGPATH",
		"SCCACHE_*", "DISTCC_*", "ICECC_*", "DOCKER_HOST",
		"SSH_AUTH_SOCK", "SSL_CERT_*", "*_PROXY", "*_proxy", "GIT_CONFIG_*", "GIT_SSH*", "GIT_SSL_*", "GIT_ASKPASS",
	}
	compilerVariables = []string{"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS"}
	// toolVariables are what else compilers, linkers and build systems commonly read.
	toolVariables = []string{
		"AS", "ASFLAGS", "AR", "LD", "LDLIBS", "NM", "RANLIB", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH",
		"LIBRARY_PATH", "LD_LIBRARY_PATH", "LD_RUN_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX", "SOURCE_DATE_EPOCH",
		"CMAKE_*", "CCACHE_*", "PKG_CONFIG*", "LLVM_DIR", "LLVM_ROOT", "Clang_DIR", "PYTHONPATH", "PYTHONHOME",
		"CONDA_BUILD_SYSROOT", "NIX_CC*", "NIX_BINTOOLS*", "NIX_CFLAGS*", "NIX_LDFLAGS*", "NIX_HARDENING*",
	}
	// shellVariables are set for every build, or describe only the user's terminal.
	shellVariables = []string{"PATH", "MAKEFLAGS", "PWD", "OLDPWD", "SHLVL", "SHELL", "_", "TERM", "LANG", "LC_*"}
)

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

func variableName(assignment string) string {
	name, _, _ := strings.Cut(assignment, "=")
	return name
}

// variableUse matches a variable as the shell, make and CMake spell it.
var variableUse = regexp.MustCompile(`(?:\$[{(]?|ENV\{)([A-Za-z_]\w*)`)

func variablesUsedIn(text string) (names []string) {
	for _, match := range variableUse.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// keyedVariables returns, as NAME=VALUE, the variables that a build sees and that may change its products.
func (s BuildSettings) keyedVariables() []string {
	seen := slices.Concat(compilerVariables, toolVariables, variablesUsedIn(s.Build))
	keyed := slices.DeleteFunc(os.Environ(), func(assignment string) bool {
		name := variableName(assignment)
		if slices.Contains(s.BuildEnv, name) {
			return false
		}
		return !matchesAny(seen, name) || matchesAny(neutralVariables, name) || matchesAny(shellVariables, name)
	})
	slices.Sort(keyed)
	return keyed
}

// jobsFlag matches the one part of MAKEFLAGS that is passed on. The rest can
// define variables, or name the pipes of a make that started the tracker.
var jobsFlag = regexp.MustCompile(`(?:^| )-[jl] ?[0-9.]+`)

// buildEnvironment returns a build's whole environment. A later entry overrides an earlier one.
func buildEnvironment(keyed []string) []string {
	env := slices.DeleteFunc(os.Environ(), func(assignment string) bool {
		return !matchesAny(neutralVariables, variableName(assignment))
	})
	jobs := strings.Join(jobsFlag.FindAllString(os.Getenv("MAKEFLAGS"), -1), "")
	return slices.Concat(env, []string{"PATH=" + searchPath(), "MAKEFLAGS=" + jobs}, keyed)
}

// searchPath returns PATH without repeated and absent folders, which often vary between shells.
func searchPath() string {
	var folders []string
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		_, err := os.Stat(folder)
		if (err == nil || !filepath.IsAbs(folder)) && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return strings.Join(folders, string(filepath.ListSeparator))
}

// warnOfHiddenVariables warns of variables that are set and that the build's
// own files use, since the user may believe that the build sees them.
func (b build) warnOfHiddenVariables(checkout string, env []string) {
	if b.settings.Build == "" {
		return
	}
	visible := slices.Clone(shellVariables)
	for _, assignment := range env {
		visible = append(visible, variableName(assignment))
	}
	entries, _ := os.ReadDir(checkout) // the build reports a checkout that cannot be read
	for _, entry := range entries {
		file := entry.Name()
		if !matchesAny([]string{"*[Mm]akefile", "CMakeLists.txt", "*.mk", "*.cmake", "*.sh"}, file) {
			continue
		}
		text, _ := os.ReadFile(filepath.Join(checkout, file))
		for _, name := range variablesUsedIn(string(text)) {
			if os.Getenv(name) != "" && !matchesAny(visible, name) {
				b.warnOnce(fmt.Sprintf("%s uses %s, which is set here but which builds do not see; "+
					"to pass it on, give --build-env %[2]s", file, name))
			}
		}
	}
}

var compilerName = regexp.MustCompile(`[\w./+-]*\b(?:clang\+\+|g\+\+|clang|gcc)(?:-\d+)?`)

// systemPrograms stand for the rest of what goes into a tool. ldd reports the version of libc.
var systemPrograms = []string{"as", "ld", "ldd"}

// versions caches the output of each program's --version.
var versions sync.Map

// ForgetHost clears the cached versions of the machine's compilers.
func ForgetHost() { versions.Clear() }

// versionsOf runs --version, because hashing a file would see only ccache. An absent program gives "".
func versionsOf(ctx context.Context, commands ...string) (all []string) {
	for _, command := range commands {
		words := strings.Fields(command)
		if len(words) == 0 {
			continue
		}
		key := measure.Hash(command, os.Getenv("PATH"))
		if known, ok := versions.Load(key); ok {
			all = append(all, known.(string))
			continue
		}
		cmd := exec.CommandContext(ctx, words[0], append(words[1:], "--version")...)
		cmd.Env = append(os.Environ(), "LC_ALL=C")
		version, _ := proc.Output(cmd)
		if ctx.Err() == nil {
			versions.Store(key, version)
		}
		all = append(all, version)
	}
	return all
}

// hostCompilers describes the compilers that a build command may call, and their flags.
func hostCompilers(ctx context.Context, command string) (description []string) {
	for _, name := range compilerVariables {
		description = append(description, os.Getenv(name))
	}
	description = append(description, versionsOf(ctx, "cc", "c++", "gcc", "g++", os.Getenv("CC"), os.Getenv("CXX"))...)
	return append(description, versionsOf(ctx, compilerName.FindAllString(command, -1)...)...)
}

// DescribeHost describes what another machine must share with this one to run a build command in its place.
func DescribeHost(ctx context.Context, command string) []string {
	return slices.Insert(hostCompilers(ctx, command), len(compilerVariables), versionsOf(ctx, systemPrograms...)...)
}

// HostDifference says how a worker's description differs from its coordinator's, or gives "".
func HostDifference(worker, coordinator []string) string {
	for i := range min(len(worker), len(coordinator)) {
		switch {
		case worker[i] == coordinator[i]:
		case i < len(compilerVariables):
			return fmt.Sprintf("%s is %q on the worker and %q on the coordinator",
				compilerVariables[i], worker[i], coordinator[i])
		default:
			return fmt.Sprintf("the worker has %s where the coordinator has %s",
				describeProgram(worker[i]), describeProgram(coordinator[i]))
		}
	}
	return ""
}

func describeProgram(version string) string {
	if first, _, _ := strings.Cut(version, "\n"); first != "" {
		return first
	}
	return "no such program"
}
