package ptrace

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// ProcPath is the path of one of the thread's files in /proc.
func (t Thread) ProcPath(name string) string { return fmt.Sprintf("/proc/%d/%s", t, name) }

// Status parses the first number in one field of /proc/PID/status.
func (t Thread) Status(name string, base int) (uint64, error) {
	status, err := os.ReadFile(t.ProcPath("status"))
	if errors.Is(err, os.ErrNotExist) {
		return 0, unix.ESRCH
	} else if err != nil {
		return 0, err
	}
	_, rest, found := strings.Cut(string(status), "\n"+name+":")
	if !found {
		return 0, fmt.Errorf("%s has no %s: %w", t.ProcPath("status"), name, unix.ESRCH)
	}
	return strconv.ParseUint(strings.Fields(rest)[0], base, 64)
}

// killed reports whether the thread has acted on a fatal signal.
func (t Thread) killed() bool {
	const flagsField, signaled = 6, 0x400 // after the name; PF_SIGNALED
	stat, _ := os.ReadFile(t.ProcPath(fmt.Sprintf("task/%d/stat", t)))
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= flagsField {
		return false
	}
	flags, _ := strconv.ParseUint(fields[flagsField], 10, 64)
	return flags&signaled != 0
}
