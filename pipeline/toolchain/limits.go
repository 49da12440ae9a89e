package toolchain

import (
	"cmp"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Limits protect the machine, so they hold for the whole process. Zero is the default.
type Limits struct {
	Memory    int64         // bytes, of all running tools together
	BuildTime time.Duration // if set, a build may also be idle for this long
}

var memoryLimit, buildTimeLimit atomic.Int64

// SetLimits applies to the tools and builds that start from now on.
func SetLimits(l Limits) {
	memoryLimit.Store(l.Memory)
	buildTimeLimit.Store(int64(l.BuildTime))
}

// MemoryLimit returns the bytes that all running tools may hold together.
func MemoryLimit() int64 { return cmp.Or(memoryLimit.Load(), defaultMemory()) }

// defaultMemory leaves a quarter to the tracker and everything else.
var defaultMemory = sync.OnceValue(func() int64 {
	var machine unix.Sysinfo_t
	_ = unix.Sysinfo(&machine) // only a bad pointer fails
	total := int64(machine.Totalram) * int64(machine.Unit)
	// A container sees its own control group at the top, in version 2 or 1.
	for _, file := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(file)
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			total = min(total, limit)
		}
	}
	return total / 4 * 3
})
