package toolchain

import (
	"context"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tracker/store"
)

// A part is one file of a toolchain.
type part struct {
	name   string // within the toolchain's folder
	source string
	hash   string
}

// partsOf returns opt, its loader and the libraries that the loader picks for
// it, and the fingerprint of them all.
func partsOf(ctx context.Context, data *store.Store, opt string) (parts []part, fingerprint string, err error) {
	// $ORIGIN is the folder of the real file.
	if opt, err = filepath.EvalSymlinks(opt); err != nil {
		return nil, "", err
	}
	loader, err := loaderOf(opt)
	if err != nil {
		return nil, "", err
	}
	if loader != "" {
		if parts, err = librariesOf(ctx, loader, opt); err != nil {
			return nil, "", err
		}
		parts = append(parts, part{name: loaderFile, source: loader})
	}
	parts = append(parts, part{name: optFile, source: opt})

	var identity []string
	for i, p := range parts {
		if parts[i].hash, err = data.HashFile(p.source); err != nil {
			return nil, "", err
		}
		identity = append(identity, p.name, parts[i].hash)
	}
	return parts, store.Key(identity...), nil
}

// loaderOf returns the dynamic loader of a program, or "" for a static one.
func loaderOf(program string) (string, error) {
	file, err := os.Open(program)
	if err != nil {
		return "", err
	}
	defer file.Close()
	executable, err := elf.NewFile(file)
	if err != nil {
		return "", fmt.Errorf("%s is not an ELF executable; if it is a wrapper script, name the opt that it starts, and give its options with --arg", program)
	}
	for _, segment := range executable.Progs {
		if segment.Type == elf.PT_INTERP {
			name, err := io.ReadAll(segment.Open())
			return strings.TrimRight(string(name), "\x00"), err
		}
	}
	return "", nil
}

var listedLibrary = regexp.MustCompile(`(?m)^\t(.+?)(?: => (.+))? \(0x[0-9a-f]+\)$`)

func librariesOf(ctx context.Context, loader, program string) ([]part, error) {
	cmd := exec.CommandContext(ctx, loader, "--list", program)
	cmd.Env = append(os.Environ(), "LD_PRELOAD=")
	listing, err := output(cmd)
	if err != nil {
		return nil, fmt.Errorf("cannot find the libraries of %s: %w; install them, or set LD_LIBRARY_PATH", program, err)
	}
	var libraries []part
	for _, match := range listedLibrary.FindAllStringSubmatch(listing, -1) {
		name, source := match[1], match[2]
		switch {
		case name == loader || source == loader:
		case strings.Contains(name, "/"):
			return nil, fmt.Errorf("%s loads %s by its path, so it cannot be copied; link that library with -Wl,-soname", program, name)
		case source != "": // the vDSO has no file
			libraries = append(libraries, part{name: path.Join(libraryDir, name), source: source})
		}
	}
	slices.SortFunc(libraries, func(a, b part) int { return strings.Compare(a.name, b.name) })
	return libraries, nil
}
