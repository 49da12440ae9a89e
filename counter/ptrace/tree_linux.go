// Package ptrace runs a command and follows every thread and process that it
// starts. None of them outlives the run, or the tracing process.
package ptrace

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"tracker/counter"
)

// A Kind says why a thread stopped.
type Kind uint8

const (
	Exec     Kind = iota // it has loaded a program; Other is its former ID
	Spawn                // it has started the thread or process Other, which is stopped too
	Seccomp              // it is about to make a system call that a filter selected
	Syscall              // it enters or leaves a system call, after being resumed with ToSyscall
	Signaled             // it is about to receive Signal; 0 if there is nothing to deliver
	Exiting              // it is about to end, and still has its memory
	Exited               // it has ended; this is the one kind that needs no Resume
)

// A Stop is one event in the tree.
type Stop struct {
	Thread Thread
	Kind   Kind
	Other  Thread
	Signal syscall.Signal
}

// Continue lets the threads of a stop go on as if they were not traced.
func (s Stop) Continue() error { return s.resume(Cont) }

func (s Stop) resume(mode ResumeMode) error {
	switch s.Kind {
	case Exited:
		return nil
	case Spawn: // either thread may have been killed, and the other must still run
		return errors.Join(s.Other.Resume(mode, 0), s.Thread.Resume(mode, 0))
	}
	return s.Thread.Resume(mode, s.Signal)
}

// A Tree is a running command with all its descendants.
type Tree struct {
	Root Thread

	mu     sync.Mutex
	live   map[Thread]bool
	killed bool
	seized bool

	early      map[Thread]bool // threads that stopped before their parent's Spawn
	deferred   []waitResult
	interrupts map[Thread]time.Time
	result     counter.Result

	processes   map[Thread]int // as a Refusal numbers them
	lastProcess int
}

type waitResult struct {
	thread Thread
	status unix.WaitStatus
}

func (r waitResult) event() int { return int(r.status >> 16) }

// Options that callers may add. Each costs more stops.
const (
	WithSeccomp = unix.PTRACE_O_TRACESECCOMP
	WithExiting = unix.PTRACE_O_TRACEEXIT
)

const alwaysOptions = unix.PTRACE_O_EXITKILL | unix.PTRACE_O_TRACESYSGOOD | unix.PTRACE_O_TRACEEXEC |
	unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK

// Run starts cmd and calls handle for each stop, from the first Exec until the last thread has exited. Only handle
// may use the threads, and it must resume them. The result holds no count. An error from handle kills the tree,
// except for ESRCH: any thread can be killed at any time, and is then reported again. A Refusal is attributed to
// the process of the thread that stopped.
func Run(
	ctx context.Context, cmd counter.Command, options int, handle func(*Tree, Stop) error,
) (counter.Result, error) {
	// The kernel takes ptrace requests only from the thread that attached.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := ctx.Err(); err != nil {
		return counter.Result{}, err
	}
	root, err := start(cmd)
	if err != nil {
		return counter.Result{}, err
	}
	return follow(ctx, root, func() error {
		parked, err := root.park()
		if err == nil {
			err = parked.seize(alwaysOptions | options)
		}
		if err != nil {
			return fmt.Errorf("starting %s: %w", cmd.Path, err)
		}
		return nil
	}, handle)
}

// Run is like the function Run, for a child of this process. Its first stop is reported as an Exec.
func (p Parked) Run(ctx context.Context, options int, handle func(*Tree, Stop) error) (counter.Result, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return follow(ctx, p.Thread, func() error { return p.seize(alwaysOptions | options) }, handle)
}

func follow(
	ctx context.Context, root Thread, seize func() error, handle func(*Tree, Stop) error,
) (counter.Result, error) {
	t := &Tree{
		Root: root, live: map[Thread]bool{root: true}, early: map[Thread]bool{}, interrupts: map[Thread]time.Time{},
		processes: map[Thread]int{root: 1}, lastProcess: 1,
	}
	defer t.reap()
	defer context.AfterFunc(ctx, t.kill)()

	err := seize()
	t.seized = err == nil
	stop := Stop{Thread: root, Kind: Exec, Other: root}
	for err == nil {
		err = t.annotateRefusal(handle(t, stop), stop.Thread)
		if err != nil && !errors.Is(err, unix.ESRCH) || len(t.live) == 0 {
			break
		}
		stop, err = t.next()
	}
	if ctx.Err() != nil {
		return counter.Result{}, ctx.Err()
	}
	return t.result, err
}

