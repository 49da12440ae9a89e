// Package releases finds the LLVM releases that are installed, whatever their numbers.
package releases

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// OldestFull is the first release that runs every pipeline.
const OldestFull = 14

// With returns each N for which one of some programs is on the PATH as PROGRAM-N, in rising order.
func With(programs ...string) (majors []int) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(dir) // a PATH may name what does not exist
		for _, entry := range entries {
			name := entry.Name()
			dash := strings.LastIndexByte(name, '-')
			major, err := strconv.Atoi(name[dash+1:])
			if dash < 0 || err != nil || !slices.Contains(programs, name[:dash]) {
				continue
			}
			if _, err := exec.LookPath(name); err == nil {
				majors = append(majors, major)
			}
		}
	}
	slices.Sort(majors)
	return slices.Compact(majors)
}

// From is With for the releases from oldest on.
func From(oldest int, programs ...string) []int {
	return slices.DeleteFunc(With(programs...), func(major int) bool { return major < oldest })
}
