package releases

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Paths returns a program's installed releases from OldestFull on, oldest first, and then the unnumbered one.
func Paths(program string) (paths []string) {
	var names []string
	for _, major := range From(OldestFull, program) {
		names = append(names, fmt.Sprint(program, "-", major))
	}
	for _, name := range append(names, program) {
		if path, err := exec.LookPath(name); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// FindClang returns the absolute path for a value of --clang: a program, a path or llvm-N.
// The default is the oldest release, whose bitcode every later one reads.
func FindClang(name string) (string, error) {
	if name == "" {
		all := Paths("clang")
		if len(all) == 0 {
			return "", errors.New("freezing sources needs clang, and there is none on the PATH; " +
				"install the oldest release that you will compare (apt-get install clang-14), or name one with --clang")
		}
		name = all[0]
	} else if major, ok := strings.CutPrefix(name, "llvm-"); ok {
		if _, err := os.Stat(name); err != nil {
			name = "clang-" + major
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%w; --clang takes a name such as clang-14, or the path of a clang", err)
	}
	return filepath.Abs(path)
}
