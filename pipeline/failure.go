package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"tracker/pipeline/toolchain"
	"tracker/store"
)

// A Failure is the error for one file on which a tool did not succeed.
type Failure struct {
	Status  store.Status
	Message string
	// Transient failures come from outside, and say nothing about the next run.
	Transient bool
}

func (f *Failure) Error() string { return f.Message }

func errorFailure(message string) *Failure { return &Failure{Status: store.Error, Message: message} }

var outsideSignals = []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGXCPU, syscall.SIGXFSZ}

// failed describes a run that a signal ended, or else that exited with a failure.
func (r *Runner) failed(exitCode int, signal syscall.Signal, stderr Buffer) error {
	tail, err := stderr.Tail()
	if err != nil {
		return err
	}
	// A damaged copy is not the compiler's doing, and would fail on every other file too.
	if err := r.Tools.CheckIntact(); err != nil {
		return err
	}
	complaint := Complaint(r.nameFrames(tail))
	status, ending := store.Error, fmt.Sprintf("exit status %d", exitCode)
	if signal != 0 {
		status, ending = store.Crash, "killed by "+unix.SignalName(signal)
		if site := crashSite(complaint); site != "" {
			ending += " in " + site
		}
	}
	if toolchain.DriverCrash.MatchString(tail) {
		status = store.Crash
	}
	if signal != 0 || complaint == "" {
		complaint = strings.TrimSpace(complaint + "\n" + ending)
	}
	transient := slices.Contains(outsideSignals, signal) || toolchain.MachineFault.MatchString(complaint)
	return &Failure{Status: status, Message: complaint, Transient: transient}
}

// timedOut describes a run that was ended at its limit.
func timedOut(limit time.Duration) *Failure {
	return &Failure{Status: store.Timeout, Message: fmt.Sprintf("still running after %v; --timeout sets the limit", limit.Round(time.Millisecond))}
}
