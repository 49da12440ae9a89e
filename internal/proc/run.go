// Package proc runs child processes that never outlive the tracker, and limits their time and memory.
package proc

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// RunTied runs a command that is killed if the tracker dies. The command must start no children.
func RunTied(cmd *exec.Cmd) error {
	// Pdeathsig fires when the forking thread exits, so pin that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd.Run()
}

// Output runs cmd as RunTied does and returns its stdout. If cmd fails, the error holds its stderr.
func Output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := RunTied(cmd)
	if err != nil && stderr.Len() > 0 {
		err = errors.New(strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSuffix(stdout.String(), "\n"), err
}

//go:embed watchdog.sh
var watchdog string

// RunWatched runs a command that may start children, and returns its exit status as a shell would.
// Every descendant is killed when the command exits, when ctx ends, or when the tracker dies.
// Only the command's Args, Dir, Env, Stdout and Stderr are used.
func RunWatched(ctx context.Context, command *exec.Cmd) (status int, err error) {
	return RunSession(ctx, command, func(int) {})
}

// RunSession is RunWatched, and also passes the ID of the new session to started.
func RunSession(ctx context.Context, command *exec.Cmd, started func(session int)) (status int, err error) {
	statusIn, statusOut, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer statusIn.Close()
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", watchdog, "watchdog"}, command.Args...)...)
	cmd.Dir, cmd.Env = command.Dir, command.Env
	cmd.Stdout, cmd.Stderr = command.Stdout, command.Stderr
	cmd.ExtraFiles = []*os.File{statusOut}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// A daemon that has left the session, such as a compiler cache's, may hold the output open.
	cmd.WaitDelay = 10 * time.Second
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		cmd.Cancel = lifeline.Close
		err = cmd.Start()
	}
	statusOut.Close()
	if err != nil {
		return 0, err
	}
	started(cmd.Process.Pid)
	_, err = fmt.Fscan(statusIn, &status)
	lifeline.Close()
	if waitErr := cmd.Wait(); !errors.Is(waitErr, exec.ErrWaitDelay) {
		err = errors.Join(err, waitErr)
	}
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	if err != nil {
		return 0, fmt.Errorf("%s was killed from outside: %w", command.Args[0], err)
	}
	return status, nil
}

// Cwd names a process's working directory by a path that is the same wherever that directory is.
const Cwd = "/proc/self/cwd"
