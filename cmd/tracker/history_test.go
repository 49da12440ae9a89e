package main

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"

	"tracker/analysis/compare"
	"tracker/analysis/trend"
	"tracker/bench/config"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

func (u *user) history(args ...string) (t trend.Trend) {
	u.t.Helper()
	stdout, _ := u.expect(0, append([]string{"history", "--format=json"}, args...)...)
	llvmtest.Must(u.t, json.Unmarshal([]byte(stdout), &t))
	return t
}

func namesOf(t trend.Trend, holds func(*trend.CommitResult) bool) string {
	var names []string
	for _, c := range t.Commits {
		if holds == nil || holds(c) {
			names = append(names, c.Name)
		}
	}
	return strings.Join(names, " ")
}

func isChangePoint(c *trend.CommitResult) bool { return c.ChangePoint }

// useMain makes a branch main with a commit for each pair of a tag and its rounds.
func (u *user) useMain(commits ...string) *llvmtest.Repo {
	repo := u.useRepo("")
	repo.Git("branch", "--move", "--force", "main")
	for pair := range slices.Chunk(commits, 2) {
		repo.Commit(pair[0], pair[1])
	}
	return repo
}

func TestHistoryNeedsOnlyTheDataFolder(t *testing.T) {
	u := newUser(t)
	_, stderr := u.expect(2, "history")
	contains(t, stderr, "holds no measurements")
	repo := u.useMain("nfc", "2", "broken", "\x1b[2J <b>", "mended", "3", "slow", "1000000", "last", "1000001")
	direct, _ := u.comparison("run", "--from=mended", "--to=slow")
	if got := namesOf(u.history(), nil); got != "mended slow" {
		t.Errorf("after one run, the history has %s", got)
	}
	u.expect(0, "run", "--each", "--from=base", "--to=main")
	u.expect(0, "run", "--from=slow", "--to=last", "--to-arg=-debug-pass-manager", "--explain=none")
	for _, gone := range []string{repo.Dir, filepath.Join(u.dir, "ir"), filepath.Join(u.dir, config.File)} {
		llvmtest.Must(t, os.RemoveAll(gone))
	}
	u.expect(0, "gc", "--max-size=0")

	h := u.history("main")
	if namesOf(h, nil) != "base nfc broken mended slow last" || namesOf(h, isChangePoint) != "slow" || h.Commits[2].Status != compare.BuildFailed || len(h.Breaks) > 0 {
		t.Fatalf("the commits are %s, the change points %s, and the breaks %v", namesOf(h, nil), namesOf(h, isChangePoint), h.Breaks)
	}
	contains(t, h.Commits[2].Log, "rounds.h")
	contains(t, h.ChangePoints[0].Cause.Function.Name, "work")
	stdout, _ := u.expect(0, "history", "--interesting", "--html=site/main")
	if !strings.HasPrefix(stdout, "main has 1 change point and 1 failed build in 6 commits.\nOverall: ") {
		t.Errorf("the history does not start with its answer:\n%s", stdout)
	}
	contains(t, stdout, "Failed: The build failed at broken: ", "error: ", `\x1b[2J <b>`)
	contains(t, u.read("site/main/passes-1.html"), "DSEPass")
	_, stderr = u.expect(2, "history", "topic")
	contains(t, stderr, `"topic"`, `"main"`)

	server := u.spawn("server", u.command("serve", "--address=127.0.0.1:0"))
	llvmtest.Await(t, "the server's address", func() bool { return strings.HasSuffix(u.read("server.out"), "\n") })
	response, err := http.Get(regexp.MustCompile(`http://\S+`).FindString(u.read("server.out")) + "api/compare?to=slow")
	llvmtest.Must(t, err)
	defer response.Body.Close()
	var served compare.Comparison
	llvmtest.Must(t, json.NewDecoder(response.Body).Decode(&served))
	if served.Verdict != direct.Verdict || *served.Pipelines[0].GeomeanPercent != *direct.Pipelines[0].GeomeanPercent || served.To.Fingerprint != direct.To.Fingerprint {
		t.Errorf("the server says %+v, and the run said %+v", served, direct)
	}
	llvmtest.Must(t, server.Process.Signal(os.Interrupt))
	server.endsWith(0)
}

