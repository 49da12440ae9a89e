package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"tracker/analysis/compare"
	"tracker/pipeline/toolchain/llvmtest"
)

func sameMeasurements(t *testing.T, remote, local compare.Comparison) {
	t.Helper()
	// Workers use no debug packages, so the C library's minor functions may have other names there.
	encode := func(c compare.Comparison) string {
		pipelines := slices.Clone(c.Pipelines)
		for i, p := range pipelines {
			pipelines[i].Functions = slices.DeleteFunc(slices.Clone(p.Functions), func(f compare.Function) bool { return !f.Significant })
		}
		encoded, _ := json.MarshalIndent(pipelines, "", " ")
		return string(encoded)
	}
	if diff := udiff.Unified("workers", "here", encode(remote), encode(local)); diff != "" {
		t.Errorf("the results differ:\n%.20000s", diff)
	}
}

// usePortableRepo is useRepo with tools that do not hold the path at which they are built.
func (u *user) usePortableRepo() *llvmtest.Repo {
	return u.useRepo(`git log -1 && sed -i 's|"$$PWD/build/lib"|\\$$ORIGIN/../lib|' Makefile`)
}

func TestTwoWorkersBuildAndCountAsThisMachineDoes(t *testing.T) {
	u := newUser(t)
	for i := range 5 {
		u.write(fmt.Sprintf("ir/more/%d.ll", i), strings.ReplaceAll(deadStore, "i32 1", fmt.Sprint("i32 ", i+2)))
	}
	u.write("ir/more/bad.ll", "not IR")
	repo := u.usePortableRepo()
	repo.Commit("broken", "undeclared")
	repo.Commit("mended", "1")
	repo.Edit("50000")
	args := []string{"run", "--from=base", "--to=worktree", "--each"}

	run := u.coordinator("run", append(args, "--listen=:0")...)
	run.says("Waiting: no worker has come")
	workers := []*process{u.worker("one", run.url()), u.worker("two", run.url())}
	remote := run.result()
	local, _ := u.comparison(append(args, "--data=local")...)
	sameMeasurements(t, remote, local)
	run.tookEachResultOnce(2) // bad.ll is tried again on each of two toolchains
	if builds := run.sum(`did \d+ files? and (\d+) build`); builds != 4 || remote.Commits[1].Status != local.Commits[1].Status || remote.Commits[1].Log == "" {
		t.Fatalf("workers did %d builds, and gave %+v", builds, remote.Commits)
	}
	log, err := os.ReadFile(remote.Commits[1].Log)
	llvmtest.Must(t, err)
	contains(t, string(log), "undeclared")
	if _, err := os.Stat(filepath.Join(u.dir, ".tracker", "builds")); err == nil {
		t.Error("the coordinator has built something itself")
	}

	token, err := os.Stat(filepath.Join(u.dir, "token"))
	if err != nil || token.Mode().Perm() != 0o600 {
		t.Errorf("the token's file is %v, %v", token, err)
	}
	for _, w := range workers {
		contains(t, run.log(), fmt.Sprintf("/%d has joined", w.Process.Pid), fmt.Sprintf("/%d did ", w.Process.Pid))
		llvmtest.Must(t, w.Process.Signal(syscall.SIGTERM))
		w.endsWith(0)
		if strings.Contains(w.log()+run.log(), strings.TrimSpace(u.read("token"))) {
			t.Error("a log shows the token")
		}
	}
	// All is stored, the failed build too, so this needs no worker.
	sameMeasurements(t, u.coordinator("again", append(args, "--listen=:0")...).result(), local)
}

func TestWorkersTakeTheNativeSamples(t *testing.T) {
	u := newUser(t)
	tools := buildByHand(t, llvmtest.NewQuickRepo(t))
	flags := []string{"--corpus=ir", "--passes=dse", "--stat=wall-time"}
	run := u.coordinator("run", append([]string{"run", "--from", tools, "--to", tools, "--listen=:0"}, flags...)...)
	worker := u.worker("worker", run.url())
	timed := run.result()
	if files, _ := allFiles(timed.Pipelines[0]); files[0].To == nil || !strings.Contains(worker.log(), ": timing") {
		t.Errorf("got %+v", files)
	}
	stored, _ := u.comparison(append([]string{"compare", tools, tools}, flags...)...)
	sameMeasurements(t, stored, timed)
}

