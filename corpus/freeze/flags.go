package freeze

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"tracker/corpus"
	"tracker/corpus/compiledb"
)

// An option is one flag, with its value if that is a word of its own.
type option []string

// A pathOption is a flag whose value is an absolute path on this machine.
type pathOption struct{ flag, path string }

// flags are a parsed command line.
type flags struct {
	language string
	plain    []option     // the options without a path
	machine  []string     // the target, and where its headers and libraries are
	macros   []string     // -D and -U, in order
	folders  []pathOption // to search for headers
	files    []pathOption
	headers  []string // for -include, by a name that is searched for
	dropped  []option // before clang was asked

	resolved *resolvedFlags
	standard string   // unless plain has one
	lax      bool     // the source compiles only with corpus.AllWarningsOff
	absolute []string // the headers that macros name by an absolute path
}

func oneOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(patterns, "|") + `)$`)
}

var (
	separateValue = oneOf(`-[DUILlBFTuezxo]`, `-M[FTQJ]`, `-X(clang|linker|assembler|preprocessor)`,
		`-i(nclude|nclude-pch|macros|system|quote|dirafter|sysroot|prefix|withprefix|withprefixbefore)`,
		`-i(vfsoverlay|multilib)`,
		`-(target|arch|mllvm|resource-dir|gcc-toolchain|rpath|specs|dumpbase|dumpbase-ext|dumpdir|aux-info)`,
		`-(load|plugin|add-plugin|plugin-arg-.*|cxx-isystem)`,
		`--(sysroot|param|include|std|config|serialize-diagnostics)`)
	joinedValue = regexp.MustCompile(`^(-[DUILBTx]|-isystem|-iquote|-idirafter|-isysroot|-imacros|-include|` +
		`--include=|--sysroot=|--target=|--std=|-fsanitize-(?:ignore|black)list=|-fprofile-list=)(.+)$`)

	// The pipeline chooses these flags.
	pipelineFlag = oneOf(`-O.*`, `-g[^c].*`, `-g`, `-gcodeview.*`, `-gcolumn-info`,
		`-f(no-)?(lto.*|fat-lto-objects|thinlto.*|split-lto-unit|use-linker-plugin)`,
		`-f(no-)?(whole-program-vtables|virtual-function-elimination)`)
	// These flags control outputs and diagnostics.
	outputFlag = oneOf(`-[cSEoxvwH]`, `-M.*`, `-W[^l].*`, `-Wl[^,].*`, `-W`, `-R.*`, `--?pedantic.*`, `-pipe`,
		`-emit-.*`, `--?save-temps.*`, `-dump.*`, `-aux-info`, `--serialize-diagnostics`, `--driver-mode=.*`,
		`-f(no-)?(color-diagnostics|ansi-escape-codes|diagnostics-.*|message-length.*|max-errors.*|error-limit.*)`,
		`-f(no-)?(syntax-only|pch-.*|deps-.*|module-mapper.*|modules-ts)`,
		`-f(no-)?(time-trace.*|time-report.*|stack-usage|save-optimization-record.*|optimization-record.*)`,
		`-f(no-)?(\w+-prefix-map=.*|\w+-compilation-dir.*|integrated-(as|cc1))`,
		`-(no-)?canonical-prefixes`, `-no-integrated-as`)
	// These flags change the code, but depend on files that belong to one compiler or one machine.
	unfreezable = oneOf(`-f(pass-)?plugin.*`, `-(load|plugin|add-plugin|plugin-arg-.*|ivfsoverlay|resource-dir(=.*)?)`,
		`--?specs(=.*)?`, `--config(=.*)?`, `--?coverage`, `-f(test-coverage|coverage-mapping|profile-arcs)`,
		`-f((cs-)?profile-(instr-)?generate.*|auto-profile.*|profile-(instr-|sample-)?use.*)`)

	folderFlags = []string{"-I", "-isystem", "-iquote", "-idirafter", "-cxx-isystem"}

	picFlag = oneOf(`-f(no-)?(pic|PIC|pie|PIE)`)
	// Clang 14 knows these standards only by their working names, which newer releases still accept.
	workingNames = strings.NewReplacer("++23", "++2b", "++26", "++2c", "c23", "c2x", "gnu23", "gnu2x")
)

