//go:build linux && amd64

package translate

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A vma is one line of /proc/PID/maps.
type vma struct {
	start, end, offset uint64
	permissions, path  string
}

func (v vma) executable() bool { return strings.Contains(v.permissions, "x") }

func parseVMA(line string) vma {
	hex := func(s string) uint64 {
		n, _ := strconv.ParseUint(s, 16, 64)
		return n
	}
	fields := strings.SplitN(line, " ", 6)
	start, end, _ := strings.Cut(fields[0], "-")
	return vma{hex(start), hex(end), hex(fields[2]), fields[1], strings.TrimSpace(fields[5])}
}

func (t *task) vmas() ([]vma, error) {
	maps, err := os.ReadFile(t.ProcPath("maps"))
	if err != nil {
		return nil, err
	}
	var vmas []vma
	for line := range strings.Lines(string(maps)) {
		vmas = append(vmas, parseVMA(line))
	}
	if len(vmas) == 0 {
		return nil, unix.ESRCH
	}
	return vmas, nil
}

// vmaAt returns the zero vma for an address that is not mapped.
func (t *task) vmaAt(addr uint64) (vma, error) {
	vmas, err := t.vmas()
	if i := slices.IndexFunc(vmas, func(v vma) bool { return addr >= v.start && addr < v.end }); i >= 0 {
		return vmas[i], nil
	}
	return vma{}, err
}

func (t *task) describe(addr uint64) string {
	if v, _ := t.vmaAt(addr); v.path != "" {
		return fmt.Sprintf("%s+%#x", v.path, addr-v.start+v.offset)
	}
	return fmt.Sprintf("%#x", addr)
}
