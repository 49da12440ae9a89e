//go:build linux && amd64

package translate

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// The program never gets a transparent huge page, which would make the untouched memory in it look used.

// hugePagesUnasked reports whether the kernel may give huge pages, of any size, to a program that does not ask.
func hugePagesUnasked() bool {
	const folder = "/sys/kernel/mm/transparent_hugepage/"
	bySize, _ := filepath.Glob(folder + "hugepages-*/enabled") // the pattern is valid
	for _, path := range append(bySize, folder+"enabled") {
		if setting, err := os.ReadFile(path); err != nil || strings.Contains(string(setting), "[always]") {
			return true
		}
	}
	return false
}

// forbidHugePages holds for the process's descendants too. It also takes them from the code cache.
func (t *task) forbidHugePages() error {
	_, err := t.inject(call{unix.SYS_PRCTL, unix.PR_SET_THP_DISABLE, 1})
	if isInjectedError(err) {
		t.run.peak.unknown = true
		return nil
	}
	return err
}

func sysMadvise(t *task) error {
	switch int32(t.arg(2)) {
	case unix.MADV_HUGEPAGE, unix.MADV_COLLAPSE:
		t.setArg(2, unix.MADV_NOHUGEPAGE)
	case unix.MADV_FREE: // the kernel would free the pages only when it is short of memory
		t.setArg(2, unix.MADV_DONTNEED)
	}
	return nil
}
