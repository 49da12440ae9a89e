package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"tracker/internal/proc"
	"tracker/store/cache"
)

// Limits protect the machine, so they hold for the whole process. Zero selects the default.
type Limits struct {
	Memory       int64         // bytes, of all running tools together
	BuildTimeout time.Duration // a build's timeout; if set, also its idle timeout
}

var buildTimeout atomic.Int64

// SetLimits applies to the tools and builds that start from now on.
func SetLimits(l Limits) {
	proc.SetMemoryLimit(l.Memory)
	buildTimeout.Store(int64(l.BuildTimeout))
}

const defaultBuildTimeout = 24 * time.Hour

// These are variables so that tests can lower them.
var (
	maxIdleTime       = time.Hour
	maxLog      int64 = 1 << 30
)

// An limitError says which limit a build has exceeded.
type limitError struct{ error }

// A limitedLog stops the build when the log is too large, or cannot be written.
type limitedLog struct {
	file     *os.File
	stop     context.CancelCauseFunc
	size     atomic.Int64
	diskFull bool // according to the build's output
}

func (l *limitedLog) Write(p []byte) (int, error) {
	l.diskFull = l.diskFull || cache.SaysDiskFull(string(p))
	if l.size.Add(int64(len(p))) > maxLog {
		l.stop(limitError{fmt.Errorf("it printed more than %d MiB; make --build quieter", maxLog>>20)})
	} else if _, err := l.file.Write(p); err != nil {
		l.stop(err)
	}
	return len(p), nil
}

// stopIfHung enforces the timeouts of the build that runs in a session, until ctx ends.
func (l *limitedLog) stopIfHung(ctx context.Context, session int) {
	given := time.Duration(buildTimeout.Load())
	timeout, idleTimeout := cmp.Or(given, defaultBuildTimeout), cmp.Or(given, maxIdleTime)
	type progress struct {
		printed int64
		cpu     time.Duration
	}
	last, lastMoved := progress{}, time.Now()
	deadline, poll := time.After(timeout), time.Tick(maxIdleTime/60)
	for {
		select {
		case <-ctx.Done():
			return
		case <-deadline:
			l.stop(limitError{fmt.Errorf("it was still running after %v; --build-timeout sets the limit", timeout)})
		case <-poll:
			if now := (progress{l.size.Load(), proc.SessionCPU(session)}); now != last {
				last, lastMoved = now, time.Now()
			} else if time.Since(lastMoved) > idleTimeout {
				l.stop(limitError{fmt.Errorf("it printed nothing and used no CPU for %v; "+
					"if its work is done elsewhere, give it time with --build-timeout", idleTimeout)})
			}
		}
	}
}

// runLogged runs a step of a build or an installation, and returns its status.
// A step that exceeds a limit is killed, and the log says why. A full disk is an error.
func (p *Provider) runLogged(ctx context.Context, cmd *exec.Cmd, logPath string) (status int, err error) {
	file, err := openLog(logPath)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	log := &limitedLog{file: file, stop: stop}
	cmd.Stdout, cmd.Stderr = log, log
	status, err = proc.RunSession(ctx, cmd, func(session int) { go log.stopIfHung(ctx, session) })
	if limit, exceeded := errors.AsType[limitError](context.Cause(ctx)); exceeded {
		return 128 + int(syscall.SIGKILL), appendLine(logPath, "\ntracker: stopped, because "+limit.Error())
	}
	if err != nil && ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	if err != nil {
		return 0, err
	}
	// Not every tool says why it failed, or notices that its output was cut short.
	if status != 0 && log.diskFull || p.Data.DiskFull() {
		return 0, fmt.Errorf("the build whose log is %s ran out of room: %w", logPath, syscall.ENOSPC)
	}
	return status, nil
}
