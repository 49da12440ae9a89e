package proc

import (
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// A Dump is what a tool's crash handler printed when the tool reached a limit.
type Dump struct {
	Text     string
	Mappings []Mapping // to resolve the addresses in Text
}

// dumpSignal is one that LLVM's crash handler catches and its CrashRecoveryContext does not.
// After one that the latter catches, such as SIGABRT, clang would go on to write a reproducer.
const dumpSignal = unix.SIGXCPU

// The bounds on a crash handler. It may deadlock, since it allocates, or return and let the tool run on.
const (
	dumpToolTime = time.Second           // as in Usage.Time
	dumpSilence  = 50 * time.Millisecond // of tool time, after the first output
	dumpWallTime = 3 * time.Second       // for a tool that is stopped, and so uses no tool time
	dumpGrowth   = 32 << 20              // bytes of memory
	dumpBytes    = 1 << 20               // of output

	dumpInterval = 5 * time.Millisecond
)

// requestDump signals the tool that runs in dir, and collects what it then writes to stderr. The tool cannot
// be trusted afterwards, and the caller must kill it. A tool with no handler is left alone, and gives nil.
func requestDump(dir string, stderr *os.File, ended <-chan struct{}) *Dump {
	// A process that the tracker did not start may have the same working directory.
	own := slices.DeleteFunc(processes(), func(p process) bool { return p.cwd() != dir || !p.descendsFrom(os.Getpid()) })
	target, thread := busiest(own)
	if target == "" || !target.catches(dumpSignal) || disableCoreDump(target) != nil {
		return nil
	}
	// Keep the others from growing, and a driver from reacting to its child's death.
	for _, p := range own {
		if p != target {
			_ = unix.Kill(p.id(), unix.SIGSTOP) // it may have exited
		}
	}
	dump, start := &Dump{Mappings: target.mappings()}, fileSize(stderr)
	// A backtrace covers only the thread that takes the signal.
	if unix.Tgkill(target.id(), thread.id(), dumpSignal) == nil {
		awaitHandler(target, func() int64 { return fileSize(stderr) - start }, ended)
		text, _ := io.ReadAll(io.NewSectionReader(stderr, start, dumpBytes)) // a part is better than nothing
		dump.Text = string(text)
	}
	return dump
}

// busiest prefers a thread that is awake, and then the one with the most CPU time.
func busiest(all []process) (owner, thread process) {
	var best processStat
	for _, p := range all {
		for _, t := range p.threads() {
			s := t.stat()
			if owner == "" || s.awake() && !best.awake() || s.awake() == best.awake() && s.cpu >= best.cpu {
				owner, thread, best = p, t, s
			}
		}
	}
	return owner, thread
}

func disableCoreDump(p process) error {
	var limit unix.Rlimit
	if err := unix.Prlimit(p.id(), unix.RLIMIT_CORE, nil, &limit); err != nil {
		return err
	}
	// One byte is too small for a file, and is the only limit that stops a core_pattern that is a pipe.
	limit.Cur = min(1, limit.Max)
	return unix.Prlimit(p.id(), unix.RLIMIT_CORE, &limit, nil)
}

// awaitHandler returns when the run has ended, or the handler has gone silent or exceeded a bound.
func awaitHandler(p process, written func() int64, ended <-chan struct{}) {
	first := p.sample()
	handler := limitedRun{sampled: time.Now(), cpu: first.cpu}
	deadline, ticks := time.After(dumpWallTime), time.Tick(dumpInterval)
	var size int64
	for limit := dumpToolTime; handler.Time < limit && handler.Memory < first.memory+dumpGrowth && size < dumpBytes; {
		select {
		case <-ended:
			return
		case <-deadline:
			return
		case <-ticks:
		}
		handler.charge(p.sample(), time.Now())
		if now := written(); now > size {
			size, limit = now, min(dumpToolTime, handler.Time+dumpSilence)
		}
	}
}

func fileSize(file *os.File) int64 {
	info, err := file.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}
