// Package compiledb reads what a build compiles and links, from a compilation
// database, from Ninja and from CMake's makefiles. It writes nothing.
package compiledb

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"tracker/corpus/textfile"
)

// FileName is what build systems call a compilation database.
const FileName = "compile_commands.json"

const (
	maxDatabaseSize = 1 << 30
	maxCommandSize  = 64 << 20 // of a response file, or another file of commands
)

// A Build is the commands that make a project.
type Build struct {
	Compiles []Compile
	Links    []Command
	Archives map[string][]string // the members of each static library
}

// A Command is one run of a compiler driver, without its launchers and with
// its response files expanded.
type Command struct {
	Dir      string
	Compiler string
	Args     []string
	Output   string // as Resolve gives it; empty if unknown
	Err      error  // why Args are not known
}

// A Compile is a command that turns one source into one object.
type Compile struct {
	Command
	Source string // as Resolve gives it
}

type entry struct {
	Directory string   `json:"directory"`
	File      string   `json:"file"`
	Command   string   `json:"command"`
	Arguments []string `json:"arguments"`
	Output    string   `json:"output"`
}

func Read(path string) (*Build, error) {
	content, err := textfile.Read(path, maxDatabaseSize)
	if err != nil {
		return nil, err
	}
	build, err := Parse(content, filepath.Dir(path))
	if err != nil {
		return nil, fmt.Errorf("%s: %w; have the build system write it again", path, err)
	}
	return build, nil
}

// Parse reads the text of a compilation database that is in the folder dir.
func Parse(content []byte, dir string) (*Build, error) {
	var entries []entry
	if err := json.Unmarshal(content, &entries); err != nil {
		return nil, explainJSON(content, err)
	}
	build := &Build{Archives: map[string][]string{}}
	for i, e := range entries {
		if e.File == "" {
			return nil, fmt.Errorf(`entry %d has no "file"`, i+1)
		}
		build.add(ResolveDir(dir, e.Directory), e)
	}
	return build, nil
}

func explainJSON(content []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(content[:offset], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d is not valid JSON: %w", line(syntax.Offset), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf(`line %d has an unexpected %s: a compilation database is a list of objects `+
			`with the strings "directory", "file" and "command", or a list "arguments"`, line(mismatch.Offset), mismatch.Value)
	}
	return err
}

// add records an entry. Ninja also writes entries for build steps that compile nothing.
func (b *Build) add(dir string, e entry) {
	commands := []shellCommand{{dir, e.Arguments}}
	var err error
	if len(e.Arguments) == 0 {
		commands, err = splitScript(dir, e.Command)
	}
	compiles := func(s shellCommand) bool { return slices.Contains(s.words, "-c") && s.driver() >= 0 }
	if !IsSource(e.File) && !slices.ContainsFunc(commands, compiles) {
		b.addLinks(commands)
		return
	}
	compile := Compile{Command: Command{Dir: dir, Err: err}, Source: Resolve(dir, e.File)}
	i := slices.IndexFunc(commands, func(s shellCommand) bool { return s.driver() >= 0 || slices.Contains(s.words, "-c") })
	switch {
	case i >= 0:
		compile.Command = commands[i].command()
	case err == nil && e.Command == "" && len(e.Arguments) == 0 && e.Output == "":
		compile.Err = errors.New(`its entry has neither "command" nor "arguments"`)
	case err == nil && e.Output != "" && filepath.Ext(e.Output) != ".o":
		return // a generator that reads a source
	case err == nil && len(commands) > 0:
		compile.Command = commands[0].command()
	}
	if compile.Output == "" && e.Output != "" {
		compile.Output = Resolve(dir, e.Output)
	}
	// Bear also records the clang -cc1 that the driver starts.
	if !slices.Contains(compile.Args, "-cc1") {
		b.Compiles = append(b.Compiles, compile)
	}
}

// Resolve makes path absolute, with no symbolic link or ".." among its folders.
// The last element stays, because #include looks beside a link, not its target.
func Resolve(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = dir + "/" + path
	}
	parent, base := filepath.Split(path)
	return filepath.Join(realPath(parent), base)
}

// ResolveDir is Resolve for a folder, whose last element is resolved too.
func ResolveDir(dir, path string) string { return realPath(Resolve(dir, path)) }

// realPath resolves as much of a path as exists: a build's outputs may not exist yet.
func realPath(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	parent, base := filepath.Split(strings.TrimRight(path, "/"))
	if parent == "" {
		return filepath.Clean(path)
	}
	return filepath.Join(realPath(parent), base)
}