func TestAChangeOfCorpusOrBuildIsABreak(t *testing.T) {
	u := newUser(t)
	repo := u.useMain("second", "2", "slow", "1000000", "fourth", "1000001", "fifth", "1000002")
	u.expect(0, "run", "--from=base", "--to=second", "--explain=none")
	u.write("ir/stores/more.ll", deadStore+"@other = global i32 1\n")
	u.expect(0, "run", "--from=second", "--to=slow", "--explain=none")
	u.expect(0, "run", "--from=fourth", "--to=fifth", "--explain=none", "--build", repo.Build+" -j1")
	h := u.history()
	if len(h.Breaks) != 2 || h.Breaks[0].Changed[0] != "corpus" || h.Breaks[1].Name != "fourth" || h.Breaks[1].Changed[0] != "build settings" {
		t.Errorf("the breaks are %+v", h.Breaks)
	}
	if namesOf(h, isChangePoint) != "slow" || h.Commits[3].Pipelines[0].GeomeanPercent != nil || *h.Pipelines[0].Percent > 50 {
		t.Errorf("the change points are %q, and the whole change %v%%", namesOf(h, isChangePoint), *h.Pipelines[0].Percent)
	}
}

func TestAStepLeavesOutFilesThatFailOnOneSide(t *testing.T) {
	u := newUser(t)
	u.useMain("second", "2", "third", "3")
	u.write("ir/stores/more.ll", deadStore+"@other = global i32 1\n")
	u.expect(0, "run", "--each", "--from=base", "--to=main", "--explain=none")
	// The build's opt cannot fail on one file alone, so the middle commit's record is changed, and read again.
	db := sqlx.MustConnect("sqlite3", filepath.Join(u.dir, ".tracker/tracker.db"))
	defer db.Close()
	db.MustExec(`UPDATE counts SET status = 'crash', instructions = NULL WHERE (setup, input) =
		(SELECT setup, max(input) FROM counts JOIN points USING (setup) JOIN commits ON commits.id = commit_id WHERE tag = 'second')`)
	u.expect(0, "run", "--each", "--from=base", "--to=main", "--explain=none")
	h := u.history()
	failing, mended := h.Commits[1].Pipelines[0], h.Commits[2].Pipelines[0]
	if *failing.FilesFailed != 1 || failing.Geomean != nil || failing.Significant || mended.Significant || mended.GeomeanPercent == nil || namesOf(*h.OnlyInteresting(), nil) != "second third" {
		t.Errorf("the steps are %+v and %+v", failing, mended)
	}
	if f := h.FileFailures; len(f) != 2 || f[0].Name != "second" || f[0].Status != measure.Crash || f[0].Fixed || f[1].Name != "third" || !f[1].Fixed {
		t.Errorf("the files' failures are %+v", f)
	}
	stdout, _ := u.expect(0, "history", "second")
	contains(t, stdout, "second has 1 crash in 2 commits", "Failing now: stores/", "now crashes under")
}

func TestWatchFollowsABranch(t *testing.T) {
	u := newUser(t)
	repo := u.useMain("c1", "2", "c2", "3", "c3", "broken", "c4", "4", "slow", "1000000", "c6", "1000001")
	_, stderr := u.expect(2, "run", "--watch=main", "--from=nothing")
	contains(t, stderr, `"nothing" is not a branch or a commit`)
	visited := func(out string) string {
		return strings.Join(regexp.MustCompile(`(?m)\w+$`).FindAllString(out, -1), " ")
	}
	watch := u.spawn("watch", u.command("run", "--watch=main"))
	watch.says("current, at c6")
	if got := visited(u.read("watch.out")); got != "1000001 1 broken 1000000 3 4 2" {
		t.Errorf("the watch took the commits that spend %s", got)
	}

	repo.Git("checkout", "--quiet", "--detach", "c4")
	repo.Commit("rewritten", "5")
	repo.Git("branch", "--force", "main")
	watch.says("(?s)was rewritten.*current, at rewritten")
	llvmtest.Must(t, watch.Process.Signal(os.Interrupt))
	watch.endsWith(0)
	if got := namesOf(u.history(), nil); got != "base c1 c2 c3 c4 rewritten" {
		t.Errorf("after the rewrite, the history has %s", got)
	}
	if h := u.history("c6"); namesOf(h, isChangePoint) != "slow" {
		t.Errorf("the lost commits have the change points %q", namesOf(h, isChangePoint))
	}

	stdout, stderr := u.expect(0, "run", "--watch=main", "--once")
	if strings.Contains(stderr, "Measuring") || visited(stdout) != "5 broken" {
		t.Errorf("a second watch did more than look at the tip and the failed build:\n%s%s", stdout, stderr)
	}
}
