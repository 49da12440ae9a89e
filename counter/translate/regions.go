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

// A vma is one line of a process's maps file.
type vma struct {
	start, end, offset uint64
	permissions, path  string
}

func (r vma) executable() bool { return strings.Contains(r.permissions, "x") }

func (t *task) vmas() ([]vma, error) {
	maps, err := os.ReadFile(t.ProcPath("maps"))
	if err != nil {
		return nil, err
	}
	var regions []vma
	for line := range strings.Lines(string(maps)) {
		fields := strings.SplitN(line, " ", 6)
		hex := func(s string) uint64 { n, _ := strconv.ParseUint(s, 16, 64); return n }
		start, end, _ := strings.Cut(fields[0], "-")
		regions = append(regions, vma{hex(start), hex(end), hex(fields[2]), fields[1], strings.TrimSpace(fields[5])})
	}
	if len(regions) == 0 {
		return nil, unix.ESRCH
	}
	return regions, nil
}

// vmaAt gives the zero region for an address that is not mapped.
func (t *task) vmaAt(addr uint64) (vma, error) {
	regions, err := t.vmas()
	if i := slices.IndexFunc(regions, func(r vma) bool { return addr >= r.start && addr < r.end }); i >= 0 {
		return regions[i], nil
	}
	return vma{}, err
}

func (t *task) describe(addr uint64) string {
	if r, _ := t.vmaAt(addr); r.path != "" {
		return fmt.Sprintf("%s+%#x", r.path, addr-r.start+r.offset)
	}
	return fmt.Sprintf("%#x", addr)
}
