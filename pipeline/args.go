package pipeline

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tracker/corpus"
	"tracker/pipeline/driver"
	"tracker/pipeline/toolchain"
)

// The user's arguments reach the tool as they are, but for what this file says.

var (
	// A folderFlag has a folder as its value, joined to it or as the next argument.
	folderFlag = regexp.MustCompile(`^(-I|-F|-B|-isystem|-iquote|-idirafter|-isysroot|-cxx-isystem|` +
		`--sysroot=?|--gcc-toolchain=|--gcc-install-dir=|--include-directory=|-fprebuilt-module-path=)(.*)$`)
	// The value of a textFlag is no file to read, even if there is one of that name.
	textFlag = regexp.MustCompile(`^-([DUx]|M[FTQJ]|o$|.*(out|dump|stat|record|trace|save|report|print|-map\b|` +
		`compilation-dir|serialize|main-file-name))`)
	// A fileArg ends with what may be a file's path.
	fileArg = regexp.MustCompile(`^(@|-include|-imacros|-[^=]+=|)([^-@].*)$`)
)

// withAbsolutePaths makes the paths among some arguments mean in a work directory what they mean in the current one.
func withAbsolutePaths(args []string, tool toolchain.Tool) []string {
	args = slices.Clone(args)
	takesFolders := tool.Driver().Reads != driver.IR
	for i := 0; i < len(args); i++ {
		folder, file := folderFlag.FindStringSubmatch(args[i]), fileArg.FindStringSubmatch(args[i])
		switch {
		case takesFolders && folder != nil && folder[2] != "":
			args[i] = folder[1] + absolute(folder[2])
		case takesFolders && folder != nil && i+1 < len(args):
			i++
			args[i] = absolute(args[i])
		case textFlag.MatchString(args[i]):
			if len(args[i]) <= len("-MF") && !joinedMacro.MatchString(args[i]) {
				i++ // its value
			}
		case file != nil && namesFile(file[1], file[2]):
			args[i] = file[1] + absolute(file[2])
		}
	}
	return args
}

var joinedMacro = regexp.MustCompile(`^-[DUx].`)

// namesFile takes a word with neither a dot nor a slash for a name, such as a CPU's, unless it follows an @.
func namesFile(flag, value string) bool {
	info, err := os.Stat(value)
	if err != nil || info.IsDir() && !strings.Contains(flag, "profile") {
		return false
	}
	return flag == "@" || strings.ContainsAny(value, "./")
}

// absolute does not clean the path, since ".." may follow a symbolic link. A leading = stands for the sysroot.
func absolute(path string) string {
	dir, err := os.Getwd()
	if err != nil || filepath.IsAbs(path) || strings.HasPrefix(path, "=") || strings.HasPrefix(path, "-") {
		return path
	}
	return dir + "/" + path
}

var (
	levelFlag   = regexp.MustCompile(`^-O=?([0-4szg]|fast)?$`)
	warningFlag = regexp.MustCompile(`^(-W[^lap].*|-W[lap][^,].*|-W|--?pedantic.*|--(all|extra)-warnings)$`)
	outputFlag  = regexp.MustCompile(`^(--?o=|--output=).`)
	noOutput    = regexp.MustCompile(`^(-fsyntax-only|-[EM]|-MM|--?filetype=null)$`)
)

// ownArgs returns p.Args without those that the tracker must drop, and says what it dropped.
func (p Pipeline) ownArgs() (args, overrides []string) {
	if !p.Tool.Known() {
		return p.Args, nil
	}
	for i := 0; i < len(p.Args); i++ {
		arg := p.Args[i]
		switch {
		case arg == "-o" && i+1 < len(p.Args):
			i++
			arg += " " + p.Args[i]
			fallthrough
		case outputFlag.MatchString(arg):
			overrides = append(overrides, arg+" was dropped, since the tracker takes the output from stdout")
		case p.Tool == toolchain.LLC && levelFlag.MatchString(arg) && levelOf(p.Args[i+1:]) != "":
			// Older releases refuse a second level, where newer ones take the last.
		default:
			args = append(args, arg)
		}
	}
	return args, overrides
}

