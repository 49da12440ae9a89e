package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"tracker/bench/cluster"
	"tracker/bench/cluster/server"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/reports/compare"
)

// With this variable set to an address, the test binary is a NATS server.
const actAsServer = "TRACKER_TEST_SERVER"

func init() {
	clusterPatience = 3 * time.Second
	if text := os.Getenv(actAsServer); text != "" {
		panic(serveNATS(text))
	}
}

func serveNATS(text string) error {
	address, err := server.ParseAddress(text)
	if err != nil {
		return err
	}
	token, err := cluster.ReadToken("token", func(string) {})
	if err != nil {
		return err
	}
	s, err := server.Start(address, token, "streams")
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, s.URL)
	select {}
}

// A process runs beside the test, and writes to two files of the user's.
type process struct {
	*exec.Cmd
	u     *user
	name  string
	ended chan struct{}
}

func (u *user) spawn(name string, cmd *exec.Cmd) *process {
	stdout, err := os.Create(filepath.Join(u.dir, name+".out"))
	llvmtest.Must(u.t, err)
	defer stdout.Close()
	stderr, err := os.Create(filepath.Join(u.dir, name+".log"))
	llvmtest.Must(u.t, err)
	defer stderr.Close()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	llvmtest.Must(u.t, cmd.Start())
	p := &process{cmd, u, name, make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.ended)
	}()
	u.t.Cleanup(func() {
		if p.kill(); u.t.Failed() {
			u.t.Logf("%s said:\n%s", name, p.log())
		}
	})
	return p
}

func (p *process) log() string { return p.u.read(p.name + ".log") }

func (p *process) kill() {
	_ = p.Process.Kill()
	<-p.ended
}

// says waits for a match in the process's stderr, and returns it.
func (p *process) says(pattern string) string {
	p.u.t.Helper()
	wanted := regexp.MustCompile(pattern)
	llvmtest.Await(p.u.t, p.name+" to say "+pattern, func() bool { return wanted.MatchString(p.log()) })
	return wanted.FindString(p.log())
}

func (p *process) url() string { return p.says(`nats://127\.0\.0\.1:\d+`) }

func (p *process) endsWith(status int) {
	p.u.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(5 * time.Minute):
		p.u.t.Fatalf("%s is still running", p.name)
	}
	if p.ProcessState.ExitCode() != status {
		p.u.t.Fatalf("%s ended with %v, want status %d", p.name, p.ProcessState, status)
	}
}

// result waits for a run.
func (p *process) result() (c compare.Comparison) {
	p.u.t.Helper()
	p.endsWith(0)
	llvmtest.Must(p.u.t, json.Unmarshal([]byte(p.u.read(p.name+".out")), &c))
	return c
}

func (p *process) sum(pattern string) (sum int) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(p.log(), -1) {
		n, _ := strconv.Atoi(match[1])
		sum += n
	}
	return sum
}

// tookEachResultOnce compares what a run set out to measure with what it recorded.
func (p *process) tookEachResultOnce() {
	p.u.t.Helper()
	if asked, taken := p.sum(`Measuring .*: (\d+) file`), p.sum(`did (\d+) file`); asked == 0 || asked != taken {
		p.u.t.Errorf("%s asked for %d results and took %d", p.name, asked, taken)
	}
}

func (u *user) coordinator(name string, args ...string) *process {
	return u.spawn(name, u.command(append(args, "--token-file=token", "--format=json")...))
}

// worker runs in a folder of its own, where it sees no settings, repository or corpus.
func (u *user) worker(name, url string, args ...string) *process {
	cmd := u.command(append([]string{"worker", "--cluster", url, "--token-file=../token", "--jobs=1"}, args...)...)
	cmd.Dir = filepath.Join(u.dir, name)
	llvmtest.Must(u.t, os.MkdirAll(cmd.Dir, 0o777))
	return u.spawn(name, cmd)
}

func (u *user) server(name, address string) *process {
	llvmtest.Must(u.t, cluster.MakeToken(filepath.Join(u.dir, "token")))
	cmd := u.command()
	cmd.Env = append(cmd.Env, actAsServer+"="+address)
	return u.spawn(name, cmd)
}

func sameMeasurements(t *testing.T, remote, local compare.Comparison) {
	t.Helper()
	if !reflect.DeepEqual(remote.Pipelines, local.Pipelines) {
		onWorkers, _ := json.Marshal(remote.Pipelines)
		here, _ := json.Marshal(local.Pipelines)
		t.Errorf("workers gave\n%.3000s\nand this machine\n%.3000s", onWorkers, here)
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
	run.tookEachResultOnce()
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
		if w.endsWith(0); strings.Contains(w.log()+run.log(), strings.TrimSpace(u.read("token"))) {
			t.Error("a log shows the token")
		}
	}
	// All is stored, the failed build too, so this needs no worker.
	sameMeasurements(t, u.coordinator("again", append(args, "--listen=:0")...).result(), local)
}

func TestAWorkerGetsAReleaseWithItsLibrariesAndAFrozenProject(t *testing.T) {
	u := newUser(t)
	u.addProject()
	release := llvmtest.WithTools(t, "clang", "ld.lld")
	args := []string{"run", "--from", release.Name, "--to", release.Name, "--corpus=p", "--pipeline=clang-ReleaseThinLTO", "--explain=none"}
	run := u.coordinator("run", append(args, "--listen=:0")...)
	u.worker("worker", run.url(), "--jobs=2")
	remote := run.result()
	if files, names := allFiles(remote.Pipelines[0]); len(files) != 3 || files[2].To == nil {
		t.Fatalf("measured %s: %+v", names, files)
	}
	llvmtest.Must(t, os.Remove(filepath.Join(u.dir, ".tracker", "tracker.db")))
	local, _ := u.comparison(args...)
	sameMeasurements(t, remote, local)
}

func TestWorkersTakeTheNativeSamples(t *testing.T) {
	u := newUser(t)
	tools := buildByHand(t, llvmtest.NewRepo(t))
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
	gate.tookEachResultOnce()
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
		if contains(t, stderr, want); strings.Contains(stderr, "a-wrong-secret") {
			t.Errorf("a secret shows in: %s", stderr)
		}
	}
}
