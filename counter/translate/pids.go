//go:build linux && amd64

package translate

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"tracker/counter/ptrace"
)

// processIDs gives processes and threads virtual IDs, in the order in which a run meets them, because programs print
// their ID and seed hashes with it. Virtual IDs start above any real one, so the two kinds cannot be confused.
type processIDs struct {
	reals    []int32
	virtuals map[int32]int32
	template int32 // of which the first process is a copy, and whose real ID its C library has therefore noted
}

const firstVirtualID = 5_000_001

func (p *processIDs) virtual(id int32) int32 {
	if id <= 0 || id >= firstVirtualID { // sigqueue passes a virtual ID
		return id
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
	if id == p.template && id != 0 {
		id = firstVirtualID
	}
	if index := int(id) - firstVirtualID; index >= 0 && index < len(p.reals) {
		return p.reals[index]
	}
	return id
}

func (p *processIDs) rewriteSender(info *ptrace.SignalInfo) {
	const siUser, siQueue, siTkill = 0, -1, -6
	if info.Signal == int32(unix.SIGCHLD) || info.Code == siUser || info.Code == siQueue || info.Code == siTkill {
		info.Source = info.Source&^(1<<32-1) | uint64(p.virtual(int32(info.Source)))
	}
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
	t.onReturn(func() { t.regs.Rax = uint64(t.run.ids.virtual(int32(t.regs.Rax))) })
	return nil
}

func sysWait4(t *task) error {
	t.translateID(0)
	return returnsID(t)
}

func sysGetpgid(t *task) error {
	t.translateID(0)
	return returnsGroup(t)
}

// returnsGroup does not translate a group from outside the run, which the terminal knows by its real ID.
func returnsGroup(t *task) error {
	t.onReturn(func() {
		if id := t.run.ids.virtuals[int32(t.regs.Rax)]; id != 0 {
			t.regs.Rax = uint64(id)
		}
	})
	return nil
}

func sysGetpid(t *task) error {
	t.tryOnReturn(func() error { return t.installFilter(oncePIDKnown) })
	return returnsID(t)
}

const senderAt = 16 // in siginfo_t

func sysWaitid(t *task) error {
	t.translateID(1)
	info := t.arg(2)
	t.tryOnReturn(func() error {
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

// rewriteSenderOnReturn translates the sender's ID in the siginfo_t that sigtimedwait fills in.
func rewriteSenderOnReturn(t *task) {
	at := t.arg(1)
	t.tryOnReturn(func() error {
		info, err := peek[ptrace.SignalInfo](t, at)
		if failed(t.regs.Rax) || err != nil {
			return nil
		}
		t.run.ids.rewriteSender(&info)
		return poke(t, at+senderAt, info.Source)
	})
}

func takesPath(arg int) func(*task) error {
	return func(t *task) error { return t.rewritePath(arg, t.shortPath(arg)) }
}

// rewritePath replaces the virtual IDs in a path under /proc with real ones.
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
