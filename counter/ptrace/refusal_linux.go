package ptrace

import (
	"errors"
	"os"
	"strings"

	"tracker/counter"
)

// annotateRefusal completes a refusal with the thread's process and, unless it names one, its program.
func (t *Tree) annotateRefusal(err error, thread Thread) error {
	refusal, ok := errors.AsType[*counter.Refusal](err)
	if !ok {
		return err
	}
	blamed := *refusal // which may be shared
	blamed.Process = t.processes[thread]
	if blamed.Program == "" {
		blamed.Program, _ = os.Readlink(thread.ProcPath("exe"))
		args, _ := os.ReadFile(thread.ProcPath("cmdline"))
		blamed.CommandLine = strings.ReplaceAll(strings.TrimRight(string(args), "\x00"), "\x00", " ")
	}
	return &blamed
}

// numberProcess gives a new thread the number of its process. A clone event is taken
// for a thread: the others are for children that signal their end as processes do.
func (t *Tree) numberProcess(parent, child Thread, cloned bool) {
	t.processes[child] = t.processes[parent]
	if !cloned {
		t.lastProcess++
		t.processes[child] = t.lastProcess
	}
}
