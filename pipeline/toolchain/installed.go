package toolchain

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// findInRelease returns a tool as Debian and apt.llvm.org install it.
func findInRelease(major string, tool Tool) (string, error) {
	name := string(tool) + "-" + major
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("llvm-%s has no %s: there is no %s on the PATH; "+
			"install it (apt-get install %s), or use conda:%[1]s or the path of a build",
			major, tool, name, tool.DebianPackage(major))
	}
	return path, nil
}

// findInPath takes the path of a tool, of the tools' folder, or of the folder above.
func findInPath(path string, tool Tool) (string, error) {
	folders := []string{path, filepath.Join(path, "bin")}
	if isFile(path) {
		switch named, known := toolNamed(path); {
		case named == tool, !tool.Known() && strings.Contains(filepath.Base(path), string(tool)):
			return filepath.Abs(path)
		case !known:
			return "", fmt.Errorf("%s is needed, and the name of %s does not say which tool it is; "+
				"name its folder, or put %[1]s in its name", tool.Program(), path)
		}
		// Resolve the link: the clang beside /usr/bin/opt-19 may be of another release.
		real, err := filepath.EvalSymlinks(path)
		if err != nil {
			return "", err
		}
		path = filepath.Dir(real)
		folders = []string{path}
	}
	for _, folder := range folders {
		for _, name := range []string{string(tool), tool.Program()} {
			if file := filepath.Join(folder, name); isFile(file) {
				return filepath.Abs(file)
			}
		}
	}
	return "", fmt.Errorf("%s holds neither %s nor bin/%[2]s; "+
		"build %s there, or choose pipelines that do not use it", path, tool, tool.Program())
}

// toolNamed says which tool a file is, going by names such as clang-19 and my-opt.
// Any other name is taken for opt.
func toolNamed(file string) (tool Tool, known bool) {
	words := strings.FieldsFunc(filepath.Base(file), func(r rune) bool { return !unicode.IsLetter(r) })
	for _, tool := range slices.Backward(AllTools) { // clang-opt is a clang
		if slices.Contains(words, tool.Program()) {
			return tool, true
		}
	}
	return Opt, false
}

// findPlugin returns a plugin that no revision builds.
func findPlugin(plugin string) (string, error) {
	file, err := filepath.Abs(plugin)
	if err == nil && !isFile(file) {
		err = fmt.Errorf("there is no plugin %s; build it, or fix its path in the pipeline", file)
	}
	return file, err
}
