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

// A Failure is the error for one file on which opt did not succeed.
type Failure struct {
	Status  store.Status
	Message string
	// Transient failures come from outside, and say nothing about the next run.
	Transient bool
}

func (f *Failure) Error() string { return f.Message }

var outsideSignals = []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGXCPU, syscall.SIGXFSZ}

// Failed describes a run that a signal ended, or else that exited with a failure.
func Failed(exitCode int, signal syscall.Signal, stderr Buffer) error {
	tail, err := stderr.Tail()
	if err != nil {
		return err
	}
	complaint := Complaint(tail)
	status, ending := store.Error, fmt.Sprintf("exit status %d", exitCode)
	if signal != 0 {
		status, ending = store.Crash, "killed by "+unix.SignalName(signal)
	}
	if signal != 0 || complaint == "" {
		complaint = strings.TrimSpace(complaint + "\n" + ending)
	}
	transient := slices.Contains(outsideSignals, signal) || toolchain.MachineFault.MatchString(complaint)
	return &Failure{Status: status, Message: complaint, Transient: transient}
}

// TimedOut describes a run that was ended at its limit.
func TimedOut(limit time.Duration) *Failure {
	return &Failure{Status: store.Timeout, Message: fmt.Sprintf("still running after %v; --timeout sets the limit", limit.Round(time.Millisecond))}
}
