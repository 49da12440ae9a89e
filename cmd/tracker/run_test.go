package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestTwoReleasesOnStarter(t *testing.T) {
	u := newUser(t)
	oldest, newest := llvmtest.Releases(t)
	run := []string{"run", "--from", oldest.Name, "--to", newest.Name, "--explain=none", "--passes=sroa"}
	report, progress := u.expect(0, append(run, "--html=page.html", "--verbose")...)
	contains(t, report, "sroa:", "geomean", "Files that moved most", "outputs changed", "Warning: The sides are different releases")
	contains(t, progress, "Measuring sroa on "+oldest.Name, "different releases")
	contains(t, u.read("page.html"), "geomean", newest.Name)
	if again, _ := u.expect(0, "compare", oldest.Name, newest.Name, "--passes=sroa", "--verbose"); again != report {
		t.Errorf("compare printed\n%s\nafter run printed\n%s", again, report)
	}

	terminal, err := u.command(run...).CombinedOutput()
	llvmtest.Must(t, err)
	if screen := string(terminal); strings.Count(screen, "\n") > 40 || strings.Count(screen, "different releases") != 1 {
		t.Errorf("a terminal shows:\n%s", screen)
	}

	c, progress := u.comparison(run...)
	if strings.Contains(progress, "Measuring") {
		t.Errorf("a repeated run measured again:\n%s", progress)
	}
	if len(c.Pipelines[0].Benchmarks) < 6 {
		t.Errorf("%d benchmarks", len(c.Pipelines[0].Benchmarks))
	}
	for _, b := range c.Pipelines[0].Benchmarks {
		for _, f := range b.Files {
			if f.Percent == nil || *f.From < 1e7 || *f.IRBefore.From == 0 || *f.OutputSize.To == 0 {
				t.Fatalf("%s: %+v", b.Name, f)
			}
		}
	}
}

func TestEachCommitOfARange(t *testing.T) {
	u := newUser(t)
	repo := u.useRepo("")
	repo.Commit("broken", "no_such_name")
	repo.Commit("mended", "1")
	repo.Commit("slow", "1000000")
	c, _ := u.comparison("run", "--from=base", "--to=slow", "--each")

	var statuses []string
	for _, commit := range c.Commits {
		statuses = append(statuses, commit.Name+" "+commit.Status)
	}
	if got := strings.Join(statuses, ", "); got != "base ok, broken failed, mended ok, slow ok" {
		t.Fatal(got)
	}
	log, err := os.ReadFile(c.Commits[1].Log)
	llvmtest.Must(t, err)
	contains(t, string(log), "no_such_name")
	if mended, slow := c.Commits[2].Pipelines[0], c.Commits[3].Pipelines[0]; *mended.GeomeanPercent != 0 || *slow.GeomeanPercent < 5 || *slow.OutputsChanged != 0 {
		t.Errorf("mended %+v, slow %+v", mended, slow)
	}

	llvmtest.Must(t, os.RemoveAll(filepath.Join(u.dir, ".tracker", "toolchains")))
	if stored, _ := u.comparison("compare", "base", "slow", "--each"); !reflect.DeepEqual(stored, c) {
		t.Errorf("compare gave %+v, run %+v", stored, c)
	}
	_, message := u.expect(2, "run", "--from=broken", "--to=slow")
	contains(t, message, "the build of broken failed", c.Commits[1].Log)
	_, message = u.expect(2, "compare", "base", "slow", "--passes=gvn")
	contains(t, message, "1 of the 1 files", "tracker run")
}

