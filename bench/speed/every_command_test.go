package speed

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"tracker/corpus/stress"
	"tracker/counter/ptrace"
	"tracker/pipeline/toolchain/llvmtest"
)

// memoryTarget is for the tracker's own process.
const memoryTarget = 500e6

// An input is made at each size, once for all its commands.
type input struct {
	name     string
	sizes    []int // small and usual, of what the name says or else of a compiler's functions
	make     func(w *workspace, size int)
	commands []command
}

// A command's lines are for the shell, in the input's folder. Those of the tracker leave out its name.
type command struct {
	name   string
	before string // makes what the command needs, which costs little if an earlier command has
	args   string
	status int
	prints string // shows that the work was done
	native string // the same work without the tracker
	// beside uses a command that runs until it is stopped, or that waits for another.
	beside func(w *workspace, p *process)
}

const (
	optO3       = `$OPT '-passes=default<O3>' -disable-verify`
	twoFlags    = ` --from $OPT --to $OPT --to-arg=-unroll-threshold=10`
	twoCommits  = ` --from first --to last`
	buildBoth   = `run --corpus one.ll --explain none --calibrate 1` + twoCommits
	bothOnFiles = `for side in first last; do for f in ir/*; do $side/build/bin/opt '-passes=default<O3>' -disable-verify <$f; done; done`
	eachCommit  = `run --each --explain none` + twoCommits
	addSources  = `corpus add mine src --clang $CLANG`
)

var inputs = []input{
	{"nothing", []int{0}, func(*workspace, int) {}, []command{
		{name: "help", args: "--help", prints: "Available Commands"},
		{name: "completion", args: "completion bash", prints: "complete"},
		{name: "doctor", args: "doctor", prints: "translate"},
	}},
	{"blocks", []int{10, 300}, (*workspace).makeBlocks, []command{
		{name: "count", args: "count -- " + optO3 + " 8.ll -o out.bc", prints: "instructions", native: optO3 + " 8.ll"},
		{name: "count-stacks", args: "count --functions 20 --pprof p.gz --callgrind calls -- " + optO3 + " 8.ll -o out.bc",
			prints: "instructions", native: optO3 + " 8.ll"},
		{name: "explain", args: "explain 8.ll" + twoFlags, prints: "8.ll", native: optO3 + " 8.ll; " + optO3 + " 8.ll"},
		{name: "scale", args: "scale --family many-blocks --sizes $SIZES" + twoFlags, prints: "many-blocks",
			native: "for f in ?.ll ?.ll; do " + optO3 + " $f; done"},
	}},
	{"sources", []int{1, 40}, (*workspace).makeSources, []command{
		{name: "corpus-add", args: addSources, prints: "mine",
			native: "for f in src/*.c; do $CLANG -O3 -Xclang -disable-llvm-passes -emit-llvm -c -o - $f; done"},
		{name: "corpus-list", before: "corpus list | grep -q mine || $TRACKER " + addSources, args: "corpus list", prints: "mine"},
		{name: "corpus-remove", before: "corpus list | grep -q mine || $TRACKER " + addSources, args: "corpus remove mine"},
	}},
	{"files", []int{2, 8}, (*workspace).makeFiles, []command{
		{name: "gate", before: buildBoth, args: "gate" + twoCommits, prints: "O3", native: bothOnFiles},
		{name: "compare", before: "run" + twoCommits, args: "compare first last --html page.html", prints: "O3"},
		{name: "worker", args: "run --explain none --data coordinator --listen 127.0.0.1:0 --token-file token" + twoCommits,
			prints: "O3", native: bothOnFiles, beside: (*workspace).work},
	}},
	{"commits", []int{3, 10}, (*workspace).makeCommits, []command{
		{name: "run-each", args: eachCommit, prints: "last"},
		{name: "history", before: eachCommit, args: "history last --html site", prints: "Spend"},
		{name: "serve", before: eachCommit, args: "serve --address 127.0.0.1:0", beside: (*workspace).browse},
		{name: "bisect", args: "bisect --data bisect" + twoCommits, prints: "The first bad commit"},
		{name: "gc", before: eachCommit, args: "gc --max-size 0"},
	}},
	{"megabytes", []int{1, 50}, (*workspace).makeLargeBuild, []command{
		{name: "snapshot", args: "snapshot kept first/build", prints: "kept", native: "cp -r first/build copy"},
	}},
	{"bystanders", []int{2, 100}, (*workspace).makeCrash, []command{
		{name: "reduce", before: buildBoth, args: "reduce crash.ll" + twoCommits, prints: "reduced.ll"},
	}},
	{"call-tree", []int{20, 1000}, compilerWith("step0();", 20e6), []command{
		{name: "causes", before: buildBoth, args: "run" + twoCommits, prints: "Cause: work.c:", native: bothOnFiles},
	}},
	{"layout", []int{20, 1000}, compilerWith("WAIT(2000);", 600e6), []command{
		{name: "net-changes", before: buildBoth, args: "run --explain none" + twoCommits, prints: "addresses",
			native: bothOnFiles},
	}},
	{"heap", []int{20, 1000}, compilerWith("for (int i = 0; i < 8000; i++) hold();", 20e6), []command{
		{name: "memory", before: buildBoth, args: "gate" + twoCommits, status: 1, prints: "malloc", native: bothOnFiles},
	}},
}

