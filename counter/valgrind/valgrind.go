// Package valgrind counts with cachegrind, on any CPU that valgrind knows.
package valgrind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tracker/counter"
	"tracker/counter/ptrace"
)

// Name selects this counter.
const Name = "valgrind"

// A Counter runs each command under cachegrind.
type Counter struct {
	path, identity string
}

// New fails, with the reason, if valgrind is not installed.
func New() (*Counter, error) {
	path, err := exec.LookPath("valgrind")
	if err != nil {
		return nil, errors.New("valgrind is not installed: install the valgrind package")
	}
	// Debian's is a shell script, which would put the working folder into the environment.
	if _, err := os.Stat(path + ".bin"); err == nil {
		path += ".bin"
	}
	version, err := exec.Command(path, "--version").Output()
	if err != nil {
		return nil, fmt.Errorf("%s --version: %w", path, err)
	}
	cpu, err := counter.HostCPU()
	return &Counter{path, strings.TrimSpace(string(version)) + "/" + cpu}, err
}

func (c *Counter) Profiles() bool   { return false }
func (c *Counter) Name() string     { return Name }
func (c *Counter) Identity() string { return c.identity }
func (c *Counter) Flush() error     { return nil }

var summary = regexp.MustCompile(`(?m)^summary: (\d+)`)

// Count gives the program its path as argv[0], as valgrind always does.
func (c *Counter) Count(ctx context.Context, cmd counter.Command) (counter.Result, error) {
	dir, err := os.MkdirTemp("", "cachegrind")
	if err != nil {
		return counter.Result{}, err
	}
	defer os.RemoveAll(dir)
	counts, log := filepath.Join(dir, "counts"), filepath.Join(dir, "log")
	literal := strings.NewReplacer("%", "%%").Replace
	process := newProcess(cmd)
	cmd.Args = append([]string{
		c.path, "--command-line-only=yes", "--tool=cachegrind", "--cache-sim=no", "--vgdb=no", "--quiet",
		"--cachegrind-out-file=" + literal(counts), "--log-file=" + literal(log), "--", cmd.Path,
	}, cmd.Args[1:]...)
	cmd.Path = c.path
	result, err := ptrace.Run(ctx, cmd, 0, process.handle)
	if err != nil {
		return counter.Result{}, err
	}
	report, _ := os.ReadFile(counts)
	match := summary.FindSubmatch(report)
	if match == nil {
		text, _ := os.ReadFile(log)
		return counter.Result{}, &counter.Refusal{
			Program: process.program, Process: 1,
			Reason: fmt.Sprintf("valgrind ended with no count, and logged %q", text[max(0, len(text)-500):]),
			Remedy: "before 3.20 it cannot read clang's DWARF 5, so strip, build with -gdwarf-4, or change --counter",
		}
	}
	result.Files, result.Probed = process.files.Paths()
	result.Files = slices.DeleteFunc(result.Files, isPreloaded)
	result.Instructions, err = strconv.ParseUint(string(match[1]), 10, 64)
	return result, err
}

// isPreloaded recognises the library that valgrind has the program's loader open.
func isPreloaded(path string) bool { return strings.HasPrefix(filepath.Base(path), "vgpreload_") }

// A process is valgrind's launcher, and then cachegrind with the program inside it.
type process struct {
	program    string
	counting   bool // the launcher is done
	files      *ptrace.FileList
	valgrindPC uint64
}

func newProcess(cmd counter.Command) *process {
	p := &process{program: cmd.Path, files: ptrace.NewFileList(cmd)}
	if p.files != nil {
		p.files.Skip = p.isValgrindCall
	}
	return p
}

// isValgrindCall tells valgrind's own opens from the program's by the pc: valgrind makes its own with one syscall
// instruction, and forwards the program's, which may block, with another. The first open is valgrind's, since the
// program is not loaded yet. The log of --trace-syscalls would not do: it does not quote paths, and a bad pointer
// crashes it. The list of files thus lacks what valgrind emulates: a failed exec, a few files in /proc/self, and
// openat2 if it does not know that call.
func (p *process) isValgrindCall(call ptrace.Call) bool {
	if p.counting && p.valgrindPC == 0 {
		p.valgrindPC = call.PC
	}
	return !p.counting || call.PC == p.valgrindPC
}

// handle refuses what cachegrind would miscount: after a fork it counts the parent's earlier instructions twice,
// and at an exec it drops its count.
func (p *process) handle(tree *ptrace.Tree, stop ptrace.Stop) error {
	another := p.counting && stop.Kind == ptrace.Exec
	if p.counting && stop.Kind == ptrace.Spawn {
		process, err := stop.Other.Status("Tgid", 10)
		another = err == nil && ptrace.Thread(process) != tree.Root
	}
	if another {
		return &counter.Refusal{
			Program: p.program,
			Reason:  "it starts another process or program, and valgrind counts only one",
			Remedy:  "use --counter translate or perf",
		}
	}
	if stop.Kind == ptrace.Exec {
		executable, _ := os.Readlink(stop.Thread.ProcPath("exe"))
		p.counting = strings.HasPrefix(filepath.Base(executable), "cachegrind")
	}
	return p.files.Continue(stop)
}
