package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/bench/bisect"
	"tracker/bench/config"
	"tracker/pipeline/toolchain/llvmtest"
)

// A round is some six instructions, beside the 30 million with which opt starts.
const slowRounds = "500000"

func (u *user) gate(status int, args ...string) (c compare.Comparison) {
	u.t.Helper()
	stdout, _ := u.expect(status, append([]string{"gate", "--format=json", "--explain=none"}, args...)...)
	llvmtest.Must(u.t, json.Unmarshal([]byte(stdout), &c))
	return c
}

func TestTheGateJudgesABranchFromItsMergeBase(t *testing.T) {
	u := newUser(t)
	repo := u.useRepo("")
	repo.Git("branch", "--move", "main")
	_, stderr := u.expect(2, "gate")
	contains(t, stderr, "nothing to judge")

	repo.Git("switch", "--create", "work")
	repo.Commit("first-push", slowRounds)
	repo.Commit("second-push", slowRounds)
	summary := filepath.Join(u.dir, "summary.md")
	u.env = []string{summaryVariable + "=" + summary}
	c := u.gate(1)
	if c.Verdict != compare.Regression || *c.From.Commit != repo.Git("rev-parse", "base") || c.Gate.Result != compare.Failed {
		t.Errorf("%s from %s, gate %+v", c.Verdict, *c.From.Commit, c.Gate)
	}
	if first := c.Pipelines[0].Functions[0]; first.Name != "work" || !first.Significant || c.Findings[0].Cause.Function.Name != "work" {
		t.Errorf("the first function is %+v", first)
	}
	contains(t, strings.ToLower(u.read("summary.md")), "regression")

	if c := u.gate(0, "--from=work", "--to=main"); c.Verdict != compare.Improvement {
		t.Errorf("reversed, it is %s", c.Verdict)
	}
	if c := u.gate(0, "--limit-geomean=50", "--limit-benchmark=50"); c.Verdict != compare.Unchanged || !c.Pipelines[0].Significant {
		t.Errorf("below the limits, it is %s", c.Verdict)
	}
	settings := u.read(config.File)
	for bound, status := range map[int]int{1: 1, 50: 0} {
		u.write(config.File, fmt.Sprintf("%s[[accept]]\nreason = 'Worth it'\nup-to = %d\n", settings, bound))
		if c := u.gate(status); c.Verdict != compare.Regression || (c.Findings[0].Accepted == "Worth it") != (status == 0) {
			t.Errorf("accepted up to %d%%: %s, %+v", bound, c.Verdict, c.Findings)
		}
	}
	u.write(config.File, settings+"[[accept]]\nup-to = 50\n")
	_, stderr = u.expect(2, "gate")
	contains(t, stderr, "needs a reason")
}

func TestTheGateSaysWhatToDoInAShallowClone(t *testing.T) {
	u := newUser(t)
	repo := u.useRepo("")
	repo.Git("branch", "--move", "main")
	repo.Git("switch", "--create", "work")
	repo.Commit("change", slowRounds)
	for i, branches := range []string{"--single-branch", "--no-single-branch"} {
		clone := filepath.Join(u.dir, fmt.Sprint("clone", i))
		repo.Git("clone", "--quiet", "--depth=1", branches, "file://"+repo.Dir, clone)
		_, stderr := u.expect(2, "gate", "--repo", clone, "--base=main")
		contains(t, stderr, "shallow", "git fetch --unshallow", "fetch-depth: 0")
	}
}

func TestTheGateFailsOnANewCrashOrHangAndNeverPassesOnNothing(t *testing.T) {
	u := newUser(t)
	repo := u.useRepo("")
	for tag, fault := range map[string]string{"crash": `fputs("out of luck\n", stderr); abort()`, "hang": "pause()"} {
		repo.Quick(fault)
		repo.Commit(tag, "1")
	}
	stdout, _ := u.expect(1, "gate", "--from=base", "--to=crash")
	contains(t, stdout, "stores/dead.ll", "out of luck", "SIGABRT")
	if c := u.gate(0, "--from=base", "--to=base"); c.Verdict != compare.Unchanged {
		t.Errorf("a commit against itself is %s", c.Verdict)
	}
	if c := u.gate(2, "--from=crash", "--to=crash"); c.Verdict != compare.Unknown {
		t.Errorf("with nothing measured, the verdict is %s", c.Verdict)
	}
	if c := u.gate(1, "--from=base", "--to=hang", "--timeout=2s"); c.Findings[0].Status != "timeout" {
		t.Errorf("findings: %+v", c.Findings)
	}
	repo.Commit("broken", "}")
	stdout, _ = u.expect(2, "gate", "--from=base", "--to=broken", "--format=markdown")
	contains(t, stdout, "could not judge", "the build of broken failed")
}

func TestBisectionStepsAroundABrokenCommitAndReusesItsResults(t *testing.T) {
	u := newUser(t)
	builds := filepath.Join(u.dir, "builds")
	repo := u.useRepo("echo >> " + builds)
	for i, rounds := range []string{"2", "3", "4", "}", "5", slowRounds, slowRounds + "+1", slowRounds + "+2"} {
		repo.Commit(fmt.Sprint("c", i+1), rounds)
	}
	find := func(from string) (result bisect.Result) {
		stdout, _ := u.expect(0, "bisect", "--from", from, "--to=c8", "--format=json", "--explain=none")
		llvmtest.Must(t, json.Unmarshal([]byte(stdout), &result))
		return result
	}
	if result := find("base"); result.Commit != repo.Git("rev-parse", "c6") || len(result.Suspects) > 0 {
		t.Errorf("got %+v", result)
	}
	built := u.read("builds")
	stdout, _ := u.expect(0, "bisect", "--from=base", "--to=c8", "--explain=none")
	contains(t, stdout, "The first bad commit is c6", "work")
	if u.read("builds") != built || len(built) > 2+4+1 { // the broken commit is tried twice
		t.Errorf("%d builds, and then %d", len(built), len(u.read("builds")))
	}
	_, stderr := u.expect(2, "bisect", "--from=base", "--to=c5")
	contains(t, stderr, "no regression")

	repo.Git("switch", "--quiet", "--create", "side", "c1")
	repo.Commit("aside", "2")
	repo.Git("switch", "--quiet", "--detach", "c8")
	repo.Git("merge", "--quiet", "--no-edit", "side")
	_, stderr = u.expect(2, "bisect", "--from=aside", "--to=HEAD")
	contains(t, stderr, "first parents")
}
