//go:build linux && amd64

package translate

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"tracker/counter"
	"tracker/counter/ptrace"
)

// A folderView hides where an isolated command's folder really is, and makes the symbolic links in that folder
// look like ordinary entries. A compiler asks for the real path of each header, and the length of the path changes
// its count. It also hashes inode numbers, so files are renumbered in the order that the command meets them.
type folderView struct {
	shown  map[string]string    // by real path
	links  map[string]bool      // paths that must not look like links, as the command spells them
	inodes map[[2]uint64]uint64 // by device and real inode
}

func newFolderView(dir string) (*folderView, error) {
	v := &folderView{
		shown: map[string]string{}, links: map[string]bool{"/proc/self": true}, inodes: map[[2]uint64]uint64{},
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	hide := func(name string) {
		if real, err := filepath.EvalSymlinks(filepath.Join(dir, name)); err == nil && v.shown[real] == "" {
			v.shown[real] = filepath.Join(counter.IsolatedDir, name)
		}
		v.links[filepath.Join(counter.IsolatedDir, name)] = true
	}
	hide("")
	for _, entry := range entries {
		if entry.Type() == os.ModeSymlink {
			hide(entry.Name())
		}
	}
	return v, nil
}

// show translates a real path for the command, if the path is in the view.
func (v *folderView) show(real string) (string, bool) {
	for prefix := real; len(prefix) > 1 && filepath.IsAbs(prefix); prefix = filepath.Dir(prefix) {
		if shown, ok := v.shown[prefix]; ok {
			return shown + real[len(prefix):], true
		}
	}
	return "", false
}

// resetInherited undoes the stack limit and the ignored and blocked signals that the first process inherited.
func (t *task) resetInherited() error {
	const usualStack = 8 << 20
	var stack unix.Rlimit
	if err := unix.Prlimit(int(t.Thread), unix.RLIMIT_STACK, nil, &stack); err != nil {
		return err
	}
	stack.Cur = min(usualStack, stack.Max)
	if err := unix.Prlimit(int(t.Thread), unix.RLIMIT_STACK, &stack, nil); err != nil {
		return err
	}
	ignored, err := t.Status("SigIgn", 16)
	if err != nil {
		return err
	}
	var resets []call
	for signal := syscall.Signal(1); signal <= 64; signal++ {
		if ptrace.SignalSet(ignored).Has(signal) {
			// The scratch space is still zero, which reads as the default action.
			resets = append(resets, call{unix.SYS_RT_SIGACTION, uint64(signal), t.scratch(), 0, 8})
		}
	}
	if _, err := t.inject(resets...); err != nil {
		return err
	}
	return t.SetBlocked(0)
}

func sysReadlink(pathArg int) func(*task) error {
	return func(t *task) error {
		path := t.shortPath(pathArg)
		view := t.run.view
		if view == nil {
			return t.rewritePath(pathArg, path)
		}
		if view.links[path] {
			return t.returnErrno(unix.EINVAL)
		}
		if own, ok := strings.CutPrefix(path, "/proc/self/"); ok {
			real, _ := os.Readlink(t.ProcPath(own))
			if shown, ok := view.show(real); ok {
				return t.returnBytes(t.arg(pathArg+1), []byte(shown)[:min(uint64(len(shown)), t.arg(pathArg+2))])
			}
		}
		return t.rewritePath(pathArg, path)
	}
}

func sysGetcwd(t *task) error {
	real, _ := os.Readlink(t.ProcPath("cwd"))
	shown, ok := t.run.view.show(real)
	switch {
	case !ok:
		return nil
	case uint64(len(shown)) >= t.arg(1):
		return t.returnErrno(unix.ERANGE)
	}
	return t.returnBytes(t.arg(0), append([]byte(shown), 0))
}

// sysStat is the rule for a call that fills in a struct stat. pathArg is -1 if it takes no path.
func sysStat(pathArg, statusArg int) func(*task) error {
	return func(t *task) error {
		if t.run.view != nil {
			status := t.arg(statusArg)
			if t.statsOpenFile(pathArg) && t.run.view.statOpenFile(t, status) {
				return t.returnValue(0)
			}
			t.tryOnReturn(func() error { return t.run.view.renumber(t, status) })
		}
		if pathArg < 0 || *t.filters&oncePIDKnown == 0 {
			return nil
		}
		return t.rewritePath(pathArg, t.shortPath(pathArg))
	}
}

// statsOpenFile reports whether the task's call is fstat, in either spelling.
func (t *task) statsOpenFile(pathArg int) bool {
	if t.regs.Orig_rax != unix.SYS_NEWFSTATAT || t.arg(3) != unix.AT_EMPTY_PATH {
		return pathArg < 0
	}
	first, err := peek[byte](t, t.arg(pathArg))
	return err == nil && first == 0
}

// statOpenFile makes the call for the task, which saves a stop for each header. It returns false if it cannot.
func (v *folderView) statOpenFile(t *task, status uint64) bool {
	var stat unix.Stat_t
	if unix.Stat(t.ProcPath(fmt.Sprint("fd/", int32(t.arg(0)))), &stat) != nil {
		return false
	}
	stat.Dev, stat.Ino = 1, v.number([2]uint64{stat.Dev, stat.Ino})
	_, err := t.WriteAt(unsafe.Slice((*byte)(unsafe.Pointer(&stat)), unsafe.Sizeof(stat)), int64(status))
	return err == nil
}

func (v *folderView) number(file [2]uint64) uint64 {
	if v.inodes[file] == 0 {
		v.inodes[file] = uint64(len(v.inodes)) + 1
	}
	return v.inodes[file]
}

func (v *folderView) renumber(t *task, status uint64) error {
	if t.regs.Rax != 0 {
		return nil
	}
	file, err := peek[[2]uint64](t, status)
	if err != nil {
		return err
	}
	return poke(t, status, [2]uint64{1, v.number(file)})
}
