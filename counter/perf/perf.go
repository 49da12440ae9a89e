// Package perf counts with the CPU's own counters, where the machine has them.
package perf

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"tracker/counter"
	"tracker/counter/ptrace"
	"tracker/measure"
)

// Name selects this counter.
const Name = "perf"

type event struct {
	kind   uint32
	config uint64
}

// events are instructions, then the fields of measure.Hardware.
type events [4]event

var hardware = events{
	{unix.PERF_TYPE_HARDWARE, unix.PERF_COUNT_HW_INSTRUCTIONS},
	{unix.PERF_TYPE_HARDWARE, unix.PERF_COUNT_HW_CPU_CYCLES},
	{unix.PERF_TYPE_HARDWARE, unix.PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
	{unix.PERF_TYPE_HARDWARE, unix.PERF_COUNT_HW_BRANCH_MISSES},
}

// A Counter reads the PMU through perf_event_open.
type Counter struct {
	events events
	cpu    string
	cores  *unix.CPUSet // the performance cores of a hybrid CPU, or nil
}

// New fails, with the reason, if this machine has no counters for this user.
func New() (*Counter, error) { return newFor(hardware) }

func newFor(events events) (*Counter, error) {
	files, err := events.open(0)
	closeAll(files)
	if err != nil {
		return nil, err
	}
	c := &Counter{events: events}
	if list, err := os.ReadFile("/sys/devices/cpu_core/cpus"); err == nil {
		c.cores = parseCPUs(string(list))
	}
	c.cpu, err = counter.HostCPU()
	return c, err
}

func (c *Counter) Profiles() bool   { return false }
func (c *Counter) Name() string     { return Name }
func (c *Counter) Identity() string { return Name + "/" + c.cpu }
func (c *Counter) Flush() error     { return nil }

func (c *Counter) Count(ctx context.Context, cmd counter.Command) (counter.Result, error) {
	restore, err := disableASLR()
	if err != nil {
		return counter.Result{}, err
	}
	defer restore()
	var files []*os.File
	defer func() { closeAll(files) }()
	list := ptrace.NewFileList(cmd)
	result, err := ptrace.Run(ctx, cmd, 0, func(_ *ptrace.Tree, stop ptrace.Stop) (err error) {
		// The first stop comes before the first instruction, and children inherit the events.
		if files == nil {
			files, err = c.events.open(int(stop.Thread))
			if err == nil && c.cores != nil {
				err = unix.SchedSetaffinity(int(stop.Thread), c.cores)
			}
		}
		if err != nil {
			return err
		}
		return list.Continue(stop)
	})
	if err != nil {
		return counter.Result{}, err
	}
	h := new(measure.Hardware)
	for i, into := range []*uint64{&result.Instructions, &h.Cycles, &h.Branches, &h.BranchMisses} {
		var r reading
		if err := binary.Read(files[i], binary.NativeEndian, &r); err != nil {
			return counter.Result{}, fmt.Errorf("reading a hardware counter: %w", err)
		}
		if *into, err = r.value(); err != nil {
			return counter.Result{}, err
		}
	}
	result.Hardware = h
	result.Files, result.Probed = list.Paths()
	return result, nil
}

type reading struct{ Value, Enabled, Running uint64 }

// value refuses a multiplexed count, which the kernel took during only part of the run.
func (r reading) value() (uint64, error) {
	if r.Running != r.Enabled || r.Running == 0 {
		return 0, errors.New("the hardware counters ran for only part of the time: stop other profilers, " +
			"keep to one kind of core with taskset, or use --counter translate")
	}
	return r.Value, nil
}

// disableASLR turns off address randomization for what this goroutine starts.
func disableASLR() (restore func(), err error) {
	const query, noRandomize = 0xffffffff, 0x0040000
	runtime.LockOSThread()
	own, _, _ := unix.RawSyscall(unix.SYS_PERSONALITY, query, 0, 0)
	if _, _, errno := unix.RawSyscall(unix.SYS_PERSONALITY, own|noRandomize, 0, 0); errno != 0 {
		runtime.UnlockOSThread()
		return nil, fmt.Errorf("address randomization cannot be turned off (%w), so hardware counts would not repeat: "+
			"allow the personality system call, or use --counter translate, which does not need it", errno)
	}
	return func() {
		unix.RawSyscall(unix.SYS_PERSONALITY, own, 0, 0)
		runtime.UnlockOSThread()
	}, nil
}

var errForbidden = errors.New("hardware counters are forbidden here: set the sysctl kernel.perf_event_paranoid to 2, " +
	"and allow perf_event_open in a container")

func (e events) open(pid int) (files []*os.File, err error) {
	for _, event := range e {
		attr := unix.PerfEventAttr{
			Type: event.kind, Config: event.config, Size: uint32(unsafe.Sizeof(unix.PerfEventAttr{})),
			Bits:        unix.PerfBitInherit | unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv,
			Read_format: unix.PERF_FORMAT_TOTAL_TIME_ENABLED | unix.PERF_FORMAT_TOTAL_TIME_RUNNING,
		}
		fd, err := unix.PerfEventOpen(&attr, pid, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
		switch {
		case errors.Is(err, os.ErrPermission):
			return files, errForbidden
		case err == unix.ENOENT, err == unix.ENODEV, err == unix.EOPNOTSUPP, err == unix.ENOSYS:
			return files, errors.New("this machine has no hardware counters: " +
				"use bare metal, or a virtual machine that passes them through")
		case err != nil:
			return files, fmt.Errorf("opening a hardware counter: %w", err)
		}
		files = append(files, os.NewFile(uintptr(fd), "perf event"))
	}
	return files, nil
}

func closeAll(files []*os.File) {
	for _, f := range files {
		f.Close()
	}
}

// parseCPUs reads a list as the kernel writes it: 0-7,12.
func parseCPUs(list string) *unix.CPUSet {
	var set unix.CPUSet
	for span := range strings.SplitSeq(strings.TrimSpace(list), ",") {
		bounds := strings.Split(span, "-")
		first, _ := strconv.Atoi(bounds[0])
		last, _ := strconv.Atoi(bounds[len(bounds)-1])
		for cpu := first; cpu <= last; cpu++ {
			set.Set(cpu)
		}
	}
	return &set
}
