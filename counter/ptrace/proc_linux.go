package ptrace

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// ProcPath is the path of one of the thread's files in /proc.
func (t Thread) ProcPath(name string) string { return fmt.Sprintf("/proc/%d/%s", t, name) }

// Descriptors lists the process's open files, as paths in /proc. It returns nil if it cannot.
func (t Thread) Descriptors() []string {
	open, _ := filepath.Glob(t.ProcPath("fd/*")) // the pattern is well formed
	return open
}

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

// statField parses a number in one of the thread's stat files, by its position after the name.
func statField(stat []byte, position int) (uint64, error) {
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= position {
		return 0, unix.ESRCH
	}
	return strconv.ParseUint(fields[position], 10, 64)
}

// PageFaults returns how many the thread's process has had, or 0 if that is unknown.
func (t Thread) PageFaults() uint64 {
	const minorField, majorField = 7, 9
	stat, _ := os.ReadFile(t.ProcPath("stat"))
	minor, minorErr := statField(stat, minorField)
	major, majorErr := statField(stat, majorField)
	if minorErr != nil || majorErr != nil {
		return 0
	}
	return minor + major
}

// killed reports whether the thread has acted on a fatal signal.
func (t Thread) killed() bool {
	const flagsField, signaled = 6, 0x400 // PF_SIGNALED
	stat, _ := os.ReadFile(t.ProcPath(fmt.Sprintf("task/%d/stat", t)))
	flags, _ := statField(stat, flagsField)
	return flags&signaled != 0
}