// ownTracees selects this thread's tracees, and leaves alone the ordinary
// children that other goroutines may have started from the same thread.
const ownTracees = unix.WCLONE | unix.WNOTHREAD

func wait(pid, options int) (waitResult, error) {
	for {
		var status unix.WaitStatus
		if id, err := unix.Wait4(pid, &status, options, nil); err != unix.EINTR {
			return waitResult{Thread(id), status}, err
		}
	}
}

func (t *Tree) next() (Stop, error) {
	for {
		var r waitResult
		var err error
		if len(t.deferred) > 0 {
			r, t.deferred = t.deferred[0], t.deferred[1:]
		} else if r, err = t.waitForAny(); err != nil {
			return Stop{}, fmt.Errorf("waiting for the command: %w", err)
		}
		if stop, ok := t.interpret(r); ok {
			return stop, nil
		}
	}
}

// InterruptAfter makes a thread that is about to be resumed stop after a delay, as Signaled with no signal, unless
// it stops sooner. Rarely it stops both times.
func (t *Tree) InterruptAfter(thread Thread, delay time.Duration) {
	t.interrupts[thread] = time.Now().Add(delay)
}

// waitForAny polls while a thread is to be interrupted, because wait has no
// timeout and no other thread of the tracer may make the request.
func (t *Tree) waitForAny() (waitResult, error) {
	pause := unix.NsecToTimespec(int64(50 * time.Microsecond))
	for len(t.interrupts) > 0 {
		r, err := wait(-1, ownTracees|unix.WNOHANG)
		delete(t.interrupts, r.thread)
		for thread, due := range t.interrupts {
			if time.Now().After(due) {
				delete(t.interrupts, thread)
				_ = unix.PtraceInterrupt(int(thread)) // wait reports it if it has exited
			}
		}
		if r.thread != 0 || err != nil {
			return r, err
		}
		if len(t.interrupts) > 0 {
			_ = unix.Nanosleep(&pause, nil) // Go's own sleep may take a millisecond
		}
	}
	return wait(-1, ownTracees)
}

// interpret returns false for an event that Run's handler need not see.
func (t *Tree) interpret(r waitResult) (stop Stop, ok bool) {
	stop.Thread = r.thread
	event := r.event()
	switch {
	case !r.status.Stopped():
		return Stop{Thread: r.thread, Kind: Exited}, t.recordExit(r)
	case event == unix.PTRACE_EVENT_EXEC:
		former, err := r.eventThread()
		stop.Kind, stop.Other = Exec, former
		if err == nil && stop.Other != r.thread {
			t.setLive(stop.Other, false)
		}
		return stop, err == nil
	case !t.live[r.thread] && event == unix.PTRACE_EVENT_EXIT:
		_ = r.thread.Resume(Cont, 0)
		return stop, false
	case !t.live[r.thread]:
		t.early[r.thread] = true
		return stop, false
	case event == unix.PTRACE_EVENT_SECCOMP:
		stop.Kind = Seccomp
	case event == unix.PTRACE_EVENT_EXIT:
		stop.Kind = Exiting
	case event == unix.PTRACE_EVENT_STOP && r.status.StopSignal() != unix.SIGTRAP:
		_ = r.thread.Resume(unix.PTRACE_LISTEN, 0) // suspended until a SIGCONT
		return stop, false
	case event == unix.PTRACE_EVENT_STOP:
		stop.Kind = Signaled
	case event != 0:
		child, err := r.eventThread()
		if err != nil {
			return stop, false
		}
		stop.Kind, stop.Other = Spawn, child
		t.numberProcess(r.thread, child, event == unix.PTRACE_EVENT_CLONE)
		t.Adopt(stop.Other)
	case r.status.StopSignal() == unix.SIGTRAP|0x80:
		stop.Kind = Syscall
	default:
		stop.Kind, stop.Signal = Signaled, r.status.StopSignal()
	}
	return stop, true
}

