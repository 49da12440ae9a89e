package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"tracker/internal/proc"
	"tracker/store"
)

const defaultBuildTime = 24 * time.Hour

// Variables, so that tests need not wait or write as much.
var (
	maxIdleTime       = time.Hour
	maxLog      int64 = 1 << 30
)

// An limitError says which limit a build has passed.
type limitError struct{ error }

// A limitedLog ends the build when it can take no more.
type limitedLog struct {
	file     *os.File
	stop     context.CancelCauseFunc
	size     atomic.Int64
	diskFull bool // the build has said so
}

func (l *limitedLog) Write(p []byte) (int, error) {
	l.diskFull = l.diskFull || store.SaysDiskFull(string(p))
	if l.size.Add(int64(len(p))) > maxLog {
		l.stop(limitError{fmt.Errorf("it printed more than %d MiB; make --build quieter", maxLog>>20)})
	} else if _, err := l.file.Write(p); err != nil {
		l.stop(err)
	}
	return len(p), nil
}

// stopIfHung watches the build that leads a session, until ctx ends.
func (l *limitedLog) stopIfHung(ctx context.Context, session int) {
	given := time.Duration(buildTimeLimit.Load())
	limit, idleLimit := cmp.Or(given, defaultBuildTime), cmp.Or(given, maxIdleTime)
	type progress struct {
		printed int64
		cpu     time.Duration
	}
	last, lastMoved := progress{}, time.Now()
	for end, looks := time.After(limit), time.Tick(maxIdleTime/60); ; {
		select {
		case <-ctx.Done():
			return
		case <-end:
			l.stop(limitError{fmt.Errorf("it was still running after %v; --build-timeout sets the limit", limit)})
		case <-looks:
			if now := (progress{l.size.Load(), sessionCPU(session)}); now != last {
				last, lastMoved = now, time.Now()
			} else if time.Since(lastMoved) > idleLimit {
				l.stop(limitError{fmt.Errorf("it printed nothing and used no CPU for %v; if its work is done elsewhere, give it time with --build-timeout", idleLimit)})
			}
		}
	}
}

// startLog makes an empty log, and keeps it from eviction.
func (p *Provider) startLog(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(path, nil, 0o666); err != nil {
		return err
	}
	_, err := p.Data.Hold(path)
	return err
}

// runLogged runs a step of a build or an installation, and returns its status.
// One that passes a limit is killed, and its log says why. A full disk is an error.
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
	if limit, passed := errors.AsType[limitError](context.Cause(ctx)); passed {
		return 128 + int(syscall.SIGKILL), appendLine(logPath, "\ntracker: stopped, because "+limit.Error())
	}
	if err != nil {
		return 0, cmp.Or(context.Cause(ctx), err)
	}
	// Not every tool says why it failed, or notices that its output was cut short.
	if status != 0 && log.diskFull || p.Data.DiskFull() {
		return 0, fmt.Errorf("the build whose log is %s ran out of room: %w", logPath, syscall.ENOSPC)
	}
	return status, nil
}
