package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracker/corpus"
	"tracker/counter/symbols"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestAllFourToolsRunFromTheirCopies(t *testing.T) {
	f := newFixture(t)
	release := llvmtest.WithTools(t, "llc", "clang", "ld.lld")
	optAlone := f.Needs
	before := f.get(release.Name)
	f.Needs = Needs{Tools: []Tool{LLD, Clang, Opt, LLC, Opt}, Target: "aarch64-linux-gnu"}
	tools := f.get(release.Name)
	workDir := f.newWorkDir(tools)

	if tools.Key(optAlone) != before.Key(optAlone) || !slices.Equal(workDir.Command(Opt), f.newWorkDir(before).Command(Opt)) {
		t.Error("asking for more tools changed opt")
	}
	if tools.Fingerprint == before.Fingerprint || tools.Key(Needs{Tools: []Tool{LLC}}) == tools.Key(optAlone) {
		t.Error("different tools have one key")
	}
	if stored := f.stored(release.Name); stored == nil || stored.Fingerprint != tools.Fingerprint {
		t.Errorf("stored %+v", stored)
	}
	for tool, record := range tools.Tools {
		if record.Version != before.Version || record.Vendor != before.Vendor || record.Assertions || record.HasStatistics {
			t.Errorf("%s: %+v", tool, record)
		}
	}

	const source = "#include <stddef.h>\nsize_t answer(void) { return 42; }"
	ir, headers := f.run(workDir, Clang, source, "-Werror", "-H", "-nostdlibinc", "-S", "-emit-llvm", "-x", "c", "-", "-o", "-")
	if !strings.HasPrefix(headers, ". "+corpus.ResourceDir+"/include/stddef.h") {
		t.Errorf("clang read:\n%s", headers)
	}
	optimized, _ := f.run(workDir, Opt, ir, "-passes=instcombine")
	f.run(workDir, LLC, optimized, "-filetype=obj", "-o", "answer.o")
	f.run(workDir, LLD, "", "-shared", "answer.o", "-o", "answer.so")
	if linked, err := os.ReadFile(filepath.Join(workDir.Path, "answer.so")); err != nil || !strings.Contains(string(linked), "answer") {
		t.Errorf("lld made no library with the function: %v", err)
	}

	_, plan := f.run(workDir, Clang, "", "-v", "-g", "-c", "-x", "c++", "-", "-o", "empty.o")
	if strings.Contains(plan, "földer") || strings.Contains(plan, "GCC installation") || !strings.Contains(plan, "(in-process)") {
		t.Errorf("the driver depends on where it is:\n%s", plan)
	}

	f.Needs = Needs{Tools: []Tool{LLD, Clang}}
	if byPath := f.get(release.Opt); byPath.Key(f.Needs) != tools.Key(f.Needs) {
		t.Error("the path of opt did not lead to the same release's other tools")
	}
}

func TestClangsHeadersAreCopiedApartAndFingerprinted(t *testing.T) {
	f := newFixture(t)
	f.Needs = Needs{Tools: []Tool{Clang}}
	install := t.TempDir()
	real, err := filepath.EvalSymlinks(llvmtest.WithTools(t, "clang").Tool("clang"))
	llvmtest.Must(t, err)
	llvmtest.Must(t, os.Mkdir(filepath.Join(install, "bin"), 0o777))
	llvmtest.Run(t, "", "cp", real, filepath.Join(install, "bin/clang"))
	t.Setenv("LD_LIBRARY_PATH", filepath.Join(real, "../../lib"))
	f.expectRefusal(install, "clang-resource-headers")

	resources := strings.TrimSpace(llvmtest.Run(t, "", filepath.Join(install, "bin/clang"), "-print-resource-dir"))
	llvmtest.Write(t, resources, "include/stddef.h", "#pragma once\nfirst\n")
	llvmtest.Write(t, resources, "include/sub/twin.h", "#pragma once\nfirst\n")
	first := f.get(install)
	llvmtest.Write(t, resources, "include/sub/twin.h", "second\n")
	if f.get(install).Fingerprint == first.Fingerprint {
		t.Error("a header is no part of the fingerprint")
	}
	text, _ := f.run(f.newWorkDir(first), Clang, "#include <stddef.h>\n#include <sub/twin.h>\n", "-E", "-P", "-x", "c", "-")
	if strings.Count(text, "first") != 2 {
		t.Errorf("clang took two equal headers for one:\n%s", text)
	}
}

