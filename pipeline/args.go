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

// The user's arguments reach the tool as they are, but for their paths and for what this file says.

var (
	levelFlag   = regexp.MustCompile(`^-O=?([0-4szg]|fast)?$`)
	warningFlag = regexp.MustCompile(`^(-W[^lap].*|-W[lap][^,].*|-W|--?pedantic.*|--(all|extra)-warnings)$`)
	outputFlag  = regexp.MustCompile(`^(--?o=|--output=).`)
	// Clang also takes -oFILE, though it has other flags that start with -o.
	joinedOutput = regexp.MustCompile(`^-o.`)
	otherOFlag   = regexp.MustCompile(`^-(objcmt-|objcxx-|object$|object-file-name)`)
	// A dependencyFlag has clang write a file for make.
	dependencyFlag = regexp.MustCompile(`^-MM?D$`)
	passesFlag     = regexp.MustCompile(`^(--?passes|-p)(=|$)`)
	noOutput       = regexp.MustCompile(`^(-fsyntax-only|-[EM]|-MM|--?filetype=null)$`)
)

// ownArgs returns p.Args without those that the tracker must drop, and says what it dropped.
func (p Pipeline) ownArgs() (args, overrides []string) {
	if !p.Tool.Known() {
		return p.Args, nil
	}
	for i := 0; i < len(p.Args); i++ {
		arg, isValue := p.Args[i], i > 0 && (p.Args[i-1] == "-mllvm" || forwarder.MatchString(p.Args[i-1]))
		switch {
		case arg == "-o" && i+1 < len(p.Args):
			i++
			arg += " " + p.Args[i]
			fallthrough
		case outputFlag.MatchString(arg),
			p.CompilesSources() && joinedOutput.MatchString(arg) && !otherOFlag.MatchString(arg) && !isValue:
			overrides = append(overrides, arg+" was dropped, since the tracker takes the output from stdout")
		case p.CompilesSources() && !isValue && (arg == "-MF" || arg == "-MJ") && i+1 < len(p.Args):
			i++
			args = append(args, arg, sideOutput(arg+" ", p.Args[i], &overrides))
		case p.CompilesSources() && sideOutputFlag.MatchString(arg):
			match := sideOutputFlag.FindStringSubmatch(arg)
			args = append(args, match[1]+sideOutput(match[1], match[2], &overrides))
		case p.Tool == toolchain.LLC && levelFlag.MatchString(arg) && levelOf(p.Args[i+1:]) != "":
			// Older releases refuse a second level, where newer ones take the last.
		default:
			args = append(args, arg)
		}
	}
	return args, overrides
}

var sideOutputFlag = regexp.MustCompile(`^(-M[FJ]|-Wp,-MM?D,)([^,]+)$`)

// sideOutput returns where to write a file that a build's command asks for, and notes if that is elsewhere.
// The work directory lacks the build's folders, and the build's own files must not be overwritten.
func sideOutput(flag, path string, overrides *[]string) string {
	if !strings.Contains(path, "/") || strings.HasPrefix(path, "/dev/") {
		return path
	}
	*overrides = append(*overrides, flag+path+" writes to a temporary file instead")
	return "tmp/" + filepath.Base(path)
}

// searchVariables add to the folders in which clang looks for headers.
var searchVariables = []string{"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "OBJC_INCLUDE_PATH"}

// IgnoredVariables says which variables would have changed what the plain tool does on a corpus.
func (p Pipeline) IgnoredVariables(c *corpus.Corpus) (overrides []string) {
	for _, name := range searchVariables {
		if p.CompilesSources() && c.Tree == "" && os.Getenv(name) != "" {
			overrides = append(overrides, name+" is ignored, since tools run in a fixed environment; "+
				"name its folders with -I or -isystem")
		}
	}
	return overrides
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
	if p.Passes != "" {
		return p.namedForPasses(cmp.Or(passesOf(from), p.Passes), cmp.Or(passesOf(to), p.Passes))
	}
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

// passesOf returns the value of the last -passes among some arguments, or "".
func passesOf(args []string) (passes string) {
	for i, arg := range args {
		if flag := passesFlag.FindString(arg); strings.HasSuffix(flag, "=") {
			passes = arg[len(flag):]
		} else if flag != "" && i+1 < len(args) {
			passes = args[i+1]
		}
	}
	return passes
}

// namedForPasses renames a pipeline whose passes the sides replace. Those that were prepared for are still named.
func (p Pipeline) namedForPasses(from, to string) Pipeline {
	if from == p.Passes && to == p.Passes || p.Selected != "" {
		return p
	}
	name := strings.Join(slices.Compact([]string{from, to}), "-vs-")
	if p.OptimizeFirst != "" || p.SizeAttributes != "" {
		name += "-prepared-for-" + p.Name
	}
	p.Selected, p.Name = p.Name, name
	return p
}

// frozenArgs returns a frozen source's own arguments, with warnings back on if the pipeline has them.
func (p Pipeline) frozenArgs(source *corpus.Source) []string {
	i := slices.Index(source.Args, "-w")
	if !p.Warns || i < 0 {
		return source.Args
	}
	rest := source.Args[i+1:]
	if slices.Contains(rest, corpus.AllWarningsOff) {
		rest = slices.Concat(corpus.LenientFlags, rest[1:])
	}
	// The frozen command itself defines __DATE__ and its like.
	return slices.Concat(source.Args[:i], []string{"-Wno-builtin-macro-redefined"}, rest)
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
