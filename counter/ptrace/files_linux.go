package ptrace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"tracker/counter"
)

// A FileList collects Result.Files and Result.Probed from a command's system calls. A nil list collects nothing.
type FileList struct {
	// Skip, if set, selects the calls to ignore.
	Skip func(Call) bool

	executable            string // until Start has listed it
	read, written, probed map[string]bool
	writing               map[Thread]string // opens that have yet to return
}

// NewFileList returns nil unless the command asks for its files.
func NewFileList(cmd counter.Command) *FileList {
	if !cmd.ListFiles {
		return nil
	}
	return &FileList{
		executable: cmd.Path, read: map[string]bool{}, written: map[string]bool{}, probed: map[string]bool{},
		writing: map[Thread]string{},
	}
}

// Clone returns a list with the same files, for a command that has no call under way.
func (l *FileList) Clone() *FileList {
	if l == nil {
		return nil
	}
	clone := *l
	clone.read, clone.written, clone.probed = maps.Clone(l.read), maps.Clone(l.written), maps.Clone(l.probed)
	clone.writing = map[Thread]string{}
	return &clone
}

// Paths returns the values of Result.Files and Result.Probed.
func (l *FileList) Paths() (files, probed []string) {
	if l == nil {
		return nil, nil
	}
	for path := range l.read {
		if !l.written[path] {
			files = append(files, path)
		}
	}
	for path := range l.probed {
		if !l.written[path] && !l.read[path] {
			probed = append(probed, path)
		}
	}
	slices.Sort(files)
	slices.Sort(probed)
	return files, probed
}

// Continue is Stop.Continue for a tracer that has no seccomp filter: it stops
// the threads at every system call, and calls Start, Enter and Leave.
func (l *FileList) Continue(stop Stop) error {
	if l == nil {
		return stop.Continue()
	}
	if err := l.Start(stop.Thread); err != nil {
		return err
	}
	if stop.Kind == Syscall {
		if err := l.follow(stop.Thread); err != nil {
			return err
		}
	}
	return stop.resume(ToSyscall)
}

func (l *FileList) follow(t Thread) error {
	info, err := t.syscallInfo()
	switch {
	case err != nil:
		return err
	case info.op == unix.PTRACE_SYSCALL_INFO_EXIT:
		l.Leave(t, int64(info.numberOrResult))
		return nil
	case info.arch&arch64Bit == 0:
		return &counter.Refusal{
			Reason: "it makes 32-bit system calls, whose files cannot be listed", Remedy: "use a 64-bit build",
		}
	}
	_, err = l.Enter(t, Call{Number: info.numberOrResult, Args: info.args, PC: info.pc})
	return err
}

// Start lists the command's executable, whose exec comes before the first stop. Only the first call does anything.
func (l *FileList) Start(root Thread) error {
	if l == nil || l.executable == "" {
		return nil
	}
	path, err := root.absolute(unix.AT_FDCWD, l.executable)
	if path != "" {
		l.read[path] = true
	}
	l.executable = ""
	return err
}

// Enter notes a call that a thread is about to make, and says whether Leave must get its result.
func (l *FileList) Enter(t Thread, call Call) (needsResult bool, err error) {
	if l == nil {
		return false, nil
	}
	access, ok := t.fileAccess(call)
	if !ok || l.Skip != nil && l.Skip(call) {
		return false, nil
	}
	path, err := t.pathOf(access)
	switch {
	case err != nil:
		return false, fmt.Errorf("listing the files that the command opens: %w", err)
	case path == "", access.flags&unix.O_TMPFILE == unix.O_TMPFILE: // O_TMPFILE names only the folder of a new file
		return false, nil
	case access.probe:
		l.probed[path] = true
		return false, nil
	case access.flags&(unix.O_CREAT|unix.O_TRUNC|unix.O_WRONLY) != 0:
		l.writing[t] = path
		return true, nil
	}
	l.read[path] = true
	return false, nil
}

// Leave notes the result of a thread's call. A file that could not be opened
// for writing is no output, and the program may yet read it.
func (l *FileList) Leave(t Thread, result int64) {
	if path, ok := l.writing[t]; ok && result >= 0 {
		l.written[path] = true
	}
	delete(l.writing, t)
}

// A fileAccess is what the calls that open, execute or ask about a file have in common.
type fileAccess struct {
	dir         int32
	pathAt      uint64
	flags       uint64 // as for open
	emptyPathOK bool   // an empty path means dir itself
	probe       bool   // the call only examines the file, as stat does
}

func (t Thread) fileAccess(call Call) (fileAccess, bool) {
	args := call.Args
	switch call.Number {
	case unix.SYS_OPENAT:
		return fileAccess{dir: int32(args[0]), pathAt: args[1], flags: args[2]}, true
	case unix.SYS_OPENAT2:
		var flags [8]byte // the first field of open_how
		_, err := t.ReadAt(flags[:], int64(args[2]))
		access := fileAccess{dir: int32(args[0]), pathAt: args[1], flags: binary.NativeEndian.Uint64(flags[:])}
		return access, err != unix.EFAULT
	case unix.SYS_NEWFSTATAT, unix.SYS_STATX, unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2:
		return fileAccess{dir: int32(args[0]), pathAt: args[1], probe: true}, true
	case unix.SYS_EXECVE:
		return fileAccess{dir: unix.AT_FDCWD, pathAt: args[0]}, true
	case unix.SYS_EXECVEAT:
		return fileAccess{dir: int32(args[0]), pathAt: args[1], emptyPathOK: args[4]&unix.AT_EMPTY_PATH != 0}, true
	}
	return legacyFileAccess(call)
}

// pathOf returns "" for arguments that can never name a file.
func (t Thread) pathOf(access fileAccess) (string, error) {
	const usualLength = 256
	var path []byte
	var ended bool
	for _, size := range []int{usualLength, unix.PathMax} {
		buffer := make([]byte, size)
		n, err := t.ReadAt(buffer, int64(access.pathAt))
		if err != nil && err != unix.EFAULT { // the path may end just before an unmapped page
			return "", err
		}
		if path, _, ended = bytes.Cut(buffer[:n], []byte{0}); ended {
			break
		}
	}
	if !ended || len(path) == 0 && !access.emptyPathOK {
		return "", nil
	}
	return t.absolute(access.dir, string(path))
}

// absolute does not clean the path: what ".." means depends on links.
func (t Thread) absolute(dir int32, path string) (string, error) {
	if strings.HasPrefix(path, "/") {
		return path, nil
	}
	link := "cwd"
	if dir != unix.AT_FDCWD {
		link = fmt.Sprint("fd/", dir)
	}
	base, err := os.Readlink(t.ProcPath(link))
	switch {
	case err != nil && !errors.Is(err, os.ErrNotExist):
		return "", err
	case !strings.HasPrefix(base, "/"): // a closed descriptor, a pipe or the like
		return "", nil
	case path == "":
		return base, nil
	}
	return strings.TrimSuffix(base, "/") + "/" + path, nil
}
