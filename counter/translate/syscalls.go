//go:build linux && amd64

package translate

import (
	"bytes"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"tracker/counter/codecache"
	"tracker/counter/ptrace"
)

// A rule intercepts one system call. Calls without a rule go straight to the kernel.
type rule struct {
	apply func(*task) error
	when  condition // nil for every call; ignored if the rule is installed as whenClocked
	set   ruleSet   // 0 means always
}

// A ruleSet names rules that share a seccomp filter. Rules that most programs never need are installed on demand.
type ruleSet uint8

const (
	always ruleSet = 1 << iota
	whenIsolated
	whenClocked
	whenListing
	oncePIDKnown     // calls that take a path, which may be in /proc/PID
	onceRandomIsOpen // reads
)

var rules map[uint64]rule

// The rules install filters, which are built from the rules, so a plain initializer would be a cycle.
func init() {
	rules = map[uint64]rule{
		codecache.TrapSyscall: {apply: sysGetpid}, // getpid, when the program itself calls it

		unix.SYS_MMAP:          {apply: sysMmap},
		unix.SYS_MUNMAP:        {apply: sysMunmap},
		unix.SYS_MPROTECT:      {apply: sysMprotect, when: belowHeap(0)},
		unix.SYS_PKEY_MPROTECT: {apply: sysMprotect, when: belowHeap(0)},
		unix.SYS_MREMAP:        {apply: sysMremap},
		unix.SYS_MADVISE:       {apply: sysMadvise},
		unix.SYS_MLOCKALL:      {apply: sysMlockall},
		unix.SYS_BRK:           {apply: sysBrk},

		unix.SYS_CLONE:        {apply: sysClone},
		unix.SYS_FORK:         {apply: sysClone},
		unix.SYS_VFORK:        {apply: sysClone},
		unix.SYS_EXIT:         {apply: onlyStop},
		unix.SYS_EXIT_GROUP:   {apply: onlyStop},
		unix.SYS_EXECVE:       {apply: sysExec(0)},
		unix.SYS_EXECVEAT:     {apply: sysExec(1)},
		unix.SYS_RT_SIGRETURN: {apply: sysSigreturn},
		unix.SYS_ARCH_PRCTL:   {apply: sysArchPrctl},

		unix.SYS_SCHED_GETAFFINITY: {apply: sysAffinity},
		unix.SYS_SCHED_SETAFFINITY: {apply: sysAffinity},

		// Not every kernel or container has these, and libc works without them.
		unix.SYS_CLONE3: {apply: notImplemented},
		unix.SYS_RSEQ:   {apply: notImplemented},

		unix.SYS_OPEN:       {apply: sysOpen(0)},
		unix.SYS_OPENAT:     {apply: sysOpen(1)},
		unix.SYS_OPENAT2:    {apply: onlyStop, set: whenListing},
		unix.SYS_CREAT:      {apply: onlyStop, set: whenListing},
		unix.SYS_READLINK:   {apply: sysReadlink(0), set: whenIsolated | oncePIDKnown},
		unix.SYS_READLINKAT: {apply: sysReadlink(1), set: whenIsolated | oncePIDKnown},
		unix.SYS_STAT:       {apply: sysStat(0, 1), set: whenIsolated | oncePIDKnown},
		unix.SYS_LSTAT:      {apply: sysStat(0, 1), set: whenIsolated | oncePIDKnown},
		unix.SYS_NEWFSTATAT: {apply: sysStat(1, 2), set: whenIsolated | oncePIDKnown},
		unix.SYS_FSTAT:      {apply: sysStat(-1, 1), set: whenIsolated},
		unix.SYS_GETCWD:     {apply: sysGetcwd, set: whenIsolated},
		unix.SYS_GETRANDOM:  {apply: sysGetrandom},
		unix.SYS_READ:       {apply: sysRead, set: onceRandomIsOpen},
		unix.SYS_PREAD64:    {apply: sysRead, set: onceRandomIsOpen},

		// An isolated command stops at these for Result.Probed.
		unix.SYS_ACCESS:     {apply: takesPath(0), set: whenIsolated | oncePIDKnown},
		unix.SYS_FACCESSAT:  {apply: takesPath(1), set: whenIsolated | oncePIDKnown},
		unix.SYS_FACCESSAT2: {apply: takesPath(1), set: whenIsolated | oncePIDKnown},
		unix.SYS_STATX:      {apply: takesPath(1), set: whenIsolated | oncePIDKnown},

		unix.SYS_CHDIR:              {apply: takesPath(0), set: oncePIDKnown},
		unix.SYS_GETPPID:            {apply: sysGetpid},
		unix.SYS_GETTID:             {apply: sysGetpid},
		unix.SYS_SETSID:             {apply: sysGetpid},
		unix.SYS_GETPGRP:            {apply: returnsGroup},
		unix.SYS_GETPGID:            {apply: sysGetpgid},
		unix.SYS_GETSID:             {apply: sysGetpgid},
		unix.SYS_WAIT4:              {apply: sysWait4},
		unix.SYS_WAITID:             {apply: sysWaitid},
		unix.SYS_CAPGET:             {apply: sysCapabilities},
		unix.SYS_CAPSET:             {apply: sysCapabilities},
		unix.SYS_KILL:               {apply: takesIDs(0)},
		unix.SYS_TKILL:              {apply: takesIDs(0)},
		unix.SYS_TGKILL:             {apply: takesIDs(0, 1)},
		unix.SYS_RT_SIGQUEUEINFO:    {apply: takesIDs(0)},
		unix.SYS_RT_TGSIGQUEUEINFO:  {apply: takesIDs(0, 1)},
		unix.SYS_SETPGID:            {apply: takesIDs(0, 1)},
		unix.SYS_PIDFD_OPEN:         {apply: takesIDs(0)},
		unix.SYS_PROCESS_VM_READV:   {apply: takesIDs(0)},
		unix.SYS_PROCESS_VM_WRITEV:  {apply: takesIDs(0)},
		unix.SYS_PRLIMIT64:          {apply: takesIDs(0), when: nonZero(0)},
		unix.SYS_GETPRIORITY:        {apply: takesIDs(1), when: nonZero(1)},
		unix.SYS_SETPRIORITY:        {apply: takesIDs(1), when: nonZero(1)},
		unix.SYS_SCHED_GETSCHEDULER: {apply: takesIDs(0), when: nonZero(0)},
		unix.SYS_SCHED_SETSCHEDULER: {apply: takesIDs(0), when: nonZero(0)},
		unix.SYS_SCHED_GETPARAM:     {apply: takesIDs(0), when: nonZero(0)},
		unix.SYS_SCHED_SETPARAM:     {apply: takesIDs(0), when: nonZero(0)},

		unix.SYS_CLOCK_GETTIME: {apply: sysClockGettime, when: nonZero(0), set: always | whenClocked},
		unix.SYS_GETTIMEOFDAY:  {apply: sysGettimeofday, set: whenClocked},
		unix.SYS_TIME:          {apply: sysTime, set: whenClocked},
		unix.SYS_GETRUSAGE:     {apply: sysGetrusage, set: whenClocked},
		unix.SYS_TIMES:         {apply: sysTimes, set: whenClocked},

		unix.SYS_NANOSLEEP:       timedWait{0, time.Nanosecond, 0}.rule(),
		unix.SYS_CLOCK_NANOSLEEP: timedWait{2, time.Nanosecond, 0}.rule(),
		unix.SYS_FUTEX:           timedWait{3, time.Nanosecond, unix.ETIMEDOUT}.rule(),
		unix.SYS_SELECT:          timedWait{4, time.Microsecond, 0}.rule(),
		unix.SYS_PSELECT6:        timedWait{4, time.Nanosecond, 0}.rule(),
		unix.SYS_POLL:            timedWait{2, time.Millisecond, 0}.rule(),
		unix.SYS_PPOLL:           timedWait{2, time.Nanosecond, 0}.rule(),
		unix.SYS_EPOLL_WAIT:      timedWait{3, time.Millisecond, 0}.rule(),
		unix.SYS_EPOLL_PWAIT:     timedWait{3, time.Millisecond, 0}.rule(),
		unix.SYS_RT_SIGTIMEDWAIT: {apply: sysSigtimedwait},
		unix.SYS_RESTART_SYSCALL: {apply: awaitExpiry},
	}
}

