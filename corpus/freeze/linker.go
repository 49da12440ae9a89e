package freeze

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tracker/corpus"
	"tracker/corpus/compiledb"
)

var (
	linkerFileFlag = oneOf(`-T`, `--?(script|version-script|dynamic-list|export-dynamic-symbol-list)`,
		`--?(retain-symbols-file|symbol-ordering-file|call-graph-ordering-file)`)
	// Other outputs, LTO settings, and groups: lld needs no groups, and refuses --start-lib within one.
	linkerUnwantedPair = oneOf(`-o`, `--?(Map|dependency-file|out-implib|plugin|plugin-opt|rpath-link|sysroot|reproduce)`)
	linkerUnwanted     = oneOf(`--?(start|end)-group`, `-[()M]`,
		`--(thinlto|lto|time-trace|save-temps|print|color-diagnostics|fatal-warnings|cref|verbose|threads).*`)
	linkerPair = oneOf(`-[mzehuyRFfOlL]`, `--?(dynamic-linker|soname|rpath|entry|undefined|wrap|defsym)`,
		`--?(init|fini|exclude-libs|hash-style|export-dynamic-symbol|mllvm|library|library-path|image-base)`)
	staticFlag  = oneOf(`--?(static|Bstatic|dn|non_shared)`)
	dynamicFlag = oneOf(`--?(Bdynamic|dy|call_shared)`)
)

// A linkRewriter rewrites one linker command line for the frozen tree.
type linkRewriter struct {
	*buildOutputs
	tree *tree
	dir  string

	sysroot string
	folders []string
	mode    linkMode
	pushed  []linkMode

	args     []string
	used     []int
	expanded map[string]bool // the project's own libraries
	frozen   map[string]bool
	cpu      []byte // the first ELF file's e_machine
}

// A linkMode is the state that positional flags set for the inputs after them.
type linkMode struct{ static, whole bool }

// splitLinkerOptions pairs flags with their values, for the flags that linkRewriter acts on.
func splitLinkerOptions(line []string) (options []option) {
	hasValue := func(flag string) bool {
		return linkerFileFlag.MatchString(flag) || linkerUnwantedPair.MatchString(flag) || linkerPair.MatchString(flag)
	}
	for i := 0; i < len(line); i++ {
		arg := line[i]
		switch flag, value, joined := strings.Cut(arg, "="); {
		case !strings.HasPrefix(arg, "-"):
			options = append(options, option{"", arg})
		case joined && len(flag) > 2 && hasValue(flag):
			options = append(options, option{flag, value})
		case hasValue(arg) && i+1 < len(line):
			options = append(options, line[i:i+2])
			i++
		case len(arg) > 2 && (arg[1] == 'l' || arg[1] == 'L' || arg[1] == 'T' && !joined):
			options = append(options, option{arg[:2], arg[2:]})
		default:
			options = append(options, option{arg})
		}
	}
	return options
}

func (l *linkRewriter) rewrite(line []string) error {
	options := splitLinkerOptions(line)
	// --sysroot and -L apply to the whole line, whatever their position.
	for _, o := range options {
		switch o[0] {
		case "--sysroot":
			l.sysroot = strings.TrimSuffix(compiledb.ResolveDir(l.dir, o.value()), "/")
		case "-L", "--library-path":
			if dir := compiledb.ResolveDir(l.dir, o.value()); !slices.Contains(l.folders, dir) {
				l.folders = append(l.folders, dir)
			}
		}
	}
	l.args = []string{"--sysroot=" + corpus.Root + l.sysroot}
	for _, dir := range l.folders {
		if exists(dir) {
			if _, err := l.tree.mirror(dir); err != nil {
				return err
			}
			l.args = append(l.args, "-L"+corpus.Root+dir)
		}
	}
	for _, o := range options {
		if err := l.addOption(o); err != nil {
			return err
		}
	}
	return nil
}

func (l *linkRewriter) addOption(o option) error {
	switch flag := o[0]; {
	case flag == "":
		path := compiledb.Resolve(l.dir, o.value())
		if !filepath.IsAbs(o.value()) && !l.isMade(path) && !exists(path) {
			return fmt.Errorf("there is no %s; "+
				"install the C library's and gcc's development files for this target", o.value())
		}
		return l.addInput(path, corpus.Root+path)
	case flag == "-l" || flag == "--library":
		path, err := l.findLibrary(o.value())
		if err != nil {
			return err
		}
		return l.addInput(path, "-l"+o.value())
	case linkerFileFlag.MatchString(flag):
		path := compiledb.Resolve(l.dir, o.value())
		if strings.HasSuffix(flag, "version-script") {
			// The default until lld 16.
			l.args = append(l.args, "--undefined-version")
		}
		l.args = append(l.args, flag, corpus.Root+path)
		return l.freezeFile(path)
	case flag == "-L", flag == "--library-path", linkerUnwantedPair.MatchString(flag), linkerUnwanted.MatchString(flag):
		return nil
	case staticFlag.MatchString(flag), dynamicFlag.MatchString(flag):
		l.mode.static = staticFlag.MatchString(flag)
	case strings.HasSuffix(flag, "-whole-archive"):
		l.mode.whole = !strings.HasSuffix(flag, "-no-whole-archive")
	case flag == "--push-state":
		l.pushed = append(l.pushed, l.mode)
	case flag == "--pop-state" && len(l.pushed) > 0:
		l.mode = l.pushed[len(l.pushed)-1]
		l.pushed = l.pushed[:len(l.pushed)-1]
	}
	l.args = append(l.args, o...)
	return nil
}

