package toolchain

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A buildState is what is known of the builds in a checkout since it was last
// clean. A checkout without one is not built upon.
type buildState struct {
	Key     string    `json:"key"` // a hash of all besides the code that the builds depended on
	Cleaned time.Time `json:"cleaned"`
	Reads   reads     `json:"reads"`

	saved time.Time // by the clock of the file system, and after all that those builds wrote
}

func (c checkout) stateFile() string { return filepath.Join(c.folder, "state.json") }

// consumeState removes the state as it reads it, so that a kill leaves none. It gives nil for one that is damaged.
func (c checkout) consumeState() (*buildState, error) {
	info, err := os.Stat(c.stateFile())
	if err != nil {
		return nil, nil
	}
	content, err := os.ReadFile(c.stateFile())
	if err != nil {
		return nil, err
	}
	state := &buildState{Reads: newReads(), saved: info.ModTime()}
	if json.Unmarshal(content, state) != nil {
		state = nil
	}
	return state, os.Remove(c.stateFile())
}

func (c checkout) saveState(state buildState) error {
	content, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return os.WriteFile(c.stateFile(), content, 0o666)
}

// checkOutOnTop puts the attempt's files in place of those of the last build,
// if building there gives what a clean build would. Otherwise it says why not.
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
	if err := a.connect(ctx); err != nil {
		return "", err
	}
	changes, err := a.checkout.changes(ctx, a.tree)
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
	if err := a.checkout.update(ctx, a.tree); err != nil {
		return "", err
	}
	for _, c := range changes {
		info, err := os.Lstat(filepath.Join(a.checkout.dir(), c.path))
		if err == nil && !info.ModTime().After(state.saved) {
			return "the clock does not show " + c.path + " to be newer than the last build", nil
		}
	}
	return "", nil
}

// sourcesAndDocs are the endings of files that have no part in a build which has never
// opened them. Of any other file, a build might have asked just the size.
var sourcesAndDocs = []string{".c", ".cc", ".cpp", ".h", ".hpp", ".def", ".inc", ".td", ".py", ".md", ".rst"}

// unsafeChange describes a change that ninja might not act on in full, or gives "".
func (a *attempt) unsafeChange(ctx context.Context, changes []change, earlier reads) (string, error) {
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
		case !c.edit:
			return c.path + " is new, gone, overwritten by the build or no ordinary file", nil
		case earlier.Configure[c.path] || strings.HasPrefix(path.Base(c.path), ".git"):
			return c.path + " configures the build", nil
		case earlier.Compile[c.path] || !earlier.CompileKnown || !slices.Contains(sourcesAndDocs, path.Ext(c.path)):
			compiled = append(compiled, c.path)
		}
	}
	if len(compiled) == 0 {
		return "", nil
	}
	reported, err := ninja.reportedInputs(ctx)
	for _, file := range compiled {
		if !reported[filepath.Join(a.checkout.dir(), file)] {
			return "ninja has no record of which steps read " + file, err
		}
	}
	return "", err
}

// ninjaFolder returns the one that holds every wanted component, or "".
func (a *attempt) ninjaFolder() ninjaFolder {
	var folders []ninjaFolder
	for _, c := range a.wanted {
		product := c.plugin
		if c.tool != "" {
			product = filepath.Join(a.settings.Bin, string(c.tool))
		}
		folders = append(folders, findNinjaFolder(a.checkout.dir(), product))
	}
	if len(slices.Compact(folders)) != 1 {
		return ""
	}
	return folders[0]
}

// removeProducts keeps a tool that this commit no longer builds from being taken for its own.
func (a *attempt) removeProducts() error {
	for _, c := range a.wanted {
		file, absence := a.locate(a.checkout.dir(), c)
		if absence != "" {
			continue
		}
		paths := []string{file}
		if real, err := filepath.EvalSymlinks(file); err == nil && strings.HasPrefix(real, a.checkout.dir()+"/") {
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

// checkGeneratedFiles runs again, after an incremental build, the steps that do
// not report what they read. It describes one whose output was stale, or gives "".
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
	// In the log, this would push a compiler's complaint out of the last lines.
	status, err := a.runInCheckout(ctx, os.DevNull, append([]string{"ninja", "-C", string(ninja), "--"}, outputs...)...)
	if status != 0 || err != nil {
		return "the generated files could not be made again", err
	}
	for i, output := range outputs {
		file := ninja.absolute(output)
		if hash, _ := a.Data.HashFile(file); hash != hashes[i] {
			return fmt.Sprintf("%s depends on more than the build declares", output), nil
		}
		// With its old time, nothing that uses it is built again.
		if err := os.Chtimes(file, time.Time{}, times[i]); err != nil {
			return "", err
		}
	}
	return "", nil
}

// notIncluded are the endings of files that a compiler seldom looks for along its include path.
var notIncluded = []string{".c", ".cc", ".cpp", ".td", ".py", ".txt", ".md", ".rst", ".cmake"}

// cacheSalt changes when a file appears that could hide another on an include path.
//
// In its direct mode ccache remembers the headers that a compile found, and not
// those that it looked for in vain, so it would answer with the hidden one. That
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