// outputArgs send the result to stdout, as an object unless the user asks for something else.
func (p Pipeline) outputArgs() []string {
	d := p.Tool.Driver()
	args := d.OutputArgs
	switch {
	case p.CompilesSources() && p.onlyChecksSyntax():
		return nil
	case d.ModeFlags != nil && slices.ContainsFunc(p.Args, d.ModeFlags.MatchString):
		args = args[1:]
	}
	if p.AsIs && d.Reads == driver.IR {
		return slices.Concat(args, []string{"-o", "-"})
	}
	return args
}

func (p Pipeline) onlyChecksSyntax() bool { return slices.Contains(p.Args, "-fsyntax-only") }

// MayWriteNothing reports whether an empty output is what the user may have asked for.
func (p Pipeline) MayWriteNothing() bool {
	return !p.Tool.Known() || slices.ContainsFunc(p.Args, noOutput.MatchString)
}

// levelOf returns the last optimization level among some arguments, as in O2, or "".
func levelOf(args []string) string {
	for _, arg := range slices.Backward(args) {
		if match := levelFlag.FindStringSubmatch(arg); match != nil {
			return "O" + cmp.Or(match[1], "1")
		}
	}
	return ""
}

// Between returns p as it is to run on a corpus, given the arguments that each side adds to it.
func (p Pipeline) Between(c *corpus.Corpus, from, to []string) Pipeline {
	// Both sides warn, or the one that asks would also pay for the default warnings.
	asks := slices.ContainsFunc(slices.Concat(p.Args, from, to), warningFlag.MatchString)
	p.Warns = asks && p.CompilesSources() && c.Tree != ""
	own := levelOf(p.Args)
	if own == "" || p.Selected != "" || !slices.Contains(Names(), p.Name) || !strings.Contains(p.Name, own) {
		return p
	}
	level := strings.Join(slices.Compact([]string{cmp.Or(levelOf(from), own), cmp.Or(levelOf(to), own)}), "-vs-")
	if level != own {
		p.Selected, p.Name = p.Name, strings.Replace(p.Name, own, level, 1)
	}
	return p
}

// errorsByDefault have become errors since clang 14, or are errors in C++17. Old code
// compiles with them turned off, as a frozen corpus has them, or else as warnings.
var errorsByDefault = []string{
	"-Wno-unknown-warning-option", "-Wno-error=implicit-function-declaration", "-Wno-error=implicit-int",
	"-Wno-error=int-conversion", "-Wno-error=incompatible-function-pointer-types", "-Wno-error=return-mismatch",
	"-Wno-error=incompatible-pointer-types", "-Wno-error=register", "-Wno-error=c++11-narrowing",
}

// frozenArgs returns a frozen source's own arguments, with warnings back on if the pipeline has them.
func (p Pipeline) frozenArgs(source *corpus.Source) []string {
	i := slices.Index(source.Args, "-Wno-everything")
	if !p.Warns || i < 1 || source.Args[i-1] != "-w" {
		return source.Args
	}
	return slices.Concat(source.Args[:i-1], errorsByDefault, source.Args[i+1:])
}

var targetFlag = regexp.MustCompile(`(?:^| )(?:--target=|-target |--?mtriple[= ])(\S+)`)

// Target returns the triple that p needs a back end for, where that may not be the corpus's, or "".
func (p Pipeline) Target(c *corpus.Corpus) string {
	frontEndOnly := p.makesBitcode() && !p.links() || slices.ContainsFunc(p.Args, noOutput.MatchString)
	if !p.Tool.Known() || p.CompilesSources() && frontEndOnly {
		return ""
	}
	if matches := targetFlag.FindAllStringSubmatch(strings.Join(p.Args, " "), -1); matches != nil {
		return matches[len(matches)-1][1]
	}
	if p.AsIs && len(c.Files) > 0 {
		return c.Files[0].Triple()
	}
	return ""
}