// BenchmarkCommands times each command as INPUT/SIZE/COMMAND. The CPU time includes that of the tools.
func BenchmarkCommands(b *testing.B) {
	for _, in := range inputs {
		b.Run(in.name, func(b *testing.B) {
			sizes := in.sizes
			if len(sizes) > 1 {
				sizes = append(slices.Clip(sizes), 10*sizes[1])
			}
			for i, size := range sizes {
				b.Run([]string{"small", "usual", "tenfold"}[i], func(b *testing.B) {
					w := newWorkspace(b)
					in.make(w, size)
					for _, c := range in.commands {
						b.Run(c.name, func(b *testing.B) {
							b.ReportMetric(float64(size), "size")
							c.time(&workspace{b, w.dir, w.env})
						})
					}
				})
			}
		})
	}
}

func (c command) time(w *workspace) {
	if c.before != "" {
		w.start("$TRACKER " + c.before).wait(0)
	}
	p := w.start("exec $TRACKER " + c.args)
	if c.beside != nil {
		c.beside(w, p)
	}
	p.wait(c.status)
	if !strings.Contains(p.printed(), c.prints) {
		w.Fatalf("no %q in:\n%s", c.prints, p.printed())
	}
	w.ReportMetric(0, "ns/op")
	p.report("")
	if c.native != "" {
		native := w.start("set -e; exec >/dev/null; " + c.native)
		native.wait(0)
		w.ReportMetric(native.cpu().Seconds(), "native-cpu-sec")
		w.ReportMetric(native.wall.Seconds(), "native-wall-sec")
		w.ReportMetric((p.cpu()+p.workerCPU).Seconds()/native.cpu().Seconds(), "x-native")
	}
}

// A workspace is the folder of one input, with a data folder of its own.
type workspace struct {
	*testing.B
	dir string
	env []string
}

func newWorkspace(b *testing.B) *workspace {
	return &workspace{b, b.TempDir(), append(os.Environ(), "TRACKER_DATA=", "GITHUB_ACTIONS=",
		"TRACKER="+check(filepath.Abs(*trackerPath))(b),
		"OPT="+check(exec.LookPath(*optName))(b), "CLANG="+check(exec.LookPath(*clangName))(b))}
}

func (w *workspace) write(name, content string) { llvmtest.Write(w, w.dir, name, content) }

// A process is a shell, or what that has become by exec.
type process struct {
	*exec.Cmd
	w     *workspace
	log   string
	ended chan struct{}
	wall  time.Duration
	peak  atomic.Uint64 // in bytes, without its children

	workerCPU time.Duration
}

func (w *workspace) start(line string) *process {
	log := check(os.CreateTemp(w.dir, ".log"))(w.B)
	defer log.Close()
	p := &process{Cmd: exec.CommandContext(w.Context(), "/bin/sh", "-c", line), w: w, log: log.Name(), ended: make(chan struct{})}
	p.Dir, p.Env, p.Stdout, p.Stderr = w.dir, w.env, log, log
	p.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // a server or a worker waits for ever
	started := time.Now()
	llvmtest.Must(w, p.Start())
	go func() {
		_ = p.Wait() // wait checks the status
		p.wall = time.Since(started)
		close(p.ended)
	}()
	go func() {
		for ; p.running(); time.Sleep(min(time.Since(started)/10, 20*time.Millisecond)) {
			if kib, err := ptrace.Thread(p.Process.Pid).Status("VmHWM", 10); err == nil {
				p.peak.Store(kib << 10)
			}
		}
	}()
	return p
}

