//go:build linux && amd64

package translate

import (
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"tracker/counter/ptrace"
)

// A cpuPin keeps the tracer and one thread on one CPU for a short time. They
// take turns anyway, and in a virtual machine waking an idle CPU for each turn
// costs several times what the turn does. Because it soon expires, a lease never
// keeps the scheduler from spreading the load for long.
type cpuPin struct {
	mu             sync.Mutex
	tracee         ptrace.Thread // 0 when there is no lease
	tracer         int
	cpu            int
	traceeCPUs     unix.CPUSet
	tracerCPUs     unix.CPUSet
	expiry         *time.Timer
	burst          int // stops of lastThread in a row
	lastThread     ptrace.Thread
	lastResumption time.Time
}

const (
	pinTime = 20 * time.Millisecond
	// So many stops of one thread, this close together, are likely to be followed by more.
	burstStops = 3
	burstGap   = 500 * time.Microsecond
)

// pinnedCPUs keeps the runs of this process apart.
var pinnedCPUs struct {
	sync.Mutex
	unix.CPUSet
}

// stopped gives the lease to a thread that stops often.
func (l *cpuPin) stopped(thread ptrace.Thread) {
	if l.burst++; thread != l.lastThread || time.Since(l.lastResumption) > burstGap {
		l.burst = 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tracee == thread || l.burst < burstStops {
		return
	}
	l.unpinLocked()
	l.tracer = unix.Gettid()
	if unix.SchedGetaffinity(int(thread), &l.traceeCPUs) != nil || unix.SchedGetaffinity(l.tracer, &l.tracerCPUs) != nil {
		return
	}
	var cpu uint32
	unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0)
	if !l.reserveCPU(int(cpu)) {
		return
	}
	var one unix.CPUSet
	one.Set(l.cpu)
	l.tracee, l.expiry = thread, time.AfterFunc(pinTime, l.unpin)
	l.setCPUs(&one, &one)
}

// reserveCPU takes the first CPU, from preferred on, that no other run has.
func (l *cpuPin) reserveCPU(preferred int) bool {
	pinnedCPUs.Lock()
	defer pinnedCPUs.Unlock()
	const cpus = len(unix.CPUSet{}) * 64
	for i := range cpus {
		if l.cpu = (preferred + i) % cpus; l.traceeCPUs.IsSet(l.cpu) && l.tracerCPUs.IsSet(l.cpu) && !pinnedCPUs.IsSet(l.cpu) {
			pinnedCPUs.Set(l.cpu)
			return true
		}
	}
	return false
}

func (l *cpuPin) resumed(thread ptrace.Thread) { l.lastThread, l.lastResumption = thread, time.Now() }

// unpin must come before the program can see its CPUs, or pass them on to a new thread.
func (l *cpuPin) unpin() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unpinLocked()
}

func (l *cpuPin) unpinLocked() {
	if l.tracee == 0 {
		return
	}
	l.expiry.Stop()
	l.setCPUs(&l.traceeCPUs, &l.tracerCPUs)
	l.tracee = 0
	pinnedCPUs.Lock()
	defer pinnedCPUs.Unlock()
	pinnedCPUs.Clear(l.cpu)
}

// setCPUs ignores errors: only speed depends on it, and the holder may be gone.
func (l *cpuPin) setCPUs(holder, tracer *unix.CPUSet) {
	_ = unix.SchedSetaffinity(int(l.tracee), holder)
	_ = unix.SchedSetaffinity(l.tracer, tracer)
}

// sysAffinity tells an isolated command that it has one.
func sysAffinity(t *task) error {
	t.run.pin.unpin()
	if t.run.view != nil && t.regs.Orig_rax == unix.SYS_SCHED_GETAFFINITY && t.arg(1) >= 8 {
		return t.returnBytes(t.arg(2), []byte{0: 1, 7: 0})
	}
	t.translateID(0)
	return nil
}
