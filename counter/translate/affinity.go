//go:build linux && amd64

package translate

import (
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"tracker/counter/ptrace"
)

// A cpuPin keeps the tracer and one tracee on the same CPU for a short time. They take turns anyway, and in a
// virtual machine waking an idle CPU for each turn costs several times as much as the turn. The pin soon expires,
// so that the scheduler can balance the load.
type cpuPin struct {
	mu             sync.Mutex
	tracee         ptrace.Thread // 0 when nothing is pinned
	tracer         int
	cpu            int
	traceeCPUs     unix.CPUSet
	tracerCPUs     unix.CPUSet
	expiry         *time.Timer
	burst          int // consecutive stops of lastThread
	lastThread     ptrace.Thread
	lastResumption time.Time
}

const (
	pinTime = 20 * time.Millisecond
	// This many stops of one thread, this close together, are likely to be followed by more.
	burstStops = 3
	burstGap   = 500 * time.Microsecond
)

// pinnedCPUs keeps concurrent runs from pinning to the same CPU.
var pinnedCPUs struct {
	sync.Mutex
	unix.CPUSet
}

// stopped pins a thread that stops often.
func (p *cpuPin) stopped(thread ptrace.Thread) {
	p.burst++
	if thread != p.lastThread || time.Since(p.lastResumption) > burstGap {
		p.burst = 0
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tracee == thread || p.burst < burstStops {
		return
	}
	p.unpinLocked()
	p.tracer = unix.Gettid()
	if unix.SchedGetaffinity(int(thread), &p.traceeCPUs) != nil ||
		unix.SchedGetaffinity(p.tracer, &p.tracerCPUs) != nil {
		return
	}
	var cpu uint32
	unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0)
	if !p.reserveCPU(int(cpu)) {
		return
	}
	var one unix.CPUSet
	one.Set(p.cpu)
	p.tracee = thread
	p.expiry = time.AfterFunc(pinTime, p.unpin)
	p.setCPUs(&one, &one)
}

// reserveCPU takes the first CPU, from preferred on, that no other run has.
func (p *cpuPin) reserveCPU(preferred int) bool {
	pinnedCPUs.Lock()
	defer pinnedCPUs.Unlock()
	const cpus = len(unix.CPUSet{}) * 64
	for i := range cpus {
		p.cpu = (preferred + i) % cpus
		if p.traceeCPUs.IsSet(p.cpu) && p.tracerCPUs.IsSet(p.cpu) && !pinnedCPUs.IsSet(p.cpu) {
			pinnedCPUs.Set(p.cpu)
			return true
		}
	}
	return false
}

func (p *cpuPin) resumed(thread ptrace.Thread) { p.lastThread, p.lastResumption = thread, time.Now() }

// unpin must be called before the program can see its affinity, or pass it on to a new thread.
func (p *cpuPin) unpin() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unpinLocked()
}

func (p *cpuPin) unpinLocked() {
	if p.tracee == 0 {
		return
	}
	p.expiry.Stop()
	p.setCPUs(&p.traceeCPUs, &p.tracerCPUs)
	p.tracee = 0
	pinnedCPUs.Lock()
	defer pinnedCPUs.Unlock()
	pinnedCPUs.Clear(p.cpu)
}

// setCPUs ignores errors: only speed depends on the pin, and the tracee may be gone.
func (p *cpuPin) setCPUs(tracee, tracer *unix.CPUSet) {
	_ = unix.SchedSetaffinity(int(p.tracee), tracee)
	_ = unix.SchedSetaffinity(p.tracer, tracer)
}

// sysAffinity tells an isolated command that it has one CPU.
func sysAffinity(t *task) error {
	t.run.pin.unpin()
	if t.run.view != nil && t.regs.Orig_rax == unix.SYS_SCHED_GETAFFINITY && t.arg(1) >= 8 {
		return t.returnBytes(t.arg(2), []byte{0: 1, 7: 0})
	}
	t.translateID(0)
	return nil
}
