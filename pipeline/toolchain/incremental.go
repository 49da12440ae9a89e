package toolchain

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tracker/internal/git"
)

// checkOutOnTop checks out the attempt's tree over the last build, if an incremental
// build would then equal a clean one. Otherwise it returns the reason why not.
func (a *attempt) checkOutOnTop(ctx context.Context, state *buildState) (obstacle string, err error) {
	switch {
	case a.script.compile == "" && !a.settings.Incremental:
		return "the command does not end by running ninja, and other build systems miss changes", nil
	case state == nil:
		return "there is no finished build to start from", nil
	case state.Key != a.stateKey():
		return "the options or the environment have changed", nil
	case state.Cleaned.Before(a.RebuildSince):
		return "of --rebuild", nil
	}
	if err := a.prepare(ctx); err != nil {
		return "", err
	}
	changes, err := a.checkout.Changes(ctx, a.tree)
	if err != nil {
		return "", err
	}
	if a.settings.Incremental {
		err = a.removeProducts()
	} else {
		obstacle, err = a.unsafeChange(ctx, changes, state.Reads)
	}
	if obstacle != "" || err != nil {
		return obstacle, err
	}
	if err := a.checkout.Update(ctx, a.tree); err != nil {
		return "", err
	}
	for _, c := range changes {
		info, err := os.Lstat(filepath.Join(a.checkout.Dir, c.Path))
		if err == nil && !info.ModTime().After(state.saved) {
			return "the clock does not show " + c.Path + " to be newer than the last build", nil
		}
	}
	return "", nil
}

// sourcesAndDocs are the extensions of files that cannot affect a build unless the build
// opens them. For any other file, a build might depend on just the size.
var sourcesAndDocs = []string{".c", ".cc", ".cpp", ".h", ".hpp", ".def", ".inc", ".td", ".py", ".md", ".rst"}

// unsafeChange describes a change for which ninja might not rebuild enough, or returns "".
func (a *attempt) unsafeChange(ctx context.Context, changes []git.Change, earlier reads) (string, error) {
	ninja := a.ninjaFolder()
	if ninja == "" {
		return "the tools are not in a folder that CMake made for ninja", nil
	}
	if !a.script.ignoresHead && (earlier.Configure[headFile] || earlier.Compile[headFile]) {
		return "the build runs git, and may use the commit's hash", nil
	}
	var compiled []string
	for _, c := range changes {
		switch {
		case !c.Edit:
			return c.Path + " is new, gone, overwritten by the build or no ordinary file", nil
		case earlier.Configure[c.Path] || strings.HasPrefix(path.Base(c.Path), ".git"):
			return c.Path + " configures the build", nil
		case earlier.Compile[c.Path] || !earlier.CompileKnown || !slices.Contains(sourcesAndDocs, path.Ext(c.Path)):
			compiled = append(compiled, c.Path)
		}
	}
	if len(compiled) == 0 {
		return "", nil
	}
	reported, err := ninja.reportedInputs(ctx)
	for _, file := range compiled {
		if !reported[filepath.Join(a.checkout.Dir, file)] {
			return "ninja has no record of which steps read " + file, err
		}
	}
	return "", err
}

// ninjaFolder returns the build folder that holds every wanted component, or "".
func (a *attempt) ninjaFolder() ninjaFolder {
	var folders []ninjaFolder
	for _, c := range a.wanted {
		product := c.plugin
		if c.tool != "" {
			product = filepath.Join(a.settings.Bin, string(c.tool))
		}
		folders = append(folders, findNinjaFolder(a.checkout.Dir, product))
	}
	if len(slices.Compact(folders)) != 1 {
		return ""
	}
	return folders[0]
}

// removeProducts deletes the last build's products, in case this commit no longer builds them.
func (a *attempt) removeProducts() error {
	for _, c := range a.wanted {
		file, absence := a.locate(a.checkout.Dir, c)
		if absence != "" {
			continue
		}
		paths := []string{file}
		if real, err := filepath.EvalSymlinks(file); err == nil && strings.HasPrefix(real, a.checkout.Dir+"/") {
			paths = append(paths, real)
		}
		for _, path := range paths {
			if err := os.RemoveAll(path); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkGeneratedFiles reruns, after an incremental build, the steps that have no
// depfile. It describes an output that was stale, or returns "".
func (a *attempt) checkGeneratedFiles(ctx context.Context) (string, error) {
	ninja := a.ninjaFolder()
	if a.settings.Incremental || ninja == "" {
		return "", nil
	}
	outputs, err := ninja.unreportedOutputs()
	if len(outputs) == 0 || err != nil {
		return "", err
	}
	hashes, times := make([]string, len(outputs)), make([]time.Time, len(outputs))
	for i, output := range outputs {
		file := ninja.absolute(output)
		info, err := os.Stat(file)
		if err != nil {
			return "", err
		}
		times[i] = info.ModTime()
		if hashes[i], err = a.Data.HashFile(file); err != nil {
			return "", err
		}
		if err := os.Remove(file); err != nil {
			return "", err
		}
	}
	// This output would push a compiler's error out of the log's last lines.
	status, err := a.runInCheckout(ctx, os.DevNull, append([]string{"ninja", "-C", string(ninja), "--"}, outputs...)...)
	if status != 0 || err != nil {
		return "the generated files could not be made again", err
	}
	for i, output := range outputs {
		file := ninja.absolute(output)
		if hash, _ := a.Data.HashFile(file); hash != hashes[i] {
			return fmt.Sprintf("%s depends on more than the build declares", output), nil
		}
		// Restore the mtime, so that ninja does not rebuild the file's dependents.
		if err := os.Chtimes(file, time.Time{}, times[i]); err != nil {
			return "", err
		}
	}
	return "", nil
}

// notIncluded are the extensions of files that a compiler seldom looks for along its include path.
var notIncluded = []string{".c", ".cc", ".cpp", ".td", ".py", ".txt", ".md", ".rst", ".cmake"}

// cacheSalt changes when a file appears that could shadow another on an include path.
//
// In its direct mode ccache remembers the headers that a compile found, but not
// the failed lookups, so it would answer with the shadowed one. That
// mode alone hashes OBJC_INCLUDE_PATH, which C and C++ compilers ignore: with a
// new salt, ccache preprocesses each file and still finds its object.
func cacheSalt(files []string) string {
	namesakes := map[string]int{}
	for _, file := range files {
		namesakes[path.Base(file)]++
	}
	candidates := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		name := path.Base(file)
		return name == "CMakeLists.txt" || namesakes[name] == 1 && slices.Contains(notIncluded, path.Ext(name))
	})
	return "OBJC_INCLUDE_PATH=/nonexistent/" + shortKey(candidates...)
}
