package toolchain

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tracker/internal/proc"
	"tracker/store"
	"tracker/store/cache"
)

// machineFiles are patterns for what tools read to learn about the machine, and not to do their work.
var machineFiles = []string{
	"/etc/ld.so.*", "/etc/localtime", "/etc/*-release", "/etc/*_version", "/usr/lib/os-release",
}

func isBeneath(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

// systemFolders are where a driver looks for other compilers and SDKs, which a measured tool does not use.
var systemFolders = []string{"/bin", "/etc", "/lib*", "/opt", "/sbin", "/usr", "/include", "/*-linux-*"}

// ExternalFiles filters the paths that a tool has read or probed. It drops
// the toolchain, the corpus, and the files that only describe the machine.
func (w *WorkDir) ExternalFiles(read, probed []string) (external []store.ExternalFile, err error) {
	dir, err := filepath.EvalSymlinks(w.Path)
	if err != nil {
		return nil, err
	}
	for _, path := range read {
		if path := outsideWorkDir(dir, w.unmirrored(dir, path)); path != "" {
			external = append(external, store.ExternalFile{Path: path})
		}
	}
	for _, path := range probed {
		path = outsideWorkDir(dir, w.unmirrored(dir, path))
		if path != "" && !isBeneath(dir, filepath.Clean(path)) && (w.SeesMachine || !inSystemFolder(path)) {
			external = append(external, store.ExternalFile{Path: path, Probed: true})
		}
	}
	return external, w.checkLibraries(read)
}

func inSystemFolder(path string) bool {
	top, _, _ := strings.Cut(filepath.Clean(path)[1:], "/")
	return matchesAny(systemFolders, "/"+top)
}

// outsideWorkDir translates a tool's path for use outside its work directory.
// It returns "" if the file is not external.
func outsideWorkDir(dir, path string) string {
	if isBeneath(path, proc.Cwd) {
		path = dir + strings.TrimPrefix(path, proc.Cwd)
	}
	clean := filepath.Clean(path)
	// A work directory lies two levels down in the data folder.
	internal := []string{"/proc", "/sys", "/dev", filepath.Dir(dir)}
	for _, name := range []string{cache.ToolchainsDir, store.CorporaDir, cache.TransfersDir} {
		internal = append(internal, filepath.Join(dir, "..", "..", name))
	}
	isInternal := slices.ContainsFunc(internal, func(folder string) bool { return isBeneath(clean, folder) })
	switch {
	case isInternal || matchesAny(machineFiles, clean):
		return ""
	case isBeneath(path, dir):
		return clean
	}
	return path
}

var libraryName = regexp.MustCompile(`\.so(\.\d+)*$`)

// checkLibraries fails if a tool looked for a library beside itself, and found it nowhere. The copy has
// only the linked libraries, and a tool that survives a failed dlopen does different work from the original.
func (w *WorkDir) checkLibraries(read []string) error {
	sought, found := map[string]bool{}, map[string]bool{}
	for _, path := range read {
		if name := filepath.Base(path); libraryName.MatchString(name) {
			rest, inside := strings.CutPrefix(path, proc.Cwd)
			if inside {
				path = w.Path + rest
			}
			sought[name] = sought[name] || componentFolder.MatchString(proc.Cwd+rest)
			found[name] = found[name] || isFile(path)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sought)) {
		if sought[name] && !found[name] {
			return fmt.Errorf("as it runs, the tool looks for %s, of which there is no copy; %s", name, linkAdvice)
		}
	}
	return nil
}

const linkAdvice = "link it into the tool, or name it as a pipeline's plugin"

// inCheckout matches a path in any machine's build folder, since a worker may have done the build.
var inCheckout = regexp.MustCompile(`/` + cache.BuildsDir + `/[0-9a-f]{16}[\w-]*/checkout/(.*)`)

// CheckExternal fails if the tools read a file in their build folder, which may by now hold another
// build. For a snapshot, files beneath the paths that the user's arguments name are allowed.
func (t *Toolchain) CheckExternal(file string, named []string) error {
	real, err := filepath.EvalSymlinks(file)
	if err != nil {
		real = file
	}
	if match := inCheckout.FindStringSubmatch(real); match != nil {
		return fmt.Errorf("as it runs, the tool opens %s in the folder where it was built, "+
			"which holds whichever commit was built last; %s", match[1], linkAdvice)
	}
	isNamed := slices.ContainsFunc(named, func(path string) bool { return isBeneath(file, path) })
	if t.snapshotOf != "" && isBeneath(real, t.snapshotOf) && isFile(real) && !isNamed {
		return fmt.Errorf("as it runs, the tool opens %s, of which the snapshot has no copy; %s", file, linkAdvice)
	}
	return nil
}

// buildRoot returns the build or install folder that contains a snapshot's origin.
func buildRoot(origin string) string {
	if real, err := filepath.EvalSymlinks(origin); err == nil {
		origin = real
	}
	if isFile(origin) {
		origin = filepath.Dir(origin)
	}
	return strings.TrimSuffix(origin, "/bin")
}
