package toolchain

import (
	"context"
	"debug/elf"
	"io"
	"os"
	"os/exec"
	"path"
	"regexp"
	"strings"

	"tracker/internal/proc"
)

// loaderOf returns the dynamic loader of a program, or "" for a static one.
func loaderOf(program string) (string, error) {
	file, err := os.Open(program)
	if err != nil {
		return "", err
	}
	defer file.Close()
	executable, err := elf.NewFile(file)
	if err != nil {
		return "", unusablef("%s is not an ELF executable; if it is a wrapper script, "+
			"name the tool that it starts, and give its options with --arg", program)
	}
	for _, segment := range executable.Progs {
		if segment.Type == elf.PT_INTERP {
			name, err := io.ReadAll(segment.Open())
			return strings.TrimRight(string(name), "\x00"), err
		}
	}
	return "", nil
}

var (
	listedLibrary = regexp.MustCompile(`(?m)^\t(.+?)(?: => (.+))? \(0x[0-9a-f]+\)$`)
	absentLibrary = regexp.MustCompile(`(?m)^\t(.+) => not found$`)
)

// addLibraries adds the libraries that the loader resolves for a file. The lister is a command
// that prints them as ldd does.
func (o *original) addLibraries(ctx context.Context, file string, lister ...string) error {
	cmd := exec.CommandContext(ctx, lister[0], append(lister[1:], file)...)
	cmd.Env = append(os.Environ(), "LD_PRELOAD=", "LC_ALL=C")
	listing, err := proc.Output(cmd)
	if err != nil {
		return unusablef("cannot find the libraries of %s: %w; install them, or set LD_LIBRARY_PATH", file, err)
	}
	for _, match := range listedLibrary.FindAllStringSubmatch(listing, -1) {
		name, source := match[1], match[2]
		switch {
		case strings.HasPrefix(path.Base(name), "ld-"): // the loader itself
		case strings.Contains(name, "/"):
			return unusablef("%s loads %s by its path, so it cannot be copied; "+
				"link that library with -Wl,-soname", file, name)
		case source != "": // the vDSO has no file
			o.parts = append(o.parts, part{name: path.Join(libraryDir, name), source: source})
		}
	}
	for _, match := range absentLibrary.FindAllStringSubmatch(listing, -1) {
		o.absent = append(o.absent, match[1])
	}
	return nil
}
