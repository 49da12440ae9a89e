package proc

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// startScript returns once a shell in dir has run setup. The shell then blocks.
func startScript(t *testing.T, dir, setup string) (cmd *exec.Cmd, stderr *os.File) {
	t.Helper()
	stderr, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { stderr.Close() })
	cmd = exec.Command("/bin/sh", "-c", setup+"\necho earlier >&2; echo; while :; do read -r _; done")
	cmd.Dir, cmd.Stderr = dir, stderr
	_, inErr := cmd.StdinPipe()
	ready, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cmd.Process.Kill() })
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	return cmd, stderr
}

// waitFor is like a meter, to which the way that a tool ends is no error.
func waitFor(cmd *exec.Cmd) func(context.Context) error {
	return func(ctx context.Context) error {
		defer context.AfterFunc(ctx, func() { cmd.Process.Kill() })()
		cmd.Wait()
		return ctx.Err()
	}
}

func TestATimeoutIsTheSameWhateverTheHandlerDoes(t *testing.T) {
	for name, test := range map[string]struct{ setup, want string }{
		"absent":       {"", ""},
		"ignores":      {"trap '' XCPU", ""},
		"returns":      {"trap 'echo stack >&2' XCPU", "stack\n"},
		"exits with 0": {"trap 'echo stack >&2; exit 0' XCPU", "stack\n"},
		"raises":       {"ulimit -Sc $(ulimit -Hc); trap 'echo stack >&2; trap - XCPU; kill -XCPU $$' XCPU", "stack\n"},
		"deadlocks":    {"trap 'read -r _' XCPU", ""},
		"stops":        {"trap 'kill -STOP $$' XCPU", ""},
		"never ends":   {"trap 'while :; do echo stack >&2; done' XCPU", "stack\n"},
		"grows":        {"trap 'x=x; for i in $(seq 26); do x=$x$x; done; sleep 0.7; echo late >&2' XCPU", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			cmd, stderr := startScript(t, dir, test.setup)
			usage, dump, err := WithLimitsAndDump(t.Context(), dir, time.Millisecond, stderr, waitFor(cmd))
			if !errors.As(err, new(*OutOfTime)) || usage.Time > 2*maxGap || usage.Memory > dumpGrowth {
				t.Errorf("got %v after %+v", err, usage)
			}
			var text string
			if dump != nil {
				text = dump.Text
			}
			if !strings.HasPrefix(text, test.want) || test.want == "" && text != "" {
				t.Errorf("the dump is %.100q, want %q", text, test.want)
			}
			if cmd.ProcessState.Sys().(syscall.WaitStatus).CoreDump() {
				t.Error("it dumped core")
			}
		})
	}
}

func TestAStoppedToolIsNotAwaitedForItsDump(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cmd, stderr := startScript(t, dir, "trap 'echo stack >&2' XCPU")
	var status syscall.WaitStatus
	cmd.Process.Signal(syscall.SIGSTOP)
	if _, err := syscall.Wait4(cmd.Process.Pid, &status, syscall.WUNTRACED, nil); err != nil {
		t.Fatal(err)
	}
	if dump := requestDump(dir, stderr, nil); dump == nil || dump.Text != "" {
		t.Errorf("got %+v", dump)
	}
}
