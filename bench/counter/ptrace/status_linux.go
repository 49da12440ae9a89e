package ptrace

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Status is the first word of one line of the thread's status file, as a number.
func (t Thread) Status(name string, base int) (uint64, error) {
	status, err := os.ReadFile(t.Proc("status"))
	if errors.Is(err, os.ErrNotExist) {
		return 0, unix.ESRCH
	} else if err != nil {
		return 0, err
	}
	_, rest, found := strings.Cut(string(status), "\n"+name+":")
	if !found {
		return 0, fmt.Errorf("%s has no %s: %w", t.Proc("status"), name, unix.ESRCH)
	}
	return strconv.ParseUint(strings.Fields(rest)[0], base, 64)
}
