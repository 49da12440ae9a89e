//go:build linux && amd64

package translate

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"tracker/counter"
	"tracker/counter/codecache"
)

// A startup is what a process does before anything that its streams, its folder or the moment could change, and
// before it changes anything but itself. For a compiler that is linked to libLLVM it is a sixth of a typical run.
type startup struct {
	dir         string
	inherited   []string // the descriptors that were open before it
	files       []seenFile
	threadCalls []call // they set what a fork does not pass on
}

// A seenFile is one that a start-up opened or asked about.
type seenFile struct {
	path  string // as the program spelled it
	state fileState
	inode [2]uint64
}

// A fileState is equal for two files that a loader cannot tell apart. It is zero for one that is not there.
type fileState struct {
	id       codecache.FileID
	isFolder bool
}

// see returns false for a path that may name something else for each process.
func see(path, dir string) (seenFile, bool) {
	real, inDir := strings.CutPrefix(path, counter.IsolatedDir+"/")
	special := func(folder string) bool { return strings.HasPrefix(filepath.Clean(path)+"/", folder) }
	if inDir {
		real = dir + "/" + real
	} else if !filepath.IsAbs(path) || slices.ContainsFunc([]string{"/proc/", "/sys/", "/dev/"}, special) {
		return seenFile{}, false
	}
	var stat unix.Stat_t
	if err := unix.Stat(real, &stat); err != nil {
		return seenFile{path: path}, errors.Is(err, fs.ErrNotExist)
	}
	file := seenFile{path: path, inode: [2]uint64{stat.Dev, stat.Ino}}
	if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		file.state.isFolder = true
		return file, true
	}
	file.state.id = idOf(&stat)
	return file, stat.Mode&unix.S_IFMT == unix.S_IFREG
}

func (s *startup) addFile(path string) bool {
	file, ok := see(path, s.dir)
	if ok {
		s.files = append(s.files, file)
	}
	return ok
}

// includes reports whether the system call that a task is entering belongs to its start-up, and notes it if so.
func (s *startup) includes(t *task) bool {
	const wakePrivate = 129 // FUTEX_WAKE_PRIVATE
	ownFile := func(arg int) bool {
		fd := int32(t.arg(arg))
		return fd >= 0 && !slices.Contains(s.inherited, t.ProcPath(fmt.Sprint("fd/", fd)))
	}
	switch t.regs.Orig_rax {
	case unix.SYS_BRK, unix.SYS_MPROTECT, unix.SYS_MUNMAP, unix.SYS_ARCH_PRCTL, unix.SYS_RSEQ, unix.SYS_GETRANDOM,
		unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_SIGALTSTACK:
		return true
	case unix.SYS_SET_TID_ADDRESS, unix.SYS_SET_ROBUST_LIST:
		s.threadCalls = append(s.threadCalls, call{t.regs.Orig_rax, t.arg(0), t.arg(1)})
		return true
	case unix.SYS_PRLIMIT64:
		return t.arg(0) == 0 && t.arg(2) == 0
	case unix.SYS_FUTEX:
		return t.arg(1) == wakePrivate
	case unix.SYS_MMAP:
		return t.arg(3)&unix.MAP_SHARED == 0 && (t.arg(3)&unix.MAP_ANONYMOUS != 0 || ownFile(4))
	case unix.SYS_READ, unix.SYS_PREAD64, unix.SYS_FSTAT, unix.SYS_CLOSE:
		return ownFile(0)
	case unix.SYS_ACCESS, unix.SYS_STAT:
		return s.addFile(t.shortPath(0))
	case unix.SYS_OPENAT:
		return t.arg(2)&^unix.O_CLOEXEC == unix.O_RDONLY && s.addFile(t.shortPath(1))
	case unix.SYS_NEWFSTATAT:
		if t.statsOpenFile(1) {
			return ownFile(0)
		}
		return t.arg(3) == 0 && s.addFile(t.shortPath(1))
	}
	return false
}

// inodesIn returns the numbers that the start-up would have given to files, had it run in another folder.
// It returns nil if it would have seen anything else there.
func (s *startup) inodesIn(dir string, numbers map[[2]uint64]uint64) map[[2]uint64]uint64 {
	inodes := map[[2]uint64]uint64{}
	for _, then := range s.files {
		now, ok := see(then.path, dir)
		if !ok || now.state != then.state {
			return nil
		}
		if number := numbers[then.inode]; number != 0 {
			inodes[now.inode] = number
		}
	}
	if len(inodes) != len(numbers) {
		return nil
	}
	return inodes
}