func (p *buildOutputs) isMade(path string) bool {
	_, isObject := p.objects[path]
	return isObject || p.archives[path] != nil
}

func (l *linkRewriter) findLibrary(name string) (string, error) {
	files := []string{"lib" + name + ".so", "lib" + name + ".a"}
	if exact, ok := strings.CutPrefix(name, ":"); ok {
		files = []string{exact}
	} else if l.mode.static {
		files = files[1:]
	}
	for _, dir := range l.folders {
		for _, file := range files {
			if path := filepath.Join(dir, file); l.isMade(path) || l.linked[path] || isRegular(path) {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("there is no library for -l%s; install its development files for this target", name)
}

// addInput adds an object or a library. Unless the build makes it from frozen
// sources, the file is copied unchanged, and spelling is its argument.
func (l *linkRewriter) addInput(path, spelling string) error {
	if i, ok := l.objects[path]; ok {
		l.args = append(l.args, corpus.ObjectName(i))
		l.used = append(l.used, i)
		return nil
	}
	if u, ok := l.leftOut[path]; ok {
		if u.leftOut == errNotChosen {
			return errNotChosen
		}
		return fmt.Errorf("it needs %s, which was left out", u.fullName())
	}
	if members, ok := l.archives[path]; ok {
		return l.addArchive(path, members)
	}
	l.args = append(l.args, spelling)
	return l.freezeFile(path)
}

// addArchive expands a library once: lld, unlike GNU ld, resolves backward references.
func (l *linkRewriter) addArchive(path string, members []string) error {
	key := fmt.Sprint(l.mode.whole, path)
	if l.expanded[key] {
		return nil
	}
	l.expanded[key] = true
	if !l.mode.whole {
		l.args = append(l.args, "--start-lib")
		defer func() { l.args = append(l.args, "--end-lib") }()
	}
	for _, member := range members {
		if err := l.addInput(member, corpus.Root+member); err != nil {
			return err
		}
	}
	return nil
}

// freezeFile copies a file, and the files that it names if it is a linker script.
func (l *linkRewriter) freezeFile(path string) error {
	if l.frozen[path] {
		return nil
	}
	l.frozen[path] = true
	if !exists(path) {
		return fmt.Errorf("it needs %s, which does not exist yet; build the project and add its build folder", path)
	}
	real, err := l.tree.addFile(path, func(content []byte) []byte { return content })
	if err != nil {
		return err
	}
	file, err := os.Open(real)
	if err != nil {
		return err
	}
	defer file.Close()
	const elfMachine, headerSize = 18, 20
	header := make([]byte, headerSize)
	n, _ := io.ReadFull(file, header)
	header = header[:n]
	switch {
	case bytes.HasPrefix(header, []byte("\x7fELF")) && n == headerSize:
		if l.cpu != nil && !bytes.Equal(l.cpu, header[elfMachine:]) {
			return fmt.Errorf("%s is for another CPU; configure the project for this target", path)
		}
		l.cpu = header[elfMachine:]
		return nil
	case bytes.HasPrefix(header, []byte("!<thin>")):
		return fmt.Errorf("%s is a thin archive, whose members are elsewhere", path)
	case bytes.HasPrefix(header, []byte("!<arch>")), bytes.HasPrefix(header, []byte("BC\xc0\xde")):
		return nil
	}
	rest, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	return l.freezeScriptInputs(path, string(header)+string(rest))
}

// freezeScriptInputs looks for each input where lld will.
func (l *linkRewriter) freezeScriptInputs(script, text string) error {
	for _, name := range scriptInputs(text) {
		path := filepath.Join(filepath.Dir(script), name)
		var err error
		if library, ok := strings.CutPrefix(name, "-l"); ok {
			path, err = l.findLibrary(library)
		} else if absolute := strings.TrimPrefix(name, "="); filepath.IsAbs(absolute) {
			path = l.sysroot + absolute
		} else if !exists(path) {
			path, err = l.findLibrary(":" + name)
		}
		if err == nil {
			err = l.freezeFile(path)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", script, err)
		}
	}
	return nil
}
