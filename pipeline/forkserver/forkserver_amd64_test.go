package forkserver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"tracker/counter"
	"tracker/pipeline/toolchain/llvmtest"
)

// The filter prints its folder, the ID that it had at start-up, and its line of input.
const filter = `#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static void *idle(void *unused) { pause(); return unused; }
int main(int argc, char **argv) {
  char line[99] = "";
  pthread_t thread;
  int first = getpid();
  if (!strcmp(argv[1], "opens")) fopen(argv[0], "r");
  if (!strcmp(argv[1], "spawns")) pthread_create(&thread, 0, idle, 0);
  if (!strcmp(argv[1], "exits")) return 7;
  if (!strcmp(argv[1], "warns")) fputs("warning ", stderr);
  fgets(line, sizeof line, stdin);
  dprintf(1, "%s %d %s", getcwd(0, 0), first, line);
  fputs(line, stderr);
  if (!strcmp(line, "abort")) abort();
  if (!strcmp(line, "hang")) pause();
  return !strcmp(line, "fail") * 3;
}
`

type fixture struct {
	*testing.T
	pool    Pool
	program string
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, program: filepath.Join(t.TempDir(), "filter")}
	llvmtest.Run(t, filter, "gcc", "-pthread", "-x", "c", "-", "-o", f.program)
	return f
}

func (f *fixture) command(mode, input string) counter.Command {
	dir, err := filepath.EvalSymlinks(f.TempDir())
	llvmtest.Must(f, err)
	open := func(name, content string) *os.File {
		file, err := os.OpenFile(llvmtest.Write(f, dir, name, content), os.O_RDWR, 0)
		llvmtest.Must(f, err)
		f.Cleanup(func() { file.Close() })
		return file
	}
	return counter.Command{Path: f.program, Args: []string{f.program, mode}, Dir: dir,
		Stdin: open("in", input), Stdout: open("out", ""), Stderr: open("err", "")}
}

func (f *fixture) warmUp(mode string) {
	for range plainRuns {
		if err := f.pool.Run(f.Context(), "filter", f.command(mode, "")); err != ErrNotForked {
			f.Fatalf("an early run gave %v", err)
		}
	}
}

func content(file *os.File) string {
	written, _ := os.ReadFile(file.Name())
	return string(written)
}

func templateOf(cmd counter.Command) (id int) {
	id, _ = strconv.Atoi(strings.Fields(strings.TrimPrefix(content(cmd.Stdout), cmd.Dir))[0])
	return id
}

func TestEachCopyHasItsOwnStreamsAndFolder(t *testing.T) {
	f := newFixture(t)
	for mode, warning := range map[string]string{"plain": "", "warns": "warning "} {
		f.warmUp(mode)
		llvmtest.Must(t, f.pool.Run(t.Context(), "filter", f.command(mode, "")))
		var runs errgroup.Group
		var commands []counter.Command
		for i := range 20 {
			cmd := f.command(mode, fmt.Sprint(i))
			commands = append(commands, cmd)
			runs.Go(func() error { return f.pool.Run(t.Context(), "filter", cmd) })
		}
		llvmtest.Must(t, runs.Wait())
		for i, cmd := range commands {
			want := fmt.Sprint(cmd.Dir, " ", templateOf(commands[0]), " ", i)
			if content(cmd.Stdout) != want || content(cmd.Stderr) != warning+fmt.Sprint(i) {
				t.Errorf("%s: got %q and %q, want %q", mode, content(cmd.Stdout), content(cmd.Stderr), want)
			}
		}
	}
}

func TestACopyEndsAsAPlainRunWould(t *testing.T) {
	f := newFixture(t)
	f.warmUp("plain")
	for input, want := range map[string]string{"fail": "exit status 3", "abort": "aborted", "hang": "killed"} {
		cmd, ended := f.command("plain", input), make(chan error)
		ctx, cancel := context.WithCancel(t.Context())
		go func() { ended <- f.pool.Run(ctx, "filter", cmd) }()
		if input == "hang" {
			llvmtest.Await(t, "the copy", func() bool { return content(cmd.Stderr) != "" })
			cancel()
		}
		if err := <-ended; !errors.As(err, new(*exec.ExitError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", input, err)
		}
		cancel()
	}
}

func TestAProcessThatCannotBeCopiedIsLeftToTheCaller(t *testing.T) {
	f := newFixture(t)
	for _, mode := range []string{"opens", "spawns", "exits"} {
		f.warmUp(mode)
		for range 2 {
			cmd := f.command(mode, "a")
			if err := f.pool.Run(t.Context(), "filter", cmd); err != ErrNotForked || content(cmd.Stdout) != "" {
				t.Errorf("%s: got %v and %q", mode, err, content(cmd.Stdout))
			}
		}
	}
}

func TestAKilledTemplateIsReplaced(t *testing.T) {
	f := newFixture(t)
	f.warmUp("plain")
	first := f.command("plain", "a")
	llvmtest.Must(t, f.pool.Run(t.Context(), "filter", first))
	llvmtest.Must(t, syscall.Kill(templateOf(first), syscall.SIGKILL))
	llvmtest.Await(t, "another template", func() bool {
		cmd := f.command("plain", "b")
		err := f.pool.Run(t.Context(), "filter", cmd)
		if err != nil && (err != ErrNotForked || content(cmd.Stdout) != "") {
			t.Fatalf("got %v and %q", err, content(cmd.Stdout))
		}
		return err == nil && templateOf(cmd) != templateOf(first)
	})
}
