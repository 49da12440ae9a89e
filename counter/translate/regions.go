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

// A region is one line of a process's maps file.
type region struct {
	start, end, offset uint64
	permissions, path  string
}

func (r region) executable() bool { return strings.Contains(r.permissions, "x") }

func (t *task) regions() ([]region, error) {
	maps, err := os.ReadFile(t.Proc("maps"))
	if err != nil {
		return nil, err
	}
	var regions []region
	for line := range strings.Lines(string(maps)) {
		fields := strings.SplitN(line, " ", 6)
		hex := func(s string) uint64 { n, _ := strconv.ParseUint(s, 16, 64); return n }
		start, end, _ := strings.Cut(fields[0], "-")
		regions = append(regions, region{hex(start), hex(end), hex(fields[2]), fields[1], strings.TrimSpace(fields[5])})
	}
	if len(regions) == 0 {
		return nil, unix.ESRCH
	}
	return regions, nil
}

// regionAt gives the zero region for an address that is not mapped.
func (t *task) regionAt(addr uint64) (region, error) {
	regions, err := t.regions()
	if i := slices.IndexFunc(regions, func(r region) bool { return addr >= r.start && addr < r.end }); i >= 0 {
		return regions[i], nil
	}
	return region{}, err
}

func (t *task) describe(addr uint64) string {
	if r, _ := t.regionAt(addr); r.path != "" {
		return fmt.Sprintf("%s+%#x", r.path, addr-r.start+r.offset)
	}
	return fmt.Sprintf("%#x", addr)
}