func TestAMissingToolOrTargetIsRefused(t *testing.T) {
	f := newFixture(t)
	release := llvmtest.WithTools(t, "llc", "clang")
	for _, tool := range []Tool{Opt, LLC, Clang} {
		// LLVM knows this CPU's triples, and has never had its backend.
		f.Needs = Needs{Tools: []Tool{tool}, Target: "kalimba-unknown-unknown"}
		f.expectRefusal(release.Name, fmt.Sprintf("the %s of %s cannot compile for kalimba", tool, release.Name))
	}
	f.Needs = Needs{Tools: []Tool{LLD}}
	f.expectRefusal("llvm-999", "apt-get install lld-999")
	f.expectRefusal(f.buildByHand(), "build lld there")
	f.expectRefusal("base", "left no ld.lld")
	f.Needs = Needs{Tools: []Tool{Opt}}
	f.expectRounds(f.get("base"), 1)
}

func TestVendorAndAssertionsComeFromTheBanner(t *testing.T) {
	f := newFixture(t)
	llvmtest.Write(t, f.repo.Dir, "opt.c", `#include <stdio.h>
		int main(void) { puts("LLVM (llvm.org):\n  Some Vendor LLVM version 20.0.0git\n  Optimized build with assertions."); }`)
	if tools := f.get(Worktree); tools.Version != "Some Vendor LLVM version 20.0.0git" || tools.Vendor != "Some Vendor" || !tools.Assertions || tools.HasStatistics(Opt) {
		t.Errorf("%+v", tools)
	}
}

// No packaged release has statistics or assertions, so a probe that never
// reached LLVM's libraries would go unnoticed.
func TestEachToolsTrialRunsAndTakesLLVMsOptions(t *testing.T) {
	f := newFixture(t)
	f.Needs.Tools = AllTools
	workDir := f.newWorkDir(f.get(llvmtest.WithTools(t, "llc", "clang", "ld.lld").Name))
	for _, tool := range AllTools {
		p := prober{workDir, tool}
		if banner := p.try(t.Context(), "--version"); !strings.Contains(banner, "Optimized build") {
			t.Errorf("%s printed no banner:\n%s", tool, banner)
		}
		if printed := p.try(t.Context(), "-print-after-all"); !strings.Contains(printed, "IR Dump After") {
			t.Errorf("%s ran no pass:\n%s", tool, printed)
		}
	}
}

func TestALinkedDebugFileIsCopiedWithItsTool(t *testing.T) {
	f := newFixture(t)
	build := f.buildByHand()
	const split = `cd "$0/bin" && objcopy --only-keep-debug opt opt.debug &&
		objcopy -S --add-gnu-debuglink=opt.debug opt`
	llvmtest.Run(t, "", "sh", "-c", split, build)
	with := f.get(build)
	llvmtest.Must(t, os.Remove(filepath.Join(build, "bin/opt.debug")))
	without := f.get(build)
	for tools, want := range map[*Toolchain]bool{with: true, without: false} {
		files, err := tools.Files(f.Needs)
		llvmtest.Must(t, err)
		if got := symbols.Naming("", files).Stripped["opt"]; got != want {
			t.Errorf("the copy has its debug file: %v, want %v", got, want)
		}
	}
	if !slices.Equal(f.newWorkDir(with).Command(Opt), f.newWorkDir(without).Command(Opt)) {
		t.Error("the debug file changed the command")
	}
}
