//go:build linux && amd64

package translate

import (
	"bytes"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"tracker/counter/codecache"
	"tracker/counter/ptrace"
)

// A rule stands between a program and one of its system calls. All calls
// without a rule go straight to the kernel.
type rule struct {
	apply func(*task) error
	when  condition // unless the rule is there whenClocked
	set   ruleSet   // always, unless it says otherwise
}

// A ruleSet names rules that get a seccomp filter together. Those that most
// programs never need are installed when one first might.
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

// The rules install filters, which are built from the rules, so a plain
// initializer would be a cycle.
func init() {
	rules = map[uint64]rule{
		codecache.TrapSyscall: {apply: sysGetpid}, // when it is no trap

		unix.SYS_MMAP:          {apply: sysMmap},
		unix.SYS_MUNMAP:        {apply: sysMunmap, when: belowHeap(0)},
		unix.SYS_MPROTECT:      {apply: sysMprotect, when: belowHeap(0)},
		unix.SYS_PKEY_MPROTECT: {apply: sysMprotect, when: belowHeap(0)},
		unix.SYS_MREMAP:        {apply: sysMremap},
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

		// Kernels and containers differ in having these, and libc does without.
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
	}
	addProcessIDRules(rules)
	// An isolated command stops at these for the list of its files.
	for _, number := range []uint64{unix.SYS_ACCESS, unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2, unix.SYS_STATX} {
		probe := rules[number]
		probe.set |= whenIsolated
		rules[number] = probe
	}
	addClockRules(rules)
	addInstructionClockRules(rules)
}

func (t *task) applyRule() error {
	r, ok := rules[t.regs.Orig_rax]
	if !ok { // a filter of the program's own asked for a tracer
		return notImplemented(t)
	}
	if err := t.listFile(); err != nil {
		return err
	}
	return r.apply(t)
}

// listFile shows a call to the run's list of files, before a rule changes it.
func (t *task) listFile() error {
	call := ptrace.Call{Number: t.regs.Orig_rax}
	for i := range call.Args {
		call.Args[i] = t.arg(i)
	}
	needsResult, err := t.run.files.Enter(t.Thread, call)
	if needsResult {
		t.onReturn(func() error { t.run.files.Leave(t.Thread, int64(t.regs.Rax)); return nil })
	}
	return err
}

func argument(regs *unix.PtraceRegs, i int) *uint64 {
	return [...]*uint64{&regs.Rdi, &regs.Rsi, &regs.Rdx, &regs.R10, &regs.R8, &regs.R9}[i]
}

func (t *task) arg(i int) uint64 { return *argument(&t.regs, i) }

// setArg changes an argument for the kernel, but not for the program.
func (t *task) setArg(i int, value uint64) {
	own := t.arg(i)
	t.onReturn(func() error { *argument(&t.regs, i) = own; return nil })
	*argument(&t.regs, i) = value
}

func (t *task) onReturn(action func() error) { t.afterSyscall = append(t.afterSyscall, action) }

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

// returnValue gives the call a result without making it.
func (t *task) returnValue(result uint64) error {
	t.regs.Orig_rax, t.regs.Rax = noSyscall, result
	return nil
}

// returnBytes fills a buffer, and gives the call the length as its result.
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
	t.onReturn(func() error { t.forking = false; return nil })
	return returnsID(t)
}

func sysExec(pathArg int) func(*task) error {
	return func(t *task) error {
		t.run.pin.unpin() // exec gives any thread but the first another ID
		return t.rewritePath(pathArg, t.shortPath(pathArg))
	}
}

// onlyStop is the rule for a call that the tracer needs only to see. An exit is
// one: it tells where the thread ended even if a kill robs it of its last stop.
func onlyStop(*task) error { return nil }

// sysMlockall keeps a program from making the counter's sparse files resident.
func sysMlockall(t *task) error { return t.returnValue(0) }

var errUsesGS = refuse(useAnother, "it uses the gs segment register, which the counter needs for itself")

func sysArchPrctl(t *task) error {
	const setGS, getGS = 0x1001, 0x1004
	if t.arg(0) == setGS || t.arg(0) == getGS {
		return errUsesGS
	}
	return nil
}

// shortPath reads a path argument that fits the scratch space, or gives "".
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
		switch writes := t.arg(pathArg+1)&unix.O_ACCMODE != unix.O_RDONLY; {
		case path == "/dev/urandom" || path == "/dev/random":
			t.onReturn(func() error { return t.installFilter(onceRandomIsOpen) })
		case writes && strings.HasPrefix(path, "/proc/") && strings.HasSuffix(path, "/mem"):
			return refuse(usePerf, "it opens %s to write, which may change code at run time", path)
		}
		return t.rewritePath(pathArg, path)
	}
}