// No packaged release has statistics, so this build prints one itself.
func TestStatisticsAreRecordedWhereTheBuildHasThem(t *testing.T) {
	u := newUser(t)
	repo := u.useRealRepo()
	llvmtest.Write(t, repo.Dir, "work.c", `#include <stdio.h>
		#include "rounds.h"
		void work(void) { fprintf(stderr, "{\n\t\"work.NumRounds\": %d\n}\n", ROUNDS); }`)
	repo.Commit("three", "3")
	repo.Edit("5")
	u.expect(0, "run", "--from=three", "--to=worktree")
	c, _ := u.comparison("compare", "three", "worktree")
	if s := c.Pipelines[0].Statistics; len(s) != 1 || s[0].Name != "work.NumRounds" || *s[0].From != 3 || *s[0].To != 5 {
		t.Errorf("got %+v", s)
	}
	c, warnings := u.comparison("run", "--from=base", "--to=three")
	contains(t, warnings, "Only one side is built with statistics")
	if c.Pipelines[0].Statistics != nil {
		t.Error("a build without statistics was compared as zeros")
	}
}

func TestArgumentsAndSizeAttributesReachOpt(t *testing.T) {
	u := newUser(t)
	c, _ := u.comparison(u.onNewest("--passes=dse", "--from-arg=-dse-memoryssa-scanlimit=0")...)
	if f := c.Pipelines[0].Benchmarks[0].Files[0]; !*f.OutputChanged || *f.IRBefore.To != 3 || *f.IRAfter.From != 3 || *f.IRAfter.To != 2 {
		t.Errorf("only the new side should drop the store: %+v", f)
	}

	u.write("ir/stores/marked.ll", strings.Replace(deadStore, "%v) {", "%v) minsize optsize {", 1))
	c, _ = u.comparison(u.onNewest("--pipeline=Oz")...)
	if files := c.Pipelines[0].Benchmarks[0].Files; *files[0].To != *files[1].To {
		t.Errorf("Oz cost %d, but %d with the attributes written by hand", *files[0].To, *files[1].To)
	}
}

func TestCountsDependOnNoFolderEnvironmentOrLineEnding(t *testing.T) {
	u := newUser(t)
	_, newest := llvmtest.Releases(t)
	count := func(more ...string) int64 {
		c, _ := u.comparison(u.onNewest(more...)...)
		return *c.Pipelines[0].GeomeanTo
	}
	plain := count()

	for i := range 300 {
		u.env = append(u.env, fmt.Sprintf("EXTRA_%d=%d", i, i))
	}
	u.env = append(u.env, "LC_ALL=de_DE.UTF-8", "MALLOC_PERTURB_=1")
	u.write("é: x/DEAD.LL", "\ufeff"+strings.ReplaceAll(deadStore, "\n", "\r\n"))
	llvmtest.Must(t, os.Symlink(newest.Opt, filepath.Join(u.dir, "é: x", "opt")))
	if odd := count("--data=a b:ç;$ORIGIN/"+strings.Repeat("long", 50), "--corpus=é: x", "--to=é: x", "--jobs=1"); odd != plain {
		t.Errorf("counted %d, and then %d", plain, odd)
	}
}

func TestABadFileIsReportedAndTheRestGoOn(t *testing.T) {
	u := newUser(t)
	u.write("ir/wrong/empty.bc", "")
	u.write("ir/wrong/invalid.ll", "define i32 @f() {\n %a = add i32 %b, 1\n %b = add i32 1, 1\n ret i32 %a\n}")
	u.write("ir/wrong/syntax.ll", "define nonsense")
	llvmtest.Must(t, os.Symlink("nowhere", filepath.Join(u.dir, "ir/wrong/dangling.ll")))
	u.write("ir/wrong/truncated.bc", "BC\xc0\xde\x35\x14")
	c, _ := u.comparison(u.onNewest("--passes=dse")...)
	p := c.Pipelines[0]
	for _, f := range p.Benchmarks[1].Files {
		if f.ToStatus != measure.Error || f.ToMessage == "" || f.Change != (compare.Change{}) || f.OutputChanged != nil {
			t.Errorf("%+v", f)
		}
	}
	if p.FilesCompared != 1 || len(p.Benchmarks[1].Files) != 5 || *p.GeomeanTo != *p.Benchmarks[0].To {
		t.Errorf("%+v", p)
	}
	contains(t, strings.Join(c.Warnings, "\n"), "leave out 5 of 6 files")

	report, message := u.expect(2, u.onNewest("--passes=gvn", "--timeout=1ms", "--corpus=ir/stores")...)
	contains(t, report, "Failing on both sides: ", "dead.ll (timeout)")
	contains(t, message, "no file of ir/stores succeeded")
}

