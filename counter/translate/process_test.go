//go:build linux && amd64

package translate

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"tracker/counter"
	"tracker/counter/codecache"
	"tracker/counter/countertest"
)

// TestMain lets the test binary stand in for a separate tracker process.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "count" {
		os.Exit(m.Run())
	}
	c, _ := New()
	result, err := c.Count(context.Background(), counter.Command{Path: os.Args[2], Args: os.Args[2:], Stdout: os.Stdout, Isolated: true})
	fmt.Println(result.Instructions, err)
}

func TestSameCountWhereAddressesCannotBePinned(t *testing.T) {
	program, self := compile(t, "entropy.c"), must(os.Executable())
	alone := count(t, translating(t, eager), program)
	want := fmt.Sprintln(alone.output+fmt.Sprint(alone.Instructions), nil)
	docker := compile(t, "docker.c")
	for _, wrapper := range [][]string{
		{docker},
		{
			"/usr/bin/env", fmt.Sprint("DENY=", unix.SYS_SECCOMP),
			fmt.Sprint("FLAGS=", unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW), docker,
		},
		{"/bin/sh", "-c", `trap '' INT HUP; ulimit -s $(ulimit -H -s); exec "$@"`, "sh"},
	} {
		if got := native(t, append(wrapper, self, "count", program)...); got.output != want {
			t.Errorf("under %s: %+v, want\n%s", wrapper[0], got, want)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestMissingPermissionsAreNamed(t *testing.T) {
	docker, self := compile(t, "docker.c"), must(os.Executable())
	for denied, message := range map[int]string{unix.SYS_PTRACE: "ptrace is forbidden", unix.SYS_SECCOMP: "needs seccomp filters"} {
		got := native(t, "/usr/bin/env", fmt.Sprint("DENY=", denied), docker, self, "count", "/bin/true")
		if !strings.Contains(got.output, message) {
			t.Errorf("got %q, want %q", got.output, message)
		}
	}
}

// family is a process tree that prints a line, and holds its output open until all of it is dead.
var family = []string{"/bin/sh", "-c", "(sleep 1000 & sleep 1000) & (while :; do :; done) & echo started; wait"}

func TestCancellingKillsTheTree(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		bufio.NewReader(reader).ReadString('\n')
		cancel()
	}()
	_, err = translating(t, eager).Count(ctx, counter.Command{Path: family[0], Args: family, Stdout: writer})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	writer.Close()
	io.Copy(io.Discard, reader)
}

func TestKillingTheTracerKillsTheTree(t *testing.T) {
	tracer := exec.Command(must(os.Executable()), append([]string{"count"}, family...)...)
	output := bufio.NewReader(must(tracer.StdoutPipe()))
	if err := tracer.Start(); err != nil {
		t.Fatal(err)
	}
	if line, _ := output.ReadString('\n'); line != "started\n" {
		t.Errorf("got %q", line)
	}
	tracer.Process.Kill()
	io.Copy(io.Discard, output)
	tracer.Wait()
}

func TestNobodyElseCanWriteTheCache(t *testing.T) {
	cache := must(codecache.New(codecache.DefaultLimits, codecache.Plain))
	defer cache.Close()
	file := must(os.OpenFile(fmt.Sprint("/proc/self/fd/", cache.FD()), os.O_RDWR, 0))
	defer file.Close()
	_, writeErr := file.Write([]byte{0})
	_, mapErr := unix.Mmap(int(file.Fd()), 0, pageSize, readWrite, unix.MAP_SHARED)
	readOnly := must(unix.Mmap(int(file.Fd()), 0, pageSize, unix.PROT_READ, unix.MAP_SHARED))
	defer unix.Munmap(readOnly)
	for how, err := range map[string]error{
		"write": writeErr, "mmap": mapErr, "mprotect": unix.Mprotect(readOnly, readWrite), "truncate": file.Truncate(0),
	} {
		if !errors.Is(err, os.ErrPermission) {
			t.Errorf("%s: got %v", how, err)
		}
	}
}

func TestOptUnderTheCounter(t *testing.T) {
	t.Parallel()
	opt, c := installedOpt(t), translating(t, codecache.Limits{Code: codecache.DefaultLimits.Code, Reoptimize: 1 << 26})
	inputs := must(filepath.Glob(must(filepath.Abs("../../corpus/starter/bitcode/*/*.bc"))))
	args := []string{opt, "-passes=default<O3>", "-S", inputs[0]}
	first := count(t, c, args...)
	if first.behaviour() != native(t, args...) || first.ExitCode != 0 {
		t.Errorf("the output differs from a native run's: %+v", first)
	}
	if again := count(t, c, args...); again != first {
		t.Errorf("counted %d, then %d", first.Instructions, again.Instructions)
	}

	crash := "trigger-crash"
	if strings.Contains(native(t, opt, "-print-passes").output, "trigger-crash-module") {
		crash += "-module"
	}
	crashed := count(t, c, opt, "-passes="+crash, "-disable-output", inputs[0])
	if crashed.Signal == 0 || !strings.Contains(crashed.output, "Stack dump:") || !strings.Contains(crashed.output, "runPassPipeline") {
		t.Errorf("no crash report: %+v", crashed)
	}
}

func TestKillsWithinTheTreeLoseNoCount(t *testing.T) {
	c := translating(t, eager)
	idle := count(t, c, "/bin/sh", "-c", ":").Instructions
	// Each victim is killed at another point of its start, often while the tracer holds it.
	script := "for i in $(seq 150); do sleep 100 & j=0; while [ $j -lt $((i * 8)) ]; do j=$((j + 1)); done; kill -9 $!; done; wait"
	if got := count(t, c, "/bin/sh", "-c", script); got.ExitCode != 0 || got.Instructions < 100*idle || got.Instructions > 1<<32 {
		t.Errorf("got %+v, and %d for an idle shell", got, idle)
	}
}

func TestAnIsolatedCommandCannotTellWhereItIs(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	if err := errors.Join(os.Symlink(elsewhere, filepath.Join(dir, "link")), os.WriteFile(filepath.Join(elsewhere, "f"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	out := must(os.Create(filepath.Join(t.TempDir(), "output")))
	defer out.Close()
	script := "pwd -P; realpath link/f; readlink /proc/self/fd/0 <link/f"
	must(translating(t, eager).Count(t.Context(), counter.Command{Path: "/bin/sh", Args: []string{"sh", "-c", script}, Dir: dir, Stdout: out, Isolated: true}))
	if got := string(must(os.ReadFile(out.Name()))); got != "/proc/self/cwd\n/proc/self/cwd/link/f\n/proc/self/cwd/link/f\n" {
		t.Errorf("got %q", got)
	}
}

func TestFiles(t *testing.T) {
	if listing, plain := countertest.ListFiles(t, translating(t, eager), true); listing != plain {
		t.Errorf("counted %d with the list, and %d without", listing, plain)
	}
}

func TestRacesWithinTheTree(t *testing.T) {
	program := compile(t, "races.c")
	for _, race := range []string{"threads", "fork", "heap", "continue", "mmap"} {
		t.Run(race, func(t *testing.T) {
			t.Parallel()
			if got := count(t, translating(t, codecache.DefaultLimits), program, race); got.ExitCode != 0 || got.output != "done\n" {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestAProgramSeesItsOwnCPUsUnlessIsolated(t *testing.T) {
	self := native(t, must(os.Executable()), "count", "/usr/bin/nproc")
	out := must(os.Create(filepath.Join(t.TempDir(), "output")))
	defer out.Close()
	must(translating(t, eager).Count(t.Context(), counter.Command{Path: "/usr/bin/nproc", Args: []string{"nproc"}, Stdout: out}))
	if got := string(must(os.ReadFile(out.Name()))); got != native(t, "/usr/bin/nproc").output || !strings.HasPrefix(self.output, "1\n") {
		t.Errorf("got %q, and isolated %q", got, self.output)
	}
}