func (t *task) applyRule() error {
	r, ok := rules[t.regs.Orig_rax]
	if !ok { // the program's own seccomp filter asked for a tracer
		return notImplemented(t)
	}
	if err := t.listFile(); err != nil {
		return err
	}
	if err := t.readMemoryBeforeCall(); err != nil {
		return err
	}
	t.reportCallToHeap()
	return r.apply(t)
}

// listFile reports a call to the run's file list, before a rule changes the arguments.
func (t *task) listFile() error {
	call := ptrace.Call{Number: t.regs.Orig_rax}
	for i := range call.Args {
		call.Args[i] = t.arg(i)
	}
	needsResult, err := t.run.files.Enter(t.Thread, call)
	if needsResult {
		t.onReturn(func() { t.run.files.Leave(t.Thread, int64(t.regs.Rax)) })
	}
	return err
}

func argument(regs *unix.PtraceRegs, i int) *uint64 {
	return [...]*uint64{&regs.Rdi, &regs.Rsi, &regs.Rdx, &regs.R10, &regs.R8, &regs.R9}[i]
}

func (t *task) arg(i int) uint64 { return *argument(&t.regs, i) }

// setArg changes an argument for the kernel, but not for the program.
func (t *task) setArg(i int, value uint64) {
	original := t.arg(i)
	t.onReturn(func() { *argument(&t.regs, i) = original })
	*argument(&t.regs, i) = value
}