// splitOptions pairs flags with their values, however they were spelled. A
// positional argument becomes an option whose flag is empty.
func splitOptions(args []string) (options []option) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch match := joinedValue.FindStringSubmatch(arg); {
		case arg == "-Xclang" && i+3 < len(args) && args[i+2] == "-Xclang" && separateValue.MatchString(args[i+1]):
			if args[i+1] == "-mllvm" || strings.HasPrefix(args[i+1], "-i") || unfreezable.MatchString(args[i+1]) {
				options = append(options, option{args[i+1], args[i+3]})
			} else {
				options = append(options, args[i:i+4])
			}
			i += 3
		case separateValue.MatchString(arg) && i+1 < len(args):
			options = append(options, args[i:i+2])
			i++
		case strings.HasPrefix(arg, "-Wp,"):
			words := strings.Split(arg, ",")[1:]
			options = append(options, slices.DeleteFunc(splitOptions(words), func(o option) bool { return o[0] == "" })...)
		case match != nil:
			options = append(options, match[1:])
		case strings.HasPrefix(arg, "-"):
			options = append(options, option{arg})
		default:
			options = append(options, option{"", arg})
		}
	}
	return options
}

func (o option) value() string { return o[len(o)-1] }

// isUnwanted reports whether an option has no place in a frozen command.
func (o option) isUnwanted() bool {
	flag := o[0]
	if flag == "-Xclang" {
		flag = o.value()
	}
	return pipelineFlag.MatchString(flag) || outputFlag.MatchString(flag) && !strings.HasPrefix(flag, "-Wa,")
}

// machineFlags returns an option's words if it says for which system to build.
func (o option) machineFlags(dir string) []string {
	switch o[0] {
	case "-target", "--target=":
		return []string{"--target=" + o.value()}
	case "--sysroot", "--sysroot=", "-isysroot":
		return []string{"--sysroot=" + compiledb.ResolveDir(dir, o.value())}
	case "-gcc-toolchain":
		return []string{"--gcc-toolchain=" + compiledb.ResolveDir(dir, o.value())}
	case "-B":
		return []string{"-B" + compiledb.ResolveDir(dir, o.value())}
	}
	if strings.HasPrefix(o[0], "--gcc-") {
		return o
	}
	return nil
}

// withTarget ranks the user's --target above the build's flags, and those above the compiler's name.
func withTarget(machine []string, command compiledb.Command, requested string) []string {
	if named := command.Triple(); named != "" {
		machine = slices.Insert(machine, 0, "--target="+named)
	}
	if requested != "" {
		machine = append(machine, "--target="+requested)
	}
	return machine
}

// readFlags parses a compile's flags. headers maps each precompiled header to its source.
func readFlags(compile *compiledb.Compile, target string, headers map[string]string) flags {
	f := flags{language: compile.Language()}
	for _, o := range splitOptions(compile.Args) {
		switch flag := o[0]; flag {
		case "", "-L", "-l", "-T", "-Xlinker":
			f.dropped = append(f.dropped, o)
		case "-D", "-U":
			f.macros = append(f.macros, flag+o.value())
		case "-include", "--include", "--include=", "-imacros":
			flag = strings.Trim(flag, "-=")
			if file := compiledb.Resolve(compile.Dir, o.value()); exists(file) {
				f.files = append(f.files, pathOption{"-" + flag, file})
			} else {
				f.headers = append(f.headers, o.value())
			}
		case "-include-pch":
			if header, ok := headers[compiledb.Resolve(compile.Dir, o.value())]; ok && exists(header) {
				f.files = append(f.files, pathOption{"-include", header})
			} else {
				f.dropped = append(f.dropped, o)
			}
		case "-fsanitize-ignorelist=", "-fsanitize-blacklist=", "-fprofile-list=":
			f.files = append(f.files, pathOption{flag, compiledb.Resolve(compile.Dir, o.value())})
		case "--std", "--std=":
			f.plain = append(f.plain, option{"-std=" + workingNames.Replace(o.value())})
		case "--param":
			f.plain = append(f.plain, option{"--param=" + o.value()})
		default:
			if slices.Contains(folderFlags, flag) {
				f.addFolder(o, compile.Dir)
			} else if machine := o.machineFlags(compile.Dir); machine != nil {
				f.machine = append(f.machine, machine...)
			} else if strings.HasPrefix(flag, "-std=") {
				f.plain = append(f.plain, option{workingNames.Replace(flag)})
			} else if !o.isUnwanted() && !strings.HasPrefix(flag, "-Wl,") {
				f.plain = append(f.plain, o)
			} else {
				f.dropped = append(f.dropped, o)
			}
		}
	}
	f.machine = withTarget(f.machine, compile.Command, target)
	return f
}