func TestBisectAndGateUseWorkers(t *testing.T) {
	u := newUser(t)
	repo := u.usePortableRepo()
	repo.Commit("slow", slowRounds)
	repo.Commit("last", slowRounds)
	url := u.server("server", ":0").url()
	u.worker("worker", url)
	flags := []string{"--from=base", "--to=last", "--explain=none", "--cluster", url}
	bisect := u.coordinator("bisect", append([]string{"bisect"}, flags...)...)
	bisect.endsWith(0)
	contains(t, u.read("bisect.out"), `"commit": "`+repo.Git("rev-parse", "slow"))
	contains(t, bisect.log(), "and 3 builds")
	gate := u.coordinator("gate", append([]string{"gate", "--data=new"}, flags...)...)
	gate.endsWith(1)
	gate.tookEachResultOnce(0)
}

func TestAWatchHasAWorkerBuildEachCommitOnce(t *testing.T) {
	u := newUser(t)
	repo := u.usePortableRepo()
	repo.Commit("second", "1")
	repo.Commit("third", "1")
	watch := u.spawn("watch", u.command("run", "--watch=HEAD", "--explain=none", "--listen=:0", "--token-file=token"))
	worker := u.worker("worker", watch.url())
	watch.says("is current, at")
	repo.Commit("fourth", "1")
	watch.says("(?s)is current, at.*is current, at")
	if builds := strings.Count(worker.log(), "Building "); builds != 4 {
		t.Errorf("the worker built %d times", builds)
	}
}

func TestAWorkerThatDiffersIsRefusedWithTheReason(t *testing.T) {
	u := newUser(t)
	u.useRepo("")
	url := u.server("server", ":0").url()
	workers := map[string]*process{"counts with valgrind": u.worker("counter", url, "--counter=valgrind")}

	u.env = []string{"CFLAGS=-O1"}
	workers[`CFLAGS is "-O1" on the worker and "-O2" on the coordinator`] = u.worker("flags", url)
	self, err := os.ReadFile("/proc/self/exe")
	llvmtest.Must(t, err)
	other := u.command("worker", "--cluster", url, "--token-file=token", "--data=other")
	other.Path = u.write("other-tracker", string(self)+"\n")
	workers["another build"] = u.spawn("version", other)
	for _, w := range workers {
		w.says("takes jobs")
	}

	u.env = []string{"CFLAGS=-O2"}
	run := u.coordinator("run", "run", "--from=base", "--to=base", "--cluster", url, "--worker-wait=2s")
	run.endsWith(couldNotDoTheJob)
	for reason, w := range workers {
		contains(t, run.says("gave up after 2s.*"), reason)
		w.says("this worker .*refused.*" + reason)
	}
}

func TestClusterMistakesAreExplained(t *testing.T) {
	u := newUser(t)
	url := u.server("server", ":0").url()
	u.write("wrong", "a-wrong-secret")
	u.write("empty", "\n")
	for want, args := range map[string][]string{
		"wants a token":         {"worker", "--cluster", url},
		"refuses the token":     {"worker", "--cluster", url, "--token-file=wrong"},
		"chmod 600":             u.onNewest("--cluster", url, "--token-file=wrong"),
		"does not hold a token": u.onNewest("--listen=:0", "--token-file=empty"),
		"cannot read the token": {"worker", "--cluster", url, "--token-file=absent"},
		"holds a credential":    {"worker", "--cluster", strings.Replace(url, "//", "//a-wrong-secret@", 1)},
		"offers no TLS":         {"worker", "--cluster", strings.Replace(url, "nats:", "tls:", 1), "--token-file=token"},
		"name the cluster":      {"worker"},
		"give one of them":      u.onNewest("--cluster", url, "--listen=:0"),
		"takes HOST:PORT":       u.onNewest("--listen=localhost"),
		"already in use":        u.onNewest("--listen", strings.TrimPrefix(url, "nats://")),
	} {
		_, stderr := u.expect(couldNotDoTheJob, args...)
		contains(t, stderr, want)
		if strings.Contains(stderr, "a-wrong-secret") {
			t.Errorf("a secret shows in: %s", stderr)
		}
	}
}
