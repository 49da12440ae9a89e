package compiledb

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"tracker/corpus/textfile"
)

// A driver's name may have a triple before it and a version after it.
var driverName = regexp.MustCompile(`^(?:(.+)-)?(?:cc|gcc|c\+\+|g\+\+|clang|clang\+\+)(?:-[\d.]+)?(?:-posix|-win32)?$`)

// A shellCommand is one simple command of a shell script.
type shellCommand struct {
	dir   string
	words []string
}

// splitScript splits the "a && cd b && c" lines that build systems write.
func splitScript(dir, script string) (commands []shellCommand, err error) {
	words, err := shellquote.Split(strings.ReplaceAll(script, "\r\n", "\n"))
	if err != nil {
		return nil, fmt.Errorf("its command cannot be split into words: %w", err)
	}
	for len(words) > 0 {
		end := slices.IndexFunc(words, func(word string) bool { return word == "&&" || word == "||" || word == ";" })
		if end < 0 {
			end = len(words)
		}
		if end == 2 && words[0] == "cd" {
			dir = ResolveDir(dir, words[1])
		} else if end > 0 {
			commands = append(commands, shellCommand{dir, words[:end]})
		}
		words = words[min(end+1, len(words)):]
	}
	return commands, nil
}

// driver returns the index of a known compiler, after any launchers such as ccache, or -1.
func (s shellCommand) driver() int {
	for i, word := range s.words {
		if word == "-o" || word == "-c" || word == "-x" {
			break
		}
		if !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") && driverName.MatchString(filepath.Base(word)) {
			return i
		}
	}
	return -1
}

func (s shellCommand) command() Command {
	driver := s.driver()
	if driver < 0 {
		// An unknown compiler is the last word before the arguments.
		isArgument := func(word string) bool { return strings.IndexAny(word, "-@") == 0 || IsSource(word) }
		driver = max(0, slices.IndexFunc(s.words, isArgument)-1)
	}
	c := Command{Dir: s.dir, Compiler: filepath.Base(s.words[driver])}
	c.Args, c.Err = expandResponseFiles(s.dir, s.words[driver+1:], 0)
	if i := slices.Index(c.Args, "-o"); i >= 0 && i+1 < len(c.Args) {
		c.Output = Resolve(s.dir, c.Args[i+1])
	}
	name := strings.TrimSuffix(c.Compiler, ".exe")
	if name == "cl" || strings.Contains(name, "clang-cl") || slices.Contains(c.Args, "--driver-mode=cl") {
		c.Err = errors.New("its flags are MSVC's; configure the project for clang or gcc")
	}
	return c
}

func expandResponseFiles(dir string, args []string, depth int) (expanded []string, err error) {
	const maxDepth = 16
	for _, arg := range args {
		name, isFile := strings.CutPrefix(arg, "@")
		if !isFile {
			expanded = append(expanded, arg)
			continue
		}
		if depth == maxDepth {
			return nil, fmt.Errorf("the response file %s includes itself", name)
		}
		content, err := textfile.Read(Resolve(dir, name), maxCommandSize)
		// CMake names a module map for every C++20 file, and writes it only while building.
		if errors.Is(err, fs.ErrNotExist) && filepath.Ext(name) == ".modmap" {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read its response file: %w", err)
		}
		words, err := shellquote.Split(string(content))
		if err != nil {
			return nil, fmt.Errorf("the response file %s: %w", name, err)
		}
		if words, err = expandResponseFiles(dir, words, depth+1); err != nil {
			return nil, err
		}
		expanded = append(expanded, words...)
	}
	return expanded, nil
}

// IsCXX reports whether the driver treats C files as C++, and links the C++ library.
func (c Command) IsCXX() bool {
	return strings.Contains(c.Compiler, "++") || slices.Contains(c.Args, "--driver-mode=g++")
}

// Triple returns the target in a name such as aarch64-linux-gnu-gcc, or "".
func (c Command) Triple() string {
	if name := driverName.FindStringSubmatch(c.Compiler); name != nil && strings.Contains(name[1], "-") {
		return name[1]
	}
	return ""
}