func (p *process) running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

func (p *process) printed() string { return string(check(os.ReadFile(p.log))(p.w.B)) }

func (p *process) wait(status int) {
	<-p.ended
	if p.ProcessState.ExitCode() != status {
		p.w.Fatalf("%s: %v, want status %d\n%s", p.Args[2], p.ProcessState, status, p.printed())
	}
}

func (p *process) stop() { llvmtest.Must(p.w, p.Process.Signal(syscall.SIGTERM)) }

func (p *process) cpu() time.Duration { return p.ProcessState.UserTime() + p.ProcessState.SystemTime() }

func (p *process) report(prefix string) {
	p.w.ReportMetric(p.cpu().Seconds(), prefix+"cpu-sec")
	p.w.ReportMetric(p.wall.Seconds(), prefix+"wall-sec")
	p.w.ReportMetric(float64(p.peak.Load())/1e6, prefix+"MB")
	// A failure would hide the other figures.
	if p.peak.Load() > memoryTarget {
		p.w.Logf("%s held more than the target of %d MB", p.Args[2], int(memoryTarget/1e6))
	}
}

var loopbackURL = regexp.MustCompile(`(\w+://127\.0\.0\.1:\d+)\D`)

// url waits for the address at which the process listens.
func (p *process) url() (url string) {
	llvmtest.Await(p.w, "an address", func() bool { return !p.running() || loopbackURL.MatchString(p.printed()) })
	match := loopbackURL.FindStringSubmatch(p.printed())
	if match == nil {
		p.w.Fatalf("no address in:\n%s", p.printed())
	}
	return match[1]
}

// work serves a coordinator. The worker also builds, and its figures come beside the coordinator's.
func (w *workspace) work(coordinator *process) {
	worker := w.start("exec $TRACKER worker --data worker --token-file token --cluster " + coordinator.url())
	coordinator.wait(0)
	worker.stop()
	worker.wait(0)
	worker.report("worker-")
	coordinator.workerCPU = worker.cpu()
}