// unreadableBitcode returns bitcode by one release with a record that the other
// does not know. Close releases read each other's, so it alters a byte.
func unreadableBitcode(t *testing.T, reader, producer llvmtest.Release) string {
	bitcode := llvmtest.Run(t, deadStore, producer.Opt)
	for i := 64; i < len(bitcode); i++ {
		altered := bitcode[:i] + string([]byte{^bitcode[i]}) + bitcode[i+1:]
		cmd := exec.Command(reader.Opt, "-disable-output")
		cmd.Stdin = strings.NewReader(altered)
		if complaint, _ := cmd.CombinedOutput(); strings.Contains(string(complaint), "Producer:") {
			return altered
		}
	}
	t.Fatalf("%s read every altered file", reader.Name)
	return ""
}

func TestBadInputGetsOneMessage(t *testing.T) {
	u := newUser(t)
	oldest, newest := llvmtest.Releases(t)
	repo := llvmtest.NewRepo(t)
	u.write("none/notes.txt", "")
	u.write("home/logs/mine.txt", "")
	u.write("new/f.bc", unreadableBitcode(t, oldest, newest))
	for want, args := range map[string][]string{
		`unknown revision "nope"`:    {"--repo", repo.Dir, "--to=nope"},
		"needs a git repository":     {"--repo=/", "--to=HEAD"},
		"give --build":               {"--repo", repo.Dir, "--to=base"},
		"set --bin":                  {"--repo", repo.Dir, "--to=base", "--build=true"},
		"unknown pass name 'nope'":   {"--passes=nope"},
		"Unknown command line":       {"--to-arg=-nope"},
		"writes nothing":             {"--arg=-disable-output"},
		"choose from O1":             {"--pipeline=O4"},
		"has no .ll or .bc files":    {"--corpus=none"},
		"cannot read the corpus":     {"--corpus=absent"},
		"too new for " + oldest.Name: {"--from", oldest.Name, "--corpus=new"},
		"needs a git revision":       {"--each"},
		"unknown format":             {"--format=xml"},
		"unknown counter":            {"--counter=abacus"},
		"such as 90s":                {"--timeout=90"},
		"give 1 or more":             {"--jobs=0"},
		"cannot write absent/r.html": {"--html=absent/r.html"},
		"cannot use the data folder": {"--data=none/notes.txt"},
		"gc would delete":            {"--data=home"},
		"see tracker run --help":     {"--nope"},
	} {
		stdout, stderr := u.expect(2, u.onNewest(args...)...)
		contains(t, stderr, want)
		if stdout != "" || strings.Count(stderr, "tracker: ") != 1 {
			t.Errorf("%q printed:\n%s%s", args, stdout, stderr)
		}
	}
}

func TestAShallowCloneWithAReportInIt(t *testing.T) {
	u := newUser(t)
	repo := u.useRepo("git log >/dev/null || exit")
	repo.Commit("second", "2")
	repo.Git("clone", "--quiet", "--depth=1", "file://"+repo.Dir, filepath.Join(u.dir, "shallow"))
	u.write("shallow/rounds.h", "#define ROUNDS 3")
	report, _ := u.expect(0, "run", "--repo=shallow", "--from=HEAD", "--to=worktree", "--html=shallow/report.html")
	if again, _ := u.expect(0, "compare", "--repo=shallow", "HEAD", "worktree"); again != report {
		t.Errorf("compare printed\n%s\nafter run printed\n%s", again, report)
	}
}
