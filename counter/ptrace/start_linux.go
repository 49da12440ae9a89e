package ptrace

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"tracker/counter"
)

// ErrForbidden means that this process may not trace its own children.
var ErrForbidden = errors.New("ptrace is forbidden here: set the sysctl kernel.yama.ptrace_scope to 0 or 1, " +
	"allow ptrace in the container's seccomp profile, and do not run under another tracer such as strace -f")

// start starts the command, stopped before its first instruction.
func start(cmd counter.Command) (Thread, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	var files []uintptr
	for _, f := range []*os.File{cmd.Stdin, cmd.Stdout, cmd.Stderr} {
		if f == nil {
			f = null
		}
		files = append(files, f.Fd())
	}
	// Pdeathsig covers the moment before PTRACE_O_EXITKILL is set.
	sys := &syscall.SysProcAttr{Ptrace: true, Pdeathsig: unix.SIGKILL}
	pid, err := syscall.ForkExec(cmd.Path, cmd.Args, &syscall.ProcAttr{Dir: cmd.Dir, Env: cmd.Env, Files: files, Sys: sys})
	runtime.KeepAlive(cmd)
	if err == unix.EPERM || err == unix.ENOSYS {
		return 0, ErrForbidden
	} else if err != nil {
		return 0, fmt.Errorf("starting %s: %w", cmd.Path, err)
	}
	for {
		r, err := wait(pid, unix.WALL)
		switch {
		case err != nil:
			return 0, err
		case r.status.Signal() == unix.SIGSYS:
			return 0, ErrForbidden
		case !r.status.Stopped():
			return 0, fmt.Errorf("starting %s: it was killed before its first instruction", cmd.Path)
		case r.status.StopSignal() == unix.SIGTRAP:
			return Thread(pid), nil
		}
		_ = Thread(pid).Resume(Cont, r.status.StopSignal()) // the next wait reports any failure
	}
}

// A Parked process is stopped by SIGSTOP and not traced, so that any thread of this process can take it over.
type Parked struct {
	Thread
	blocked SignalSet
}

// park detaches a thread that has stopped for a signal. It runs no instruction.
func (t Thread) park() (Parked, error) {
	blocked, err := t.Blocked()
	if err == nil {
		err = t.SetBlocked(^SetOf(unix.SIGCONT))
	}
	if err == nil {
		err = t.Resume(unix.PTRACE_DETACH, unix.SIGSTOP)
	}
	return Parked{t, blocked}, err
}

// seize attaches with PTRACE_SEIZE, under which new threads cannot miss their first stop, and job control works.
// Go itself attaches with PTRACE_TRACEME.
func (p Parked) seize(options int) error {
	t := p.Thread
	_, err := wait(int(t), unix.WALL|unix.WUNTRACED)
	if err != nil {
		return err
	}
	err = errno(unix.RawSyscall6(unix.SYS_PTRACE, unix.PTRACE_SEIZE, uintptr(t), 0, uintptr(options), 0, 0))
	if err != nil {
		return err
	}
	if err := unix.PtraceInterrupt(int(t)); err != nil {
		return err
	}
	r, err := wait(int(t), unix.WALL)
	if err != nil || r.status.StopSignal() != unix.SIGSTOP {
		return errors.New("it was killed or continued from outside before its first instruction")
	}
	err = unix.Kill(int(t), unix.SIGCONT)
	for err == nil && r.status.Stopped() {
		if r.event() == 0 && r.status.StopSignal() == unix.SIGCONT {
			return t.SetBlocked(p.blocked)
		}
		_ = t.Resume(Cont, 0) // the wait reports any failure
		r, err = wait(int(t), unix.WALL)
	}
	return errors.Join(errors.New("it was killed before its first instruction"), err)
}
