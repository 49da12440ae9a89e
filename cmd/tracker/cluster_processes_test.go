package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"tracker/analysis/compare"
	"tracker/bench/cluster"
	"tracker/bench/cluster/server"
	"tracker/pipeline/toolchain/llvmtest"
)

// With this variable set to an address, the test binary is a NATS server.
const actAsServer = "TRACKER_TEST_SERVER"

func init() {
	heartbeatTimeout = 3 * time.Second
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
	// A test that times out runs no clean-up, and a worker waits for ever.
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, new(syscall.SysProcAttr))
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	llvmtest.Must(u.t, cmd.Start())
	p := &process{cmd, u, name, make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.ended)
	}()
	u.t.Cleanup(func() {
		p.kill()
		if u.t.Failed() {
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
func (p *process) tookEachResultOnce(secondTries int) {
	p.u.t.Helper()
	if asked, taken := p.sum(`Measuring .*: (\d+) file`), p.sum(`did (\d+) file`); asked == 0 || asked+secondTries != taken {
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