// onReturn has an action run when the current system call returns. The last one registered runs first.
func (t *task) onReturn(action func()) {
	t.tryOnReturn(func() error {
		action()
		return nil
	})
}

// tryOnReturn is onReturn for an action that can fail.
func (t *task) tryOnReturn(action func() error) { t.afterSyscall = append(t.afterSyscall, action) }

func (t *task) finishSyscall() error {
	actions := t.afterSyscall
	t.afterSyscall = nil
	for _, action := range slices.Backward(actions) {
		if err := action(); err != nil {
			return err
		}
	}
	return nil
}

// returnValue skips the system call, and sets its result.
func (t *task) returnValue(result uint64) error {
	t.regs.Orig_rax, t.regs.Rax = noSyscall, result
	return nil
}

// returnBytes skips the system call, fills a buffer, and sets the result to the length.
func (t *task) returnBytes(addr uint64, data []byte) error {
	if _, err := t.WriteAt(data, int64(addr)); err != nil {
		return t.returnErrno(unix.EFAULT)
	}
	return t.returnValue(uint64(len(data)))
}

func (t *task) returnErrno(errno syscall.Errno) error { return t.returnValue(-uint64(errno)) }

func notImplemented(t *task) error { return t.returnErrno(unix.ENOSYS) }

func (t *task) cloneFlags() uint64 {
	switch t.regs.Orig_rax {
	case unix.SYS_FORK:
		return 0
	case unix.SYS_VFORK:
		return unix.CLONE_VM
	}
	return t.arg(0)
}

func sysClone(t *task) error {
	if t.cloneFlags()&(unix.CLONE_UNTRACED|unix.CLONE_NEWPID) != 0 {
		return refuse("start the count inside that namespace, or count that process by itself",
			"it starts a process that the counter cannot follow (untraced, or in another PID namespace)")
	}
	t.run.pin.unpin()
	t.forking = t.cloneFlags()&unix.CLONE_THREAD == 0
	t.onReturn(func() { t.forking = false })
	return returnsID(t)
}

func sysExec(pathArg int) func(*task) error {
	return func(t *task) error {
		t.run.pin.unpin() // exec changes the ID of any thread but the leader
		return t.rewritePath(pathArg, t.shortPath(pathArg))
	}
}

// onlyStop is the rule for a call that the tracer only needs to see. For exit, the stop shows where the thread
// ended even if a kill makes it skip its Exiting stop.
func onlyStop(*task) error { return nil }

// sysMlockall does nothing: the real call would make the counter's sparse files resident.
func sysMlockall(t *task) error { return t.returnValue(0) }

var errUsesGS = refuse(useAnother, "it uses the gs segment register, which the counter needs for itself")

func sysArchPrctl(t *task) error {
	const setGS, getGS = 0x1001, 0x1004
	if t.arg(0) == setGS || t.arg(0) == getGS {
		return errUsesGS
	}
	return nil
}

// shortPath reads a path argument, or returns "" if the path does not fit the scratch space.
func (t *task) shortPath(arg int) string {
	buffer := make([]byte, scratchSize)
	n, _ := t.ReadAt(buffer, int64(t.arg(arg)))
	if path, _, found := bytes.Cut(buffer[:n], []byte{0}); found {
		return string(path)
	}
	return ""
}

func sysOpen(pathArg int) func(*task) error {
	return func(t *task) error {
		path := t.shortPath(pathArg)
		writes := t.arg(pathArg+1)&unix.O_ACCMODE != unix.O_RDONLY
		switch {
		case path == "/dev/urandom" || path == "/dev/random":
			t.tryOnReturn(func() error { return t.installFilter(onceRandomIsOpen) })
		case writes && strings.HasPrefix(path, "/proc/") && strings.HasSuffix(path, "/mem"):
			return refuse(usePerf, "it opens %s to write, which may change code at run time", path)
		}
		return t.rewritePath(pathArg, path)
	}
}
