//go:build linux && amd64

package translate

import (
	"errors"
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"

	"tracker/bench/counter"
	"tracker/bench/counter/ptrace"
)

// An engine executes the program's instructions, and counts them. All else
// about a run is the same for every engine.
type engine interface {
	// load prepares a new address space, whose only thread is t.
	load(t *task) error
	// adopt prepares a new thread, whose address space is new too if forked.
	adopt(t *task, forked bool) error
	// release gives up an address space that has no thread left.
	release(s *space)
	// unmapped tells that code may have gone from the address space.
	unmapped(t *task) error

	// enter takes over a thread whose registers are the program's.
	enter(t *task) error
	// leave makes the registers the program's, for a signal handler to see. If
	// it cannot yet, it gives false, and sees to it that the signal comes again.
	leave(t *task, signal *ptrace.SignalInfo) (bool, error)
	// claim handles a stop of the engine's own, and gives false for any other.
	claim(t *task, stop ptrace.Stop, signal ptrace.SignalInfo) (bool, error)
	// pace says how to resume a thread that runs the program's instructions.
	pace(t *task) (ptrace.Pace, error)
	// executed is what the thread has run in its present program, beyond t.counted.
	executed(t *task) (uint64, error)
}

// A run is one command being counted.
type run struct {
	engine       engine
	isolated     bool
	tree         *ptrace.Tree
	tasks        map[ptrace.Thread]*task
	ids          processIDs
	clock        clock
	lease        lease
	instructions uint64 // of the threads and programs that have ended
}

func newRun(e engine, isolated bool) *run {
	return &run{engine: e, isolated: isolated, tasks: map[ptrace.Thread]*task{}}
}

func refuse(format string, args ...any) error {
	return &counter.Refusal{Reason: fmt.Sprintf(format, args...)}
}

func (r *run) handle(tree *ptrace.Tree, stop ptrace.Stop) error {
	r.tree = tree
	switch stop.Kind {
	case ptrace.Exec:
		return r.exec(stop)
	case ptrace.Gone:
		return r.end(r.tasks[stop.Thread])
	}
	t := r.tasks[stop.Thread]
	if t == nil { // killed before it was adopted, so it ran nothing
		return stop.Thread.Resume(ptrace.Freely, 0)
	}
	if err := t.Registers(&t.regs); err != nil {
		return err
	}
	if stop.Kind == ptrace.Seccomp || stop.Kind == ptrace.Signaled {
		r.lease.stopped(t.Thread)
	}
	t.inSyscall = stop.Kind == ptrace.Seccomp || stop.Kind == ptrace.Spawn || stop.Kind == ptrace.Syscall && !t.inSyscall
	signal, err := r.respond(t, stop)
	if err != nil {
		return err
	}
	return t.resume(signal)
}

// respond gives the signal with which the thread goes on.
func (r *run) respond(t *task, stop ptrace.Stop) (signal syscall.Signal, err error) {
	var info ptrace.SignalInfo
	if stop.Signal != 0 {
		if info, err = t.SignalInfo(); err != nil {
			return 0, err
		}
	}
	if t.outside && isStep(info) {
		return 0, t.enterHandler(info)
	}
	if claimed, err := r.engine.claim(t, stop, info); claimed || err != nil {
		return 0, err
	}
	switch stop.Kind {
	case ptrace.Seccomp:
		return 0, t.applyRule()
	case ptrace.Syscall:
		return 0, t.finishSyscall()
	case ptrace.Spawn:
		if err := r.spawn(t, stop.Other); !errors.Is(err, unix.ESRCH) {
			return 0, err
		}
	case ptrace.Signaled:
		if stop.Signal != 0 {
			return stop.Signal, t.receive(info)
		}
	case ptrace.Exiting:
		if !t.ending {
			return 0, t.tally()
		}
	}
	return 0, nil
}

func (r *run) exec(stop ptrace.Stop) error {
	t := &task{Thread: stop.Thread, run: r}
	before, first := r.tasks[stop.Other], len(r.tasks) == 0
	if !first {
		t.filters, t.programs = before.filters, before.programs+1
		// A thread that calls exec takes the place of its process's first.
		if err := errors.Join(r.end(before), r.end(r.tasks[stop.Thread])); err != nil {
			return err
		}
	}
	if err := t.join(new(space)); err != nil {
		return err
	}
	if err := t.Registers(&t.regs); err != nil {
		return err
	}
	if err := t.placeProgram(first); err != nil {
		return err
	}
	if err := r.engine.load(t); err != nil {
		return err
	}
	if err := t.enter(); err != nil {
		return err
	}
	t.ending = false
	return t.resume(0)
}

func (r *run) spawn(parent *task, thread ptrace.Thread) error {
	t := &task{Thread: thread, run: r, filters: parent.filters}
	if err := t.Registers(&t.regs); err != nil {
		return err
	}
	flags, s := parent.cloneFlags(), parent.space
	if flags&unix.CLONE_THREAD == 0 {
		filters := *parent.filters
		t.filters = &filters
	}
	if flags&unix.CLONE_VM == 0 {
		s = s.fork()
	}
	if err := t.join(s); err != nil {
		return err
	}
	if err := r.engine.adopt(t, s != parent.space); err != nil {
		return err
	}
	t.ending = false
	return t.resume(0)
}

// end accounts for a thread that is gone, or that runs another program now.
func (r *run) end(t *task) error {
	if t == nil {
		return nil
	}
	t.quit()
	r.instructions += t.final
	if !t.ending {
		return refuse("one of its threads was killed before its count could be read")
	}
	return nil
}

func (r *run) release() {
	r.lease.end()
	for _, t := range r.tasks {
		t.quit()
	}
}
