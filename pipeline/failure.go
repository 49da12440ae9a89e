package pipeline

import (
	"fmt"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"tracker/internal/proc"
	"tracker/measure"
	"tracker/pipeline/ir"
	"tracker/pipeline/toolchain"
)

// A Failure is the error for one file on which a tool failed.
type Failure struct {
	Status  measure.Status
	Message string
	// Transient is set if an rlimit that the tracker inherited ended the run.
	// Such a failure would repeat, but is not the compiler's fault.
	Transient bool
	// OutOfMemory is set if the tool was killed for exceeding the memory limit.
	OutOfMemory *proc.OutOfMemory

	metadataKinds []string // on the instructions that the tool printed to stderr
}

func (f *Failure) Error() string { return f.Message }

// isRejection reports whether opt found a module invalid. If the module has debug info, opt's reader aborts.
func (f *Failure) isRejection() bool {
	return f.Status == measure.Error && f.OutOfMemory == nil || strings.Contains(f.Message, "Broken module found")
}

func errorFailure(message string) *Failure { return &Failure{Status: measure.Error, Message: message} }

// failureOf describes a run that a signal killed, or that exited with a nonzero status.
func (r *Runner) failureOf(exitCode int, signal syscall.Signal, stderr Buffer) error {
	tail, err := stderr.Tail()
	if err != nil {
		return err
	}
	// A damaged copy of the toolchain is not the compiler's fault, and would fail on every file.
	if err := r.Tools.CheckIntact(); err != nil {
		return err
	}
	summary := StderrSummary(r.symbolize(tail))
	status, ending := measure.Error, fmt.Sprintf("exit status %d", exitCode)
	if signal != 0 {
		status, ending = measure.Crash, "killed by "+unix.SignalName(signal)
		if site := crashSite(summary); site != "" {
			ending += " in " + site
		}
	}
	if toolchain.DriverCrash.MatchString(tail) {
		status = measure.Crash
	}
	if signal != 0 || summary == "" {
		summary = strings.TrimSpace(summary + "\n" + ending)
	}
	transient := signal == syscall.SIGXCPU || signal == syscall.SIGXFSZ
	return &Failure{Status: status, Message: summary, Transient: transient, metadataKinds: ir.MetadataKinds(tail)}
}
