package pipeline

import (
	"fmt"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"tracker/internal/proc"
	"tracker/measure"
	"tracker/pipeline/toolchain"
)

// A Failure is the error for one file on which a tool did not succeed.
type Failure struct {
	Status  measure.Status
	Message string
	// Transient is set where a resource limit that the tracker inherited ended
	// the run. That would happen again, and is still not the compiler's doing.
	Transient bool
	// OutOfMemory is set if the tool was stopped for its memory.
	OutOfMemory *proc.OutOfMemory

	attachments []string // the kinds of metadata that the tool's whole complaint shows
}

func (f *Failure) Error() string { return f.Message }

// isRejection reports whether opt said that a module is invalid. For one with debug info, the reader aborts to say so.
func (f *Failure) isRejection() bool {
	return f.Status == measure.Error && f.OutOfMemory == nil || strings.Contains(f.Message, "Broken module found")
}

func errorFailure(message string) *Failure { return &Failure{Status: measure.Error, Message: message} }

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
	status, ending := measure.Error, fmt.Sprintf("exit status %d", exitCode)
	if signal != 0 {
		status, ending = measure.Crash, "killed by "+unix.SignalName(signal)
		if site := crashSite(complaint); site != "" {
			ending += " in " + site
		}
	}
	if toolchain.DriverCrash.MatchString(tail) {
		status = measure.Crash
	}
	if signal != 0 || complaint == "" {
		complaint = strings.TrimSpace(complaint + "\n" + ending)
	}
	transient := signal == syscall.SIGXCPU || signal == syscall.SIGXFSZ
	return &Failure{Status: status, Message: complaint, Transient: transient, attachments: attachmentsIn(tail)}
}
