package forkserver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"tracker/counter"
	"tracker/counter/ptrace"
)

// startTime is the longest that a template may take to start up.
const startTime = 5 * time.Second

// withTemplate calls use, unless the command cannot be traced or forked. fork returns the ID of a running child.
func withTemplate(cmd counter.Command, use func(fork func(counter.Command) (int, error))) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	deadline := time.AfterFunc(startTime, cancel)
	defer deadline.Stop()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = nil, nil, nil
	var inherited []string
	// Whatever goes wrong here, a plain run will show it. An error from the handler ends the template.
	_, _ = ptrace.Run(ctx, cmd, 0, func(tree *ptrace.Tree, stop ptrace.Stop) error {
		if stop.Kind == ptrace.Spawn || stop.Kind == ptrace.Exited {
			return ErrNotForked
		}
		if stop.Kind == ptrace.Exec && inherited == nil {
			inherited = stop.Thread.Descriptors()
		}
		t := template{tree: tree}
		if err := stop.Thread.Registers(&t.resume); err != nil {
			return err
		}
		entering := stop.Kind == ptrace.Syscall && -int64(t.resume.Rax) == int64(unix.ENOSYS)
		if !entering || !mayUseStreams(&t.resume) {
			return stop.Thread.Resume(ptrace.ToSyscall, stop.Signal)
		}
		// Copies would share the offset of a file that the template has opened.
		opened := inherited == nil || !slices.Equal(stop.Thread.Descriptors(), inherited)
		if !opened && deadline.Stop() && t.hold() == nil {
			use(t.fork)
		}
		return ErrNotForked
	})
}

var (
	// These system calls of a start-up may have a small first argument that is no descriptor.
	takeNoDescriptor = []uint64{
		unix.SYS_BRK, unix.SYS_PRLIMIT64, unix.SYS_SIGALTSTACK, unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK,
		unix.SYS_SCHED_GETAFFINITY, unix.SYS_GETPID, unix.SYS_GETUID, unix.SYS_GETEUID, unix.SYS_GETGID, unix.SYS_GETEGID,
	}
	// LLVM makes these on stderr early, to learn whether it can seek.
	queries = []uint64{unix.SYS_LSEEK, unix.SYS_FSTAT, unix.SYS_NEWFSTATAT}
)

func mayUseStreams(call *unix.PtraceRegs) bool {
	descriptor := uint32(call.Rdi)
	switch {
	case call.Orig_rax == unix.SYS_MMAP:
		return call.R10&unix.MAP_ANONYMOUS == 0 && uint32(call.R8) <= uint32(unix.Stderr)
	case slices.Contains(takeNoDescriptor, call.Orig_rax):
		return false
	case descriptor == uint32(unix.Stderr):
		return !slices.Contains(queries, call.Orig_rax)
	}
	return descriptor < uint32(unix.Stderr)
}

// A template is a process that is stopped at a system call, which each of its copies goes on to make.
type template struct {
	tree   *ptrace.Tree
	resume unix.PtraceRegs
}

// hold undoes the call that the template is entering.
func (t *template) hold() error {
	const noCall, instructionSize = ^uint64(0), 2
	skipped := t.resume
	skipped.Orig_rax = noCall
	t.resume.Rax, t.resume.Orig_rax = t.resume.Orig_rax, noCall
	t.resume.Rip -= instructionSize
	if err := t.run(t.tree.Root, &skipped, 1); err != nil {
		return err
	}
	// The limits of a run apply to every process in its folder.
	return t.callOnPath(t.tree.Root, unix.SYS_CHDIR, "/", 0)
}

func (t *template) fork(cmd counter.Command) (int, error) {
	id, err := t.call(t.tree.Root, unix.SYS_CLONE, ptrace.CloneSibling, 0)
	if err != nil {
		return 0, err
	}
	child := ptrace.Thread(id)
	t.tree.Adopt(child)
	if err := t.prepare(child, cmd); err != nil {
		return 0, err // the tree ends, and the copy with it
	}
	return int(id), t.tree.Release(child)
}

func (t *template) prepare(child ptrace.Thread, cmd counter.Command) error {
	self, err := os.Readlink("/proc/self")
	if err != nil {
		return err
	}
	for descriptor, file := range []*os.File{cmd.Stdin, cmd.Stdout, cmd.Stderr} {
		mode := uint64(unix.O_WRONLY | unix.O_APPEND)
		if descriptor == unix.Stdin {
			mode = unix.O_RDONLY
		}
		// A new descriptor is the lowest that is free.
		if _, err := t.call(child, unix.SYS_CLOSE, uint64(descriptor), 0); err != nil {
			return err
		}
		if err := t.callOnPath(child, unix.SYS_OPEN, fmt.Sprintf("/proc/%s/fd/%d", self, file.Fd()), mode); err != nil {
			return err
		}
	}
	if err := t.callOnPath(child, unix.SYS_CHDIR, cmd.Dir, 0); err != nil {
		return err
	}
	if _, err := t.call(child, unix.SYS_PRCTL, unix.PR_SET_PDEATHSIG, uint64(unix.SIGKILL)); err != nil {
		return err
	}
	return child.SetRegisters(&t.resume)
}

// callOnPath puts the path on the unused part of the stack.
func (t *template) callOnPath(thread ptrace.Thread, number uint64, path string, mode uint64) error {
	const redZone = 128
	text := append([]byte(path), 0)
	address := t.resume.Rsp - redZone - uint64(len(text))
	if _, err := thread.WriteAt(text, int64(address)); err != nil {
		return err
	}
	_, err := t.call(thread, number, address, mode)
	return err
}

// call has a stopped thread make a system call.
func (t *template) call(thread ptrace.Thread, number, first, second uint64) (uint64, error) {
	regs := t.resume
	regs.Rax, regs.Rdi, regs.Rsi = number, first, second
	const entryAndExit = 2
	if err := t.run(thread, &regs, entryAndExit); err != nil {
		return 0, err
	}
	if err := thread.Registers(&regs); err != nil {
		return 0, err
	}
	if int64(regs.Rax) < 0 {
		return 0, unix.Errno(-regs.Rax)
	}
	return regs.Rax, nil
}

// run resumes a thread with some registers, for a number of stops at system calls.
func (t *template) run(thread ptrace.Thread, regs *unix.PtraceRegs, stops int) error {
	if err := thread.SetRegisters(regs); err != nil {
		return err
	}
	for range stops {
		if err := thread.Resume(ptrace.ToSyscall, 0); err != nil {
			return err
		}
		const atSystemCall = unix.SIGTRAP | 0x80
		if signal, err := t.tree.Await(thread); signal != atSystemCall {
			return errors.Join(ErrNotForked, err)
		}
	}
	return nil
}