func (w *workspace) browse(server *process) {
	for _, page := range []string{"/?", "/graphs?", "/passes?", "/api/history?", "/compare?from=first&to=last&"} {
		response := check(http.Get(server.url() + page + "branch=last"))(w.B)
		body := check(io.ReadAll(response.Body))(w.B)
		response.Body.Close()
		if response.StatusCode != http.StatusOK {
			w.Fatalf("%s: %s\n%s", page, response.Status, body)
		}
	}
	server.stop()
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// makeBlocks writes modules with 1, 2, 4 and 8 eighths of the blocks.
func (w *workspace) makeBlocks(blocks int) {
	family := check(stress.Select([]string{"many-blocks"}))(w.B)[0]
	var sizes []string
	for _, eighths := range []int{1, 2, 4, 8} {
		w.write(fmt.Sprint(eighths, ".ll"), family.IR(blocks*eighths/8))
		sizes = append(sizes, fmt.Sprint(blocks*eighths/8))
	}
	w.env = append(w.env, "SIZES="+strings.Join(sizes, ","))
}

func (w *workspace) makeSources(files int) {
	random, headers := seeded(), []string{"stdio", "stdlib", "string", "math", "time", "signal"}
	for i := range files {
		text := fmt.Sprintf("#include <%s.h>\n", headers[random.IntN(len(headers))])
		for j := range 1 + random.IntN(100) {
			text += fmt.Sprintf("int f%d(int *a, int n) { int s = 0; while (n--) s += a[n] * %d; return s; }\n", j, random.Int32())
		}
		w.write(fmt.Sprintf("src/%d.c", i), text)
	}
}

// writeModules writes a corpus of different small modules, and one more outside it.
func (w *workspace) writeModules(files int) {
	random := seeded()
	families := slices.DeleteFunc(stress.Families(), func(f stress.Family) bool { return f.Pipeline != "O3" })
	for i := range files {
		text := families[random.IntN(len(families))].IR(2 + random.IntN(10))
		w.write(fmt.Sprintf("ir/%d.ll", i), fmt.Sprintf("%s@file%s = global i32 0\n", text, strings.Repeat("x", i)))
	}
	w.write("one.ll", families[0].IR(1))
}

// use makes a repository the workspace's, and builds its tags first and last by hand in folders of those names.
func (w *workspace) use(repo *llvmtest.Repo) {
	build := repo.Build + " CFLAGS=-g1"
	w.write("tracker.toml", fmt.Sprintf("corpus = 'ir'\nrepo = %q\nbuild = %q\n", repo.Dir, build))
	w.start(fmt.Sprintf("set -e; for tag in first last; do git clone -q -b $tag %s $tag; (cd $tag; %s); done",
		shellquote.Join(repo.Dir), build)).wait(0)
}

// makeFiles is for two commits that are both the real opt.
func (w *workspace) makeFiles(files int) {
	w.writeModules(files)
	repo := llvmtest.NewRepo(w)
	repo.Commit("first", "1")
	repo.Commit("last", "2")
	w.use(repo)
}

// makeCommits has a regression two thirds of the way along.
func (w *workspace) makeCommits(commits int) {
	w.writeModules(2)
	repo := llvmtest.NewQuickRepo(w)
	for i := range commits {
		tag, rounds := cmp.Or(map[int]string{0: "first", commits - 1: "last"}[i], fmt.Sprint("c", i)), i
		if i >= 2*commits/3 {
			rounds += 3e6
		}
		repo.Commit(tag, fmt.Sprint(rounds))
	}
	w.use(repo)
}

func (w *workspace) makeLargeBuild(megabytes int) {
	repo := llvmtest.NewQuickRepo(w)
	repo.Commit("first", "1")
	repo.Commit("last", "1")
	w.use(repo)
	opt := check(os.OpenFile(filepath.Join(w.dir, "first/build/bin/opt"), os.O_WRONLY|os.O_APPEND, 0))(w.B)
	defer opt.Close()
	check(io.CopyN(opt, rand.NewChaCha8([32]byte{}), int64(megabytes)*1e6))(w.B)
}

// makeCrash hides one function that the last commit crashes on among others.
func (w *workspace) makeCrash(bystanders int) {
	w.writeModules(1)
	var text strings.Builder
	for i := range bystanders + 1 {
		name := fmt.Sprint("other", i)
		if i == bystanders/2 {
			name = "trouble"
		}
		fmt.Fprintf(&text, "define i32 @%s(i32 %%x) {\n  %%y = mul i32 %%x, %d\n  ret i32 %%y\n}\n", name, i)
	}
	w.write("crash.ll", text.String())
	repo := llvmtest.NewQuickRepo(w)
	repo.Commit("first", "1")
	repo.Quick(`if (has("trouble")) abort()`)
	repo.Commit("last", "1")
	w.use(repo)
}

// compilerWith makes an opt whose functions form a random call tree, each hold some memory, and together
// run about so many instructions on a file. The last commit adds a line to the function at the top, and moves
// a variable whose address decides a little of the cost.
func compilerWith(addedLine string, instructions int) func(w *workspace, functions int) {
	return func(w *workspace, functions int) {
		w.writeModules(4)
		random, callees := seeded(), make([]string, functions)
		for i := 1; i < functions; i++ {
			callees[random.IntN(i)] += fmt.Sprintf("  step%d();\n", i)
		}
		var text strings.Builder
		text.WriteString("#include <stdlib.h>\n" +
			"#define WAIT(times) for (long i = 0; i < times; i++) asm volatile(\".rept 97\\nnop\\n.endr\")\n" +
			"static void hold(void) { *(volatile char *)malloc(4000) = 1; }\n" +
			"extern char key;\nvoid probe(void) { WAIT(6000 + ((long)&key >> 4 ^ (long)&key >> 9) % 8 * 500); }\n")
		for i, calls := range slices.Backward(callees) {
			fmt.Fprintf(&text, "void step%d(void) {\n  hold();\n  WAIT(%d);\n%s}\n", i, instructions/100/functions, calls)
		}
		repo := llvmtest.NewQuickRepo(w)
		repo.Quick("for (volatile long i = 0; i < size; i++);") // so that files differ in their counts
		commit := func(tag string, padding int, line string) {
			llvmtest.Write(w, repo.Dir, "work.c", fmt.Sprintf(
				"%schar padding[%d] = {1}, key = 1;\nvoid work(void) {\n  probe();\n  step0();\n%s}\n", &text, padding, line))
			repo.Commit(tag, "1")
		}
		commit("first", 1, "")
		commit("last", 65, "  "+addedLine+"\n")
		w.use(repo)
	}
}
