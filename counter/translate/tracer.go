//go:build linux && amd64

package translate

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"

	"tracker/counter/codecache"
	"tracker/counter/heap"
	"tracker/counter/ptrace"
	"tracker/counter/stacks"
)

// An engine executes and counts the program's instructions. The rest of a run is the same for every engine.
type engine interface {
	// addThread prepares a thread that has joined an address space.
	addThread(t *task) error
	// load prepares a new address space, whose only thread is t.
	load(t *task) error
	// collect completes t.counted for a thread that has left its address space.
	collect(t *task)
	// uncollected is what t.counted lacks. The run must be clocked, and the thread in a system call or at an
	// instruction boundary of the program.
	uncollected(t *task) uint64
	// close ends the run, when no thread is left.
	close()
	// unmapped is called when code may have left the address space.
	unmapped(t *task) error

	// enter takes over a thread whose registers hold the program's values.
	enter(t *task) error
	// leave restores the program's registers for a signal handler. It returns false if the thread must first take
	// another step.
	leave(t *task, signal *ptrace.SignalInfo) bool
	// handleStop handles a stop that the engine caused, and returns false for any other.
	handleStop(t *task, stop ptrace.Stop, signal ptrace.SignalInfo) (bool, error)
	// resumeMode says how to resume a thread that runs the program's instructions.
	resumeMode(t *task) (ptrace.ResumeMode, error)
	// runsFreely reports that a thread does not stop at each instruction.
	runsFreely() bool
}

// A run is one command being counted.
type run struct {
	engine       engine
	model        cpuModel
	tool         string
	startingUp   bool             // it is to become a template, and stops at every system call
	view         *folderView      // nil unless the command is isolated
	profile      *profile         // nil unless the command asks for it
	files        *ptrace.FileList // likewise
	stacks       *stacks.Tree     // likewise
	debugFolder  string           // where functions' names are looked for, if anywhere
	layout       layout
	images       *layoutImages // nil unless the layout shifts code
	ranUnshifted bool          // some code that has run is in no shifted image
	clocked      bool          // all clocks show instructions
	hugePages    bool          // the kernel gives them unasked
	followsHeap  bool
	largestHeap  *heap.Heap // of the process with the highest peak so far
	tree         *ptrace.Tree
	tasks        map[ptrace.Thread]*task
	byIndex      []*task // nil where a task has ended
	ids          processIDs
	clock        virtualClock
	pin          cpuPin
	peak         peakMemory
	instructions uint64 // of the threads and programs that have ended
}

func (r *run) handle(tree *ptrace.Tree, stop ptrace.Stop) error {
	r.tree = tree
	switch stop.Kind {
	case ptrace.Exec:
		return r.exec(stop)
	case ptrace.Exited:
		r.end(stop.Thread)
		return nil
	}
	t := r.tasks[stop.Thread]
	if t == nil { // killed before it was adopted, so it ran nothing
		return stop.Thread.Resume(ptrace.Cont, 0)
	}
	if err := t.Registers(&t.regs); err != nil {
		return err
	}
	t.actualRegs = t.regs
	if stop.Kind == ptrace.Seccomp || stop.Kind == ptrace.Signaled {
		r.pin.stopped(t.Thread)
	}
	t.inSyscall = stop.Kind == ptrace.Seccomp || stop.Kind == ptrace.Spawn ||
		stop.Kind == ptrace.Syscall && !t.inSyscall
	if err := t.endGrace(); err != nil {
		return err
	}
	signal, err := r.respond(t, stop)
	if err != nil {
		return err
	}
	return t.resume(signal)
}

// respond returns the signal with which to resume the thread.
func (r *run) respond(t *task, stop ptrace.Stop) (signal syscall.Signal, err error) {
	var info ptrace.SignalInfo
	if stop.Signal != 0 {
		if info, err = t.SignalInfo(); err != nil {
			return 0, err
		}
	}
	if t.outsideEngine && isStep(info) {
		return 0, t.enterHandler(info)
	}
	if len(t.heldSignals) > 0 && isStep(info) {
		info, t.heldSignals = t.heldSignals[0], t.heldSignals[1:]
		return t.prepareSignal(info)
	}
	if handled, err := r.engine.handleStop(t, stop, info); handled || err != nil {
		return 0, err
	}
	switch stop.Kind {
	case ptrace.Seccomp:
		return 0, t.applyRule()
	case ptrace.Syscall:
		return 0, t.finishSyscall()
	case ptrace.Exiting:
		if child := ptrace.Thread(t.regs.Rax); t.forking && child > 0 { // killed before its Spawn stop
			r.tree.Adopt(child)
			if err := r.spawn(t, child); err != nil {
				return 0, err
			}
		}
		return 0, t.readMemoryAtExit()
	case ptrace.Spawn:
		t.forking = false
		return 0, r.spawn(t, stop.Other)
	case ptrace.Signaled:
		if stop.Signal == 0 {
			break
		}
		if deferred, err := t.deferSignal(info); deferred || err != nil {
			return stop.Signal, err
		}
		return t.prepareSignal(info)
	}
	return 0, nil
}

func (r *run) exec(stop ptrace.Stop) error {
	t := &task{Thread: stop.Thread, run: r}
	first := len(r.tasks) == 0
	if !first {
		before := r.tasks[stop.Other]
		t.filters = before.filters
		t.execs = before.execs + 1
		r.end(stop.Other)
		r.end(stop.Thread) // a thread that calls exec replaces the leader of its process
		t.countedEarlier = before.countedEarlier + before.counted
	}
	if err := t.Registers(&t.regs); err != nil {
		return err
	}
	if err := r.files.Start(t.Thread); err != nil {
		return err
	}
	if err := t.join(&addressSpace{heapSize: r.layout.heap, highUsed: r.layout.mappings}); err != nil {
		return err
	}
	if err := t.relocateProgram(first); err != nil {
		return err
	}
	if first && r.hugePages {
		if err := t.forbidHugePages(); err != nil {
			return err
		}
	}
	if err := r.engine.load(t); err != nil {
		return err
	}
	if err := t.enter(); err != nil {
		return err
	}
	return t.resume(0)
}

// spawn lets the parent go on even if its child has been killed already.
func (r *run) spawn(parent *task, thread ptrace.Thread) error {
	if err := r.startChild(parent, thread); !errors.Is(err, unix.ESRCH) {
		return err
	}
	return nil
}

func (r *run) startChild(parent *task, thread ptrace.Thread) error {
	t := &task{Thread: thread, run: r, filters: parent.filters}
	if err := t.Registers(&t.regs); err != nil {
		return err
	}
	if own := parent.savedMask; own != nil { // the child has inherited the mask of a grace period
		if err := t.SetBlocked(*own); err != nil {
			return err
		}
	}
	flags := parent.cloneFlags()
	s := parent.space
	s.bound = memoryBound{}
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
	return t.resume(0)
}

func (r *run) end(thread ptrace.Thread) {
	if t := r.tasks[thread]; t != nil {
		t.finish()
	}
}

func (r *run) close() {
	r.pin.unpin()
	for thread := range r.tasks {
		r.end(thread)
	}
	r.engine.close()
}

func (r *run) mode() codecache.Mode {
	switch {
	case r.followsHeap:
		return codecache.HeapLogged
	case r.stacks != nil:
		return codecache.Logged
	case r.clocked:
		return codecache.Clocked
	}
	return codecache.Plain
}