// eventThread is the thread ID in an event's message. It fails if the reporting thread has since been killed: that
// thread is then at its Exiting stop, whose message is an exit status.
func (r waitResult) eventThread() (Thread, error) {
	message, err := unix.PtraceGetEventMsg(int(r.thread))
	if err != nil {
		return 0, err
	}
	if info, err := r.thread.SignalInfo(); err != nil || info.Code != int32(r.status>>8) {
		return 0, unix.ESRCH
	}
	return Thread(message), nil
}

// Adopt waits until a new thread has made its first stop. Run does this before a
// Spawn, but there is none if the parent is killed first.
func (t *Tree) Adopt(child Thread) {
	if !t.early[child] && !t.live[child] {
		if _, err := t.await(child); errors.Is(err, unix.ECHILD) {
			return
		}
	}
	delete(t.early, child)
	t.setLive(child, true)
}

// Release lets a stopped process run on untraced. It is then no part of the tree.
func (t *Tree) Release(process Thread) error {
	if err := process.Resume(unix.PTRACE_DETACH, 0); err != nil {
		return err
	}
	t.setLive(process, false)
	return nil
}

// Park takes a process that has stopped for a signal out of the tree, for another to Run.
func (t *Tree) Park(process Thread) (Parked, error) {
	parked, err := process.park()
	if err == nil {
		t.setLive(process, false)
	}
	return parked, err
}

// CloneSibling are the flags of clone for a copy that is a child of the tracer's process. The copy starts stopped
// and traced, but no Spawn is reported: call Adopt.
const CloneSibling = unix.CLONE_PARENT | unix.CLONE_PTRACE | unix.CLONE_UNTRACED | uint64(unix.SIGCHLD)

// Await waits for one resumed thread to stop, and returns the signal that stopped it, or 0. If the thread is
// exiting instead, Await returns ESRCH and Run reports the exit.
func (t *Tree) Await(thread Thread) (syscall.Signal, error) {
	// A killed thread may have been resumed from an Exiting stop that nobody saw. If it is the leader of a
	// process, wait would then block until all the other threads have been reaped.
	if thread.killed() {
		return 0, unix.ESRCH
	}
	return t.await(thread)
}

func (t *Tree) await(thread Thread) (syscall.Signal, error) {
	r, err := wait(int(thread), unix.WALL)
	switch event := r.event(); {
	case err != nil:
		return 0, err
	case r.status.Stopped() && event == 0:
		return r.status.StopSignal(), nil
	case event == unix.PTRACE_EVENT_SECCOMP, event == unix.PTRACE_EVENT_STOP:
		return 0, nil
	}
	t.deferred = append(t.deferred, r)
	return 0, unix.ESRCH
}

func (t *Tree) recordExit(r waitResult) (known bool) {
	known = t.live[r.thread]
	t.setLive(r.thread, false)
	delete(t.early, r.thread)
	delete(t.processes, r.thread)
	if r.thread == t.Root {
		t.result.ExitCode = r.status.ExitStatus()
		if r.status.Signaled() {
			t.result.Signal = r.status.Signal()
		}
	}
	return known
}

func (t *Tree) setLive(thread Thread, live bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !live {
		delete(t.live, thread)
		return
	}
	t.live[thread] = true
	if t.killed {
		thread.kill()
	}
}

func (t *Tree) kill() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.killed = true
	for thread := range t.live {
		thread.kill()
	}
}

// reap kills the remaining threads, and waits for them.
func (t *Tree) reap() {
	for _, r := range t.deferred {
		if !r.status.Stopped() {
			t.setLive(r.thread, false)
		}
	}
	for thread := range t.early {
		t.setLive(thread, true)
	}
	t.kill()
	for thread := range t.live {
		_ = thread.Resume(Cont, 0) // a kill does not end the Exiting stop
	}
	if t.live[t.Root] && !t.seized {
		_, _ = wait(int(t.Root), unix.WALL) // it may be detached, and so not among ownTracees
	}
	for {
		r, err := wait(-1, ownTracees)
		if err != nil {
			return
		}
		t.setLive(r.thread, r.status.Stopped())
		if r.status.Stopped() {
			_ = r.thread.Resume(Cont, 0)
		}
	}
}
