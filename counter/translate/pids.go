//go:build linux && amd64

package translate

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"tracker/counter/ptrace"
)

// processIDs numbers processes and threads in the order in which a run meets
// them, because programs print their ID and seed hashes with it. The numbers
// start above any real ID, so the two kinds cannot be confused.
type processIDs struct {
	reals    []int32
	virtuals map[int32]int32
}

const firstVirtualID = 5_000_001

func (p *processIDs) virtual(id int32) int32 {
	if id <= 0 || id >= firstVirtualID { // sigqueue sends the ID that the program knows
		return id
	}
	if p.virtuals == nil {
		p.virtuals = map[int32]int32{}
	}
	if p.virtuals[id] == 0 {
		p.virtuals[id] = firstVirtualID + int32(len(p.reals))
		p.reals = append(p.reals, id)
	}
	return p.virtuals[id]
}

// real also takes the negated ID by which a call names a process group.
func (p *processIDs) real(id int32) int32 {
	if id < 0 && -id > 0 {
		return -p.real(-id)
	}
	if index := int(id) - firstVirtualID; index >= 0 && index < len(p.reals) {
		return p.reals[index]
	}
	return id
}

func (p *processIDs) rewriteSender(info *ptrace.SignalInfo) {
	const byKill, byQueue, byThreadKill = 0, -1, -6
	if info.Signal == int32(unix.SIGCHLD) || info.Code == byKill || info.Code == byQueue || info.Code == byThreadKill {
		info.Source = info.Source&^(1<<32-1) | uint64(p.virtual(int32(info.Source)))
	}
}

func addProcessIDRules(rules map[uint64]rule) {
	for _, number := range []uint64{unix.SYS_GETPPID, unix.SYS_GETTID, unix.SYS_SETSID} {
		rules[number] = rule{apply: sysGetpid}
	}
	for number, args := range map[uint64][]int{
		unix.SYS_KILL: {0}, unix.SYS_TKILL: {0}, unix.SYS_TGKILL: {0, 1},
		unix.SYS_RT_SIGQUEUEINFO: {0}, unix.SYS_RT_TGSIGQUEUEINFO: {0, 1},
		unix.SYS_SETPGID: {0, 1}, unix.SYS_PIDFD_OPEN: {0},
		unix.SYS_PROCESS_VM_READV: {0}, unix.SYS_PROCESS_VM_WRITEV: {0},
	} {
		rules[number] = rule{apply: takesIDs(args...)}
	}
	for number, arg := range map[uint64]int{
		unix.SYS_PRLIMIT64: 0, unix.SYS_GETPRIORITY: 1, unix.SYS_SETPRIORITY: 1,
		unix.SYS_SCHED_GETSCHEDULER: 0, unix.SYS_SCHED_SETSCHEDULER: 0,
		unix.SYS_SCHED_GETPARAM: 0, unix.SYS_SCHED_SETPARAM: 0,
	} {
		rules[number] = rule{apply: takesIDs(arg), when: nonZero(arg)}
	}
	for number, arg := range map[uint64]int{
		unix.SYS_ACCESS: 0, unix.SYS_CHDIR: 0,
		unix.SYS_STATX: 1, unix.SYS_FACCESSAT: 1, unix.SYS_FACCESSAT2: 1,
	} {
		rules[number] = rule{apply: func(t *task) error { return t.rewritePath(arg, t.shortPath(arg)) }, set: oncePIDKnown}
	}
	rules[unix.SYS_WAIT4] = rule{apply: func(t *task) error { t.translateID(0); return returnsID(t) }}
	rules[unix.SYS_CAPGET] = rule{apply: sysCapabilities}
	rules[unix.SYS_CAPSET] = rule{apply: sysCapabilities}
	rules[unix.SYS_WAITID] = rule{apply: sysWaitid}
	rules[unix.SYS_GETPGRP] = rule{apply: returnsGroup}
	rules[unix.SYS_GETPGID] = rule{apply: func(t *task) error { t.translateID(0); return returnsGroup(t) }}
	rules[unix.SYS_GETSID] = rules[unix.SYS_GETPGID]
}

func (t *task) translateID(arg int) {
	if id := int32(t.arg(arg)); t.run.ids.real(id) != id {
		t.setArg(arg, uint64(t.run.ids.real(id)))
	}
}

func takesIDs(args ...int) func(*task) error {
	return func(t *task) error {
		for _, arg := range args {
			t.translateID(arg)
		}
		return nil
	}
}

func returnsID(t *task) error {
	t.onReturn(func() error {
		t.regs.Rax = uint64(t.run.ids.virtual(int32(t.regs.Rax)))
		return nil
	})
	return nil
}

// returnsGroup leaves a group from outside the run as the terminal knows it.
func returnsGroup(t *task) error {
	t.onReturn(func() error {
		if id := t.run.ids.virtuals[int32(t.regs.Rax)]; id != 0 {
			t.regs.Rax = uint64(id)
		}
		return nil
	})
	return nil
}

func sysGetpid(t *task) error {
	t.onReturn(func() error { return t.installFilter(oncePIDKnown) })
	return returnsID(t)
}

const senderAt = 16 // in siginfo_t

func sysWaitid(t *task) error {
	t.translateID(1)
	info := t.arg(2)
	t.onReturn(func() error {
		id, err := peek[int32](t, info+senderAt)
		if t.regs.Rax != 0 || err != nil {
			return nil
		}
		return poke(t, info+senderAt, t.run.ids.virtual(id))
	})
	return nil
}

func sysCapabilities(t *task) error {
	header, err := peek[[2]int32](t, t.arg(0)) // a version, and an ID
	if err != nil || t.run.ids.real(header[1]) == header[1] {
		return nil
	}
	t.setArg(0, t.scratch())
	return poke(t, t.scratch(), [2]int32{header[0], t.run.ids.real(header[1])})
}

// rewriteSenderOnReturn rewrites the sender of the signal that sigwaitinfo takes.
func rewriteSenderOnReturn(t *task) {
	at := t.arg(1)
	t.onReturn(func() error {
		info, err := peek[ptrace.SignalInfo](t, at)
		if failed(t.regs.Rax) || err != nil {
			return nil
		}
		t.run.ids.rewriteSender(&info)
		return poke(t, at+senderAt, info.Source)
	})
}

// rewritePath gives the kernel the real IDs in a path under /proc.
func (t *task) rewritePath(arg int, path string) error {
	if !strings.HasPrefix(path, "/proc/") {
		return nil
	}
	parts := strings.Split(path, "/")
	for i, part := range parts {
		if id, err := strconv.ParseInt(part, 10, 32); err == nil && id >= firstVirtualID {
			parts[i] = strconv.Itoa(int(t.run.ids.real(int32(id))))
		}
	}
	if rewritten := strings.Join(parts, "/"); rewritten != path {
		t.setArg(arg, t.scratch())
		return poke(t, t.scratch(), append([]byte(rewritten), 0))
	}
	return nil
}
