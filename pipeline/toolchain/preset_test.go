package toolchain

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"tracker/pipeline/toolchain/llvmtest"
)

func newPresetFixture(t *testing.T) *fixture {
	f := newFixture(t)
	f.repo = llvmtest.NewLLVMProject(t)
	f.Repo, f.Build = f.repo.Dir, ""
	t.Setenv("CCACHE_DIR", t.TempDir())
	return f
}

var compiledObject = regexp.MustCompile(`Building C object .*CMakeFiles/(\w+)\.dir`)

// expectCompiled checks which targets the last build compiled, and whether it configured.
func (f *fixture) expectCompiled(want string, configured bool) {
	f.t.Helper()
	log := LogTail(f.log, 100)
	var targets []string
	for _, match := range compiledObject.FindAllStringSubmatch(log, -1) {
		targets = append(targets, match[1])
	}
	slices.Sort(targets)
	if strings.Join(targets, " ") != want || strings.Contains(log, "Configuring done") != configured {
		f.t.Errorf("want %q compiled, and configuring %v:\n%s", want, configured, log)
	}
}

func TestThePresetBuildsOnlyWhatIsNeededAndOnlyOnce(t *testing.T) {
	f := newPresetFixture(t)
	f.Warn = func(message string) { t.Error(message) }
	llvmtest.Write(t, f.repo.Dir, "llvm/core.c", "const int rounds = 2;")
	f.repo.Commit("next", "2")

	f.expectStderr(f.get("base"), Opt, "rounds: 1, targets: X86")
	f.expectCompiled("core opt targets", true)
	if cached, _ := filepath.Glob(filepath.Join(os.Getenv("CCACHE_DIR"), "?")); len(cached) == 0 {
		t.Error("ccache was not used")
	}
	optAlone, next := f.Needs, f.get("next")
	f.expectStderr(next, Opt, "rounds: 2, targets: X86")
	f.expectCompiled("core", false)

	f.Needs = Needs{Tools: []Tool{Opt, LLD}, Target: "x86_64-pc-linux-gnu"}
	withLLD := f.get("next")
	f.expectCompiled("core lld opt targets", true)
	f.expectStderr(withLLD, LLD, "rounds: 2, targets: X86")
	if withLLD.Key(optAlone) != next.Key(optAlone) {
		t.Error("building lld changed opt")
	}
	f.Needs = Needs{Tools: []Tool{LLC}}
	f.get("next")
	f.expectCompiled("llc", false)

	f.Needs = Needs{Tools: []Tool{Opt}, Target: "aarch64-linux-gnu"}
	f.expectStderr(f.get("next"), Opt, "rounds: 2, targets: X86 AArch64")
	f.expectCompiled("core opt targets", true)

	f.Needs = Needs{Tools: []Tool{"mlir-opt"}}
	f.expectStderr(f.get("next"), "mlir-opt", "rounds: 2, targets: X86")

	f.Needs, f.builds = optAlone, 0
	if f.get("next").Fingerprint != next.Fingerprint || f.builds != 0 {
		t.Error("another target's build replaced the first")
	}
	f.Needs.Target = "kalimba-unknown-unknown"
	f.expectRefusal("next", "give a --build command")
}

func TestThePresetSaysWhatTheMachineLacks(t *testing.T) {
	f := newPresetFixture(t)
	var warnings []string
	f.Warn = func(message string) { warnings = append(warnings, message) }
	programs := map[string]string{}
	for _, name := range strings.Fields("git cmake cc as ld ar ranlib uname cat rm ninja") {
		path, err := exec.LookPath(name)
		llvmtest.Must(t, err)
		programs[name] = path
	}
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	for name, path := range programs {
		if name != "ninja" {
			llvmtest.Must(t, os.Symlink(path, filepath.Join(bin, name)))
		}
	}
	f.expectRefusal("base", "needs ninja")

	llvmtest.Must(t, os.Symlink(programs["ninja"], filepath.Join(bin, "ninja")))
	f.expectStderr(f.get("base"), Opt, "rounds: 1, targets: X86")
	if len(warnings) != 1 || !strings.Contains(warnings[0], "ccache") {
		t.Errorf("warned %q", warnings)
	}
}

func TestAToolThatItsBuildFolderHasMovedPastIsNotTaken(t *testing.T) {
	f := newPresetFixture(t)
	build := filepath.Join(f.repo.Dir, "build")
	llvmtest.Run(t, "", append([]string{"cmake", "-S", f.repo.Dir + "/llvm", "-B", build, "-G", "Ninja"}, presetOptions...)...)
	llvmtest.Run(t, "", "ninja", "-C", build, "opt", "llc")
	earlier := time.Now().Add(-time.Hour)
	llvmtest.Must(t, os.Chtimes(filepath.Join(build, "bin/llc"), earlier, earlier))

	taken, _, err := f.TakeSnapshot(t.Context(), "before", build)
	if err != nil || !slices.Equal(taken.Tools(), []Tool{Opt}) {
		t.Errorf("took %+v, %v", taken, err)
	}
	f.get(build)
	f.Needs = Needs{Tools: []Tool{LLC}}
	f.expectRefusal(build, "build llc there first")
}

func TestThePresetChecksCMakesVersionBeforeItBuilds(t *testing.T) {
	f := newPresetFixture(t)
	llvmtest.Write(t, f.repo.Dir, "llvm/CMakeLists.txt", "cmake_minimum_required(VERSION 99.1.0)\n")
	f.repo.Commit("ahead", "1")
	f.expectRefusal("ahead", "needs CMake 99.1.0")
	f.expectRefusal("ahead", "conda-forge")
	if f.builds != 0 {
		t.Errorf("%d builds", f.builds)
	}
}

func TestThePresetsCleanBuildsComeFromTheCompilerCache(t *testing.T) {
	f := newPresetFixture(t)
	useCompilerCache(t)
	llvmtest.Write(t, f.repo.Dir, "llvm/tools/opt/CMakeLists.txt",
		"add_tool(opt ${REAL_OPT})\ntarget_precompile_headers(opt PRIVATE <stdio.h>)\n")
	f.repo.Commit("precompiled", "1")
	f.get("precompiled")
	llvmtest.Run(t, "", "ccache", "--zero-stats")
	f.RebuildSince = time.Now()
	f.get("precompiled")
	stats := llvmtest.Run(t, "", "ccache", "--print-stats")
	if !strings.Contains(stats, "direct_cache_hit\t3\n") {
		t.Errorf("want all three sources from the cache:\n%s", stats)
	}
}
