//go:build linux && amd64

package translate

import (
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"tracker/counter/ptrace"
)

// A lease keeps the tracer and one thread on one CPU for a short time. They
// take turns anyway, and in a virtual machine waking an idle CPU for each turn
// costs several times what the turn does. Because it soon expires, a lease never
// keeps the scheduler from spreading the load for long.
type lease struct {
	mu             sync.Mutex
	holder         ptrace.Thread // 0 when there is no lease
	tracer         int
	cpu            int
	holderCPUs     unix.CPUSet
	tracerCPUs     unix.CPUSet
	expiry         *time.Timer
	burst          int // stops of lastThread in a row
	lastThread     ptrace.Thread
	lastResumption time.Time
}

const (
	leaseTime = 20 * time.Millisecond
	// So many stops of one thread, this close together, are likely to be followed by more.
	burstStops = 3
	burstGap   = 500 * time.Microsecond
)

// leasedCPUs keeps the runs of this process apart.
var leasedCPUs struct {
	sync.Mutex
	unix.CPUSet
}

// stopped gives the lease to a thread that stops often.
func (l *lease) stopped(thread ptrace.Thread) {
	if l.burst++; thread != l.lastThread || time.Since(l.lastResumption) > burstGap {
		l.burst = 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holder == thread || l.burst < burstStops {
		return
	}
	l.release()
	l.tracer = unix.Gettid()
	if unix.SchedGetaffinity(int(thread), &l.holderCPUs) != nil || unix.SchedGetaffinity(l.tracer, &l.tracerCPUs) != nil {
		return
	}
	var cpu uint32
	unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0)
	if !l.claim(int(cpu)) {
		return
	}
	var one unix.CPUSet
	one.Set(l.cpu)
	l.holder, l.expiry = thread, time.AfterFunc(leaseTime, l.end)
	l.setCPUs(&one, &one)
}

// claim takes the first CPU, from preferred on, that no other run has.
func (l *lease) claim(preferred int) bool {
	leasedCPUs.Lock()
	defer leasedCPUs.Unlock()
	const cpus = len(unix.CPUSet{}) * 64
	for i := range cpus {
		if l.cpu = (preferred + i) % cpus; l.holderCPUs.IsSet(l.cpu) && l.tracerCPUs.IsSet(l.cpu) && !leasedCPUs.IsSet(l.cpu) {
			leasedCPUs.Set(l.cpu)
			return true
		}
	}
	return false
}

func (l *lease) resumed(thread ptrace.Thread) { l.lastThread, l.lastResumption = thread, time.Now() }

// end must come before the program can see its CPUs, or pass them on to a new thread.
func (l *lease) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.release()
}

func (l *lease) release() {
	if l.holder == 0 {
		return
	}
	l.expiry.Stop()
	l.setCPUs(&l.holderCPUs, &l.tracerCPUs)
	l.holder = 0
	leasedCPUs.Lock()
	defer leasedCPUs.Unlock()
	leasedCPUs.Clear(l.cpu)
}

// setCPUs ignores errors: only speed depends on it, and the holder may be gone.
func (l *lease) setCPUs(holder, tracer *unix.CPUSet) {
	_ = unix.SchedSetaffinity(int(l.holder), holder)
	_ = unix.SchedSetaffinity(l.tracer, tracer)
}

// askAboutCPUs tells an isolated command that it has one.
func askAboutCPUs(t *task) error {
	t.run.lease.end()
	if t.run.view != nil && t.regs.Orig_rax == unix.SYS_SCHED_GETAFFINITY && t.arg(1) >= 8 {
		return t.answerBytes(t.arg(2), []byte{0: 1, 7: 0})
	}
	t.takeID(0)
	return nil
}