func (f *flags) addFolder(o option, from string) {
	if dir := compiledb.ResolveDir(from, o.value()); exists(dir) {
		f.folders = append(f.folders, pathOption{o[0], dir})
	} else {
		f.dropped = append(f.dropped, o)
	}
}

// standards returns the -std flags to try. A build that names none was written
// for its compiler's default, and compilers differ in that.
func (f flags) standards() []string {
	isStandard := func(o option) bool { return o[0] == "-ansi" || strings.HasPrefix(o[0], "-std=") }
	switch {
	case slices.ContainsFunc(f.plain, isStandard):
		return []string{""}
	case f.language == compiledb.CXX:
		return []string{"-std=gnu++17", "-std=gnu++14", "-std=gnu++20"}
	}
	return []string{"-std=gnu17"}
}

// original returns the flags as the build gave them, before clang.resolve.
func (f flags) original() []string {
	return slices.Concat([]string{"-x", f.language}, f.machine, slices.Concat(f.plain...), f.macros, f.pathFlags(""))
}

// frozen returns the flags for the frozen tree.
func (f flags) frozen() []string { return f.argsUnder(corpus.Root, corpus.ResourceInclude) }

// argsUnder returns the command line without the source, with every path beneath root.
func (f flags) argsUnder(root, resourceInclude string) []string {
	args := []string{"-x", f.language, "--target=" + f.resolved.triple, "--sysroot=" + cmp.Or(root, "/"),
		"-nostdinc"}
	args = append(args, f.resolved.flags...)
	if f.standard != "" {
		args = append(args, f.standard)
	}
	// -w leaves on the warnings that are errors by default, which grow with each release.
	if f.lax {
		args = append(args, "-w", corpus.AllWarningsOff)
	} else {
		args = slices.Concat(args, []string{"-w"}, corpus.LenientFlags)
	}
	args = append(args,
		`-D__DATE__="Jan  1 1970"`, `-D__TIME__="00:00:00"`, `-D__TIMESTAMP__="Thu Jan  1 00:00:00 1970"`)
	for _, macro := range f.macros {
		for _, header := range f.absolute {
			macro = strings.Replace(macro, header, root+header, 1)
		}
		args = append(args, macro)
	}
	args = append(args, f.pathFlags(root)...)
	for _, dir := range f.resolved.systemFolders {
		if dir == f.resolved.resourceInclude {
			args = append(args, "-isystem", resourceInclude)
		} else {
			args = append(args, "-isystem", root+dir)
		}
	}
	return args
}

func (f flags) pathFlags(root string) (args []string) {
	for _, folder := range f.folders {
		args = append(args, folder.flag, root+folder.path)
	}
	// Use -Xclang, or the driver would pick up a precompiled header next to the file.
	for _, file := range f.files {
		if strings.HasSuffix(file.flag, "=") {
			args = append(args, file.flag+root+file.path)
		} else {
			args = append(args, "-Xclang", file.flag, "-Xclang", root+file.path)
		}
	}
	for _, header := range f.headers {
		args = append(args, "-Xclang", "-include", "-Xclang", header)
	}
	return args
}

var (
	// These flags neither name a file nor change where one is looked for, unless searchingFlag matches too.
	codeFlag      = oneOf(`-[fm].*`, `-std(lib)?=.*`, `-ansi`, `-pthread`, `--param=.*`, `-nostd.*`, `-Wa,.*`)
	searchingFlag = regexp.MustCompile(`module|^-fms|header|include|embed|offload|openmp-targets|list=|/`)
)

// searchesPlainly reports whether headers are looked for only where a headerSearch looks, by names that it sees.
// Other systems' compilers also search frameworks, or the folders of all the including files.
func (f flags) searchesPlainly() bool {
	return strings.Contains(f.resolved.triple, "-linux") && len(f.headers) == 0 &&
		!strings.Contains(strings.Join(f.macros, " "), "__has_") &&
		!slices.ContainsFunc(f.resolved.flags, func(flag string) bool {
			return !codeFlag.MatchString(flag) || searchingFlag.MatchString(flag)
		})
}

// searchPath returns every folder in which a header can be found.
func (f flags) searchPath() (dirs []string) {
	for _, folder := range f.folders {
		dirs = append(dirs, folder.path)
	}
	return append(dirs, f.resolved.systemFolders...)
}
