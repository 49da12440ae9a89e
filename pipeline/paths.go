package pipeline

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tracker/pipeline/driver"
	"tracker/pipeline/toolchain"
)

// A tool runs in a work directory, so that it writes nothing among the user's files.
// The paths that it is to read are made absolute.

var (
	// A folderFlag has a folder, or the start of a path, as its value: joined to it or as the next argument.
	folderFlag = regexp.MustCompile(`^(-I|-F|-B|-isystem-after|-isystem|-iquote|-idirafter|-isysroot|-iprefix|` +
		`-iframework|-(?:c|cxx|objc|objcxx|internal|internal-externc)-isystem|-stdlib\+\+-isystem|-resource-dir=?|` +
		`--(?:sysroot|include-directory-after|include-directory|include-prefix|embed-dir)=?|` +
		`(?:--gcc-toolchain|--gcc-install-dir|--(?:cuda|rocm|hip)-path|-fprebuilt-module-path)=)(.*)$`)
	// The value of a textFlag is no file to read, even if there is one of that name.
	textFlag = regexp.MustCompile(`^-([DUx]|M[FTQJ]|o$|iwith|dependency-(file|dot)|` +
		`.*(out|dump|stat|record|trace|save|report|print|-map\b|compilation-dir|serialize|main-file-name))`)
	// Such a flag's value is the next argument.
	separateText = regexp.MustCompile(`^-([DUxo]|M[FTQJ]|iwith(prefix|prefixbefore|sysroot)|dependency-(file|dot)|` +
		`-?serialize-diagnostics|main-file-name)$`)
	// A fileArg ends with what may be a file's path.
	fileArg = regexp.MustCompile(`^(@|-include|-imacros|-[^=]+=|)([^-@].*)$`)
	// A fileFlag's next argument is a file, whatever its name.
	fileFlag = regexp.MustCompile(`^--?(include|include-pch|imacros|ivfsoverlay|vfsoverlay|config)$`)

	// Clang hands on to one of its parts the argument after a forwarder, and the items of a forwardedList.
	forwarder     = regexp.MustCompile(`^-X(clang|preprocessor|assembler|arch_\w+)$`)
	forwardedList = regexp.MustCompile(`^-W[pa],`)
)

// withAbsolutePaths makes the paths among some arguments mean in a work directory what they mean in the current one.
func withAbsolutePaths(args []string, tool toolchain.Tool) []string {
	return EditWords(args, (&pathFinder{takesFolders: tool.Driver().Reads != driver.IR}).next)
}

// EditWords calls edit, in order, on each word that a tool or one of its parts gets from some arguments.
func EditWords(args []string, edit func(string) string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if prefix := forwardedList.FindString(arg); prefix != "" {
			args[i] = prefix + strings.Join(EditWords(strings.Split(arg[len(prefix):], ","), edit), ",")
		} else if !forwarder.MatchString(arg) {
			args[i] = edit(arg)
		}
	}
	return args
}

// A pathFinder follows a command's words, to know which of them are a flag's value.
type pathFinder struct {
	takesFolders bool
	flag         string // the word before, unless that was itself a value
}

// next returns a word with any path in it made absolute.
func (f *pathFinder) next(word string) string {
	flag := f.flag
	f.flag = ""
	switch before := folderFlag.FindStringSubmatch(flag); {
	case f.takesFolders && before != nil && before[2] == "":
		return absolute(word)
	case separateText.MatchString(flag), dependencyFlag.MatchString(flag) && strings.HasSuffix(word, ".d"):
		return word
	case fileFlag.MatchString(flag) && namesFile("@", word):
		return absolute(word)
	}
	f.flag = word
	folder, file := folderFlag.FindStringSubmatch(word), fileArg.FindStringSubmatch(word)
	switch {
	case f.takesFolders && folder != nil && folder[2] != "":
		return folder[1] + absolute(folder[2])
	case textFlag.MatchString(word), fileFlag.MatchString(word):
	case file != nil && namesFile(file[1], file[2]):
		return file[1] + absolute(file[2])
	}
	return word
}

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
