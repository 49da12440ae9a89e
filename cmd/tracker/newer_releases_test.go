package main

import (
	"path/filepath"
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/bench/config"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

// These tests give an installed opt the ways of a later release.

// wrappedOpt returns an opt that runs some C for each of its arguments, arg, and then becomes the real one.
// The C can set more to an argument to add, or drop arg with continue.
func (u *user) wrappedOpt(forEachArg string) string {
	_, newest := llvmtest.Releases(u.t)
	u.write(config.File, "corpus = 'ir'\n")
	source := u.write("wrapper.c", `#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char **argv) {
  char *kept[argc + 2], **end = kept, *more = NULL;
  for (char *arg; (arg = *argv); argv++) {
    `+forEachArg+`
    *end++ = arg;
  }
  end[0] = more, end[1] = NULL;
  return execv("`+newest.Opt+`", kept);
}
`)
	opt := filepath.Join(u.dir, "opt")
	llvmtest.Run(u.t, "", "gcc", source, "-o", opt)
	return opt
}

func TestAnOutputIsTakenOnlyFromARunThatAsksForNothing(t *testing.T) {
	u := newUser(t)
	opt := u.wrappedOpt(`if (strstr(arg, "-pass-remarks-output")) more = "-mtriple=riscv64";`)
	c, _ := u.comparison("run", "--from", opt, "--to", opt, "--passes=dse", "--to-arg=-dse-memoryssa-scanlimit=0")
	output := c.Pipelines[0].Benchmarks[0].Files[0].Output
	if output == nil || output.Blame != compare.ByPasses || !strings.Contains(output.Diff, "store i32 1") {
		t.Errorf("the output is %+v", output)
	}
}

func TestAMissingTraceOrMissingRemarksAreReported(t *testing.T) {
	u := newUser(t)
	opt := u.wrappedOpt(`if (strstr(arg, "-time-") || strstr(arg, "-pass-remarks-output")) continue;`)
	c, _ := u.comparison("run", "--from", opt, "--to", opt, "--passes=dse", "--to-arg=-dse-memoryssa-scanlimit=0")
	contains(t, strings.Join(c.Warnings, "\n"), "wrote no trace of its passes", "gave no remarks for 1 of the 1")
}

func TestPipelinesForSizeRunWhereOptHasNone(t *testing.T) {
	u := newUser(t)
	oldest, _ := llvmtest.Releases(t)
	opt := u.wrappedOpt(`if (strstr(arg, "default<Oz>")) abort();`)
	c, _ := u.comparison("run", "--from", oldest.Name, "--to", opt, "--pipeline=Oz", "--explain=none")
	if c.Pipelines[0].FilesCompared != 1 {
		t.Errorf("got %+v", c.Pipelines[0])
	}
	contains(t, strings.Join(c.Warnings, "\n"), oldest.Name+" runs default<Oz> and "+opt+" runs default<O2>")

	// Passes that the user spelled out are never replaced.
	stdout, _ := u.expect(2, "run", "--from", opt, "--to", opt, "--passes=default<Oz>", "--explain=none")
	contains(t, stdout, "Failing on both sides: stores/dead.ll (crash)")
}

// Only pointers can be nonnull, and every release's verifier says so.
const rejectedMetadata = `define i32 @f(i32* %p) {
  %v = load i32, i32* %p, !nonnull !0
  ret i32 %v
}
!0 = !{}
`

func TestMetadataThatAVerifierRejectsLosesNoFile(t *testing.T) {
	u := newUser(t)
	u.write("ir/stores/dead.ll", rejectedMetadata)
	u.write("ir/stores/invalid.ll", strings.Replace(rejectedMetadata, "%v = load", "%w = add i32 %v, 1\n  %v = load", 1))
	c, _ := u.comparison(u.onNewest("--passes=dse", "--pipeline=Os", "--pipeline=dse", "--explain=none", "--calibrate=1")...)
	for _, p := range c.Pipelines {
		if files := p.Benchmarks[0].Files; files[0].OutputChanged == nil || files[1].ToStatus != measure.Error {
			t.Errorf("%s: %+v", p.Name, files)
		}
	}
	contains(t, strings.Join(c.Warnings, "\n"), "verifier rejects metadata in stores/dead.ll")
}

func TestMetadataThatAPassGetsWrongIsStillAFailure(t *testing.T) {
	u := newUser(t)
	text := strings.NewReplacer("\n", `\n`, "%", "%%", "@f", "@victim").Replace(rejectedMetadata)
	commitOnVictim(u.useVictimRepo(), "wrong", `size = sprintf(module, "`+text+`");`)
	contains(t, victimOf(u.gate(1, "--from=good", "--to=wrong")).ToMessage, "nonnull")
}

func TestOptRunsOnlyForWhatNothingElseShows(t *testing.T) {
	u := newUser(t)
	_, newest := llvmtest.Releases(t)
	log := u.write("log", "")
	opt := u.wrappedOpt(`if (!strcmp(arg, "-S") || strstr(arg, "-pass-remarks-output")) {
	  FILE *log = fopen("` + log + `", "a");
	  fprintf(log, "%.2s", arg);
	  fclose(log);
	}`)
	invalid := "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 1, 1\n  ret i32 %a\n}\n"
	u.write("ir/stores/invalid.bc", llvmtest.Run(t, invalid, newest.Opt, "-disable-verify", "-f"))
	u.write(config.File, "corpus = 'ir/stores/dead.ll'\n")
	run := []string{"run", "--from", opt, "--to", opt, "--passes=dse", "--to-arg=-dse-memoryssa-scanlimit=0"}
	c, _ := u.comparison(run...)
	file := c.Pipelines[0].Benchmarks[0].Files[0]
	// Two outputs are printed, and no input. Then each side runs once, and both outputs are printed for the diff.
	if runs := u.read("log"); runs != "-S-S-p-p-S-S" || file.Output.Blame != compare.ByPasses ||
		*file.IRBefore.From != *file.IRAfter.To || *file.IRAfter.From >= *file.IRAfter.To {
		t.Errorf("opt ran with %s, and gave %+v", runs, file)
	}

	c, _ = u.comparison(append(run, "--corpus=ir", "--explain=none")...)
	if message := victimOf(c).ToMessage; !strings.Contains(message, "does not dominate") || strings.Contains(message, "the output") {
		t.Errorf("an invalid input gave %q", message)
	}
}

func TestAnOutputThatRepeatsOnlyByChanceIsUnstable(t *testing.T) {
	u := newUser(t)
	// After the new side's run for remarks, one plain run gives the measured output, and the next another.
	mark := filepath.Join(u.dir, "mark")
	opt := u.wrappedOpt(`static int newSide;
	newSide |= !!strstr(arg, "scanlimit");
	if (newSide && strstr(arg, "-pass-remarks-output")) symlink(".", "` + mark + `"), more = "-mtriple=riscv64";
	else if (newSide && !argv[1] && !strstr(arg, "-time-") && rename("` + mark + `", "` + mark + `2") && !unlink("` + mark + `2"))
	  more = "-mtriple=riscv64";`)
	c, _ := u.comparison("run", "--from", opt, "--to", opt, "--passes=dse", "--to-arg=-dse-memoryssa-scanlimit=0", "--jobs=1")
	if output := c.Pipelines[0].Benchmarks[0].Files[0].Output; output == nil || output.Blame != compare.Unstable {
		t.Errorf("the output is %+v", output)
	}
}
