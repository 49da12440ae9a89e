package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/bench/config"
	"tracker/pipeline/toolchain/llvmtest"
)

// A contributor works inside a repository that holds its own settings and corpus.
type contributor struct {
	*user
	repo     *llvmtest.Repo
	settings string // as on main
}

func newContributor(t *testing.T, moreSettings string) *contributor {
	u := newUser(t)
	repo := u.useVictimRepo()
	llvmtest.Must(t, os.Rename(filepath.Join(u.dir, "ir"), filepath.Join(repo.Dir, "ir")))
	u.env, u.dir = []string{config.DataVariable + "=" + u.data()}, repo.Dir
	c := &contributor{u, repo, "corpus = 'ir'\npasses = ['dse']\nbuild = '" + repo.Build + "'\n" + moreSettings}
	u.write(config.File, c.settings)
	repo.Commit("settings", quickRounds)
	repo.Git("branch", "--move", "main")
	return c
}

// propose starts a branch from main, with one commit.
func (c *contributor) propose(name, settings, rounds string) {
	c.repo.Git("switch", "--quiet", "--create", name+"-branch", "main")
	c.write(config.File, settings)
	c.repo.Commit(name, rounds)
}

func editedKeys(c compare.Comparison) (keys []string) {
	for _, edit := range c.Gate.Edits {
		keys = append(keys, edit.Key+": "+string(edit.Use))
	}
	return keys
}

const slowerRounds = "1200000"

func TestAChangeIsJudgedByTheBaselinesRules(t *testing.T) {
	c := newContributor(t, "")
	c.propose("lenient", c.settings+"limit-geomean = 50\nlimit-benchmark = 50\n", slowerRounds)
	if gate := c.gate(1).Gate; len(gate.Edits) != 2 || gate.Edits[0].To != "50" || gate.ResultIfEdited != compare.Passed {
		t.Errorf("got %+v", gate)
	}
	stdout, _ := c.expect(1, "gate", "--explain=none")
	headline, _, _ := strings.Cut(stdout, "\n\n")
	contains(t, headline, "tracker.toml: limit-geomean from 0.1 to 50", "the baseline's")
	c.gate(0, "--limit-geomean=50", "--limit-benchmark=50")

	c.propose("elsewhere", strings.NewReplacer("'ir'", "'absent'", "dse", "gvn").Replace(c.settings)+"stat = 'size-file'\n", slowerRounds)
	got := c.gate(1)
	if want := []string{"corpus: baseline", "passes: baseline", "stat: baseline"}; !slices.Equal(editedKeys(got), want) {
		t.Errorf("the edits are %q", editedKeys(got))
	}

	c.propose("slow", c.settings, slowerRounds)
	c.write(config.File, c.settings+"base = 'HEAD~1'\n")
	c.repo.Commit("rebased", slowerRounds)
	c.gate(1)
	c.propose("away", c.settings+"repo = '..'\n", slowerRounds)
	c.expectError([]string{"gate"}, "the change edits repo")

	// In CI, a second commit cannot make the first one its baseline.
	c.propose("first", c.settings+"base = 'HEAD~1'\n", slowerRounds)
	c.repo.Commit("second", slowerRounds)
	c.env = append(c.env, "GITHUB_BASE_REF=main")
	c.gate(1)
}

func TestAChangeCannotTakeAFileOutOfTheCorpus(t *testing.T) {
	c := newContributor(t, "")
	c.repo.Git("switch", "--quiet", "--create", "work")
	c.repo.Git("rm", "--quiet", "ir/stores/victim.ll")
	commitOnVictim(c.repo, "hides", "abort();")
	got := c.gate(1)
	if got.Corpus != "ir" || got.Findings[0].File != "stores/victim.ll" || len(got.Gate.Edits) != 1 {
		t.Errorf("on %s: %+v, %+v", got.Corpus, got.Findings, got.Gate)
	}
	if got := c.gate(0, "--corpus=ir"); got.Gate.Edits[0].Use != compare.ChangeUsed {
		t.Errorf("with a flag: %+v", got.Gate)
	}
}

func TestAChangeCannotEditTheCorpusThroughALink(t *testing.T) {
	c := newContributor(t, "")
	c.repo.Git("mv", "ir/stores/victim.ll", "elsewhere.ll")
	llvmtest.Must(t, os.Symlink("../../elsewhere.ll", filepath.Join(c.dir, "ir/stores/victim.ll")))
	c.repo.Commit("linked", quickRounds)
	c.repo.Git("switch", "--quiet", "--create", "work")
	c.write("elsewhere.ll", deadStore)
	commitOnVictim(c.repo, "hides", "abort();")
	c.write("ir/stores/untracked.ll", deadStore)
	if got := c.gate(1); len(got.Gate.Edits) != 1 || got.Pipelines[0].FilesCompared != 2 {
		t.Errorf("%+v, %+v", got.Gate, got.Pipelines[0].Benchmarks)
	}
}

func TestEachSideOfAGateIsBuiltItsOwnWay(t *testing.T) {
	c := newContributor(t, "")
	c.propose("flag", strings.Replace(c.settings, "build = '", "build = 'sed -i s/1000000/1200000/ rounds.h && ", 1), quickRounds)
	got := c.gate(1)
	if !slices.Equal(editedKeys(got), []string{"build: each"}) || strings.Contains(got.Command, "--build") {
		t.Errorf("the edits are %q, and the command is %s", editedKeys(got), got.Command)
	}
	c.gate(0, "--build", c.repo.Build)
	_, stderr := c.expect(0, "run", "--from=main", "--to=flag", "--explain=none")
	contains(t, stderr, "tracker gate builds each its own way")
}

func TestAnAcceptanceCoversOnlyTheChangeThatAddsOrEditsIt(t *testing.T) {
	c := newContributor(t, "[[accept]]\nreason = 'Landed last month'\nup-to = 50\n")
	c.propose("unrelated", c.settings, slowerRounds)
	contains(t, strings.Join(c.gate(1).Warnings, "\n"), "already in the baseline")
	if got, _ := c.comparison("compare", "main", "unrelated", "--explain=none"); got.Findings[0].Accepted != "" {
		t.Errorf("compare gave %+v", got.Findings)
	}
	c.write(config.File, strings.Replace(c.settings, "up-to = 50", "up-to = 40", 1))
	c.gate(1)
	edited := strings.Replace(c.settings, "Landed last month", "Worth it", 1)
	c.write(config.File, edited)
	c.gate(0)
	c.repo.Commit("edited", slowerRounds)
	c.gate(0)
}

func TestAnAcceptanceWithoutABoundCoversAFileThatFails(t *testing.T) {
	c := newContributor(t, "")
	c.repo.Git("switch", "--quiet", "--create", "work")
	commitOnVictim(c.repo, "crashes", "abort();")
	for entry, status := range map[string]int{
		"file = 'stores/victim.ll'":              0,
		"file = 'stores/dead.ll'":                1,
		"file = 'stores/victim.ll'\nup-to = 100": 1,
	} {
		c.write(config.File, c.settings+"[[accept]]\nreason = 'No longer valid IR'\n"+entry+"\n")
		c.gate(status)
	}
	c.write(config.File, c.settings+"[[accept]]\nreason = 'Anything goes'\n")
	c.expectError([]string{"gate"}, "for a file that now fails")
}
