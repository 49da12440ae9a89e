package ptrace

import (
	"errors"
	"os"
	"strings"

	"tracker/counter"
)

// annotateRefusal fills in a Refusal's process and, if it is missing, its program.
func (t *Tree) annotateRefusal(err error, thread Thread) error {
	refusal, ok := errors.AsType[*counter.Refusal](err)
	if !ok {
		return err
	}
	annotated := *refusal // the original may be shared
	annotated.Process = t.processes[thread]
	if annotated.Program == "" {
		annotated.Program, _ = os.Readlink(thread.ProcPath("exe"))
		args, _ := os.ReadFile(thread.ProcPath("cmdline"))
		annotated.CommandLine = strings.ReplaceAll(strings.TrimRight(string(args), "\x00"), "\x00", " ")
	}
	return &annotated
}

// numberProcess records which process a new thread belongs to. PTRACE_EVENT_CLONE is taken to mean a thread: the
// kernel reports a child that sends SIGCHLD as a fork or vfork.
func (t *Tree) numberProcess(parent, child Thread, cloned bool) {
	t.processes[child] = t.processes[parent]
	if !cloned {
		t.lastProcess++
		t.processes[child] = t.lastProcess
	}
}
