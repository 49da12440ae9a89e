package compiledb

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tracker/corpus/textfile"
)

var archiverName = regexp.MustCompile(`(^|-)ar(-[\d.]+)?$`)

// addLinks records the commands that link or archive, and ignores the others.
func (b *Build) addLinks(commands []shellCommand) {
	for _, s := range commands {
		if archiverName.MatchString(filepath.Base(s.words[0])) {
			b.addArchive(s)
		} else if s.driver() >= 0 {
			link := s.command()
			stopsEarly := slices.ContainsFunc(link.Args, func(arg string) bool {
				return arg == "-c" || arg == "-S" || arg == "-E"
			})
			if link.Err != nil || link.Output != "" && !stopsEarly {
				b.Links = append(b.Links, link)
			}
		}
	}
}

// addArchive records a command such as "ar qc libx.a a.o b.o". One library can have several.
func (b *Build) addArchive(s shellCommand) {
	args, err := expandResponseFiles(s.dir, s.words[1:], 0)
	i := slices.IndexFunc(args, func(arg string) bool { return filepath.Ext(arg) == ".a" })
	if err != nil || i < 0 {
		return // a link that needs the library then looks for it on disk
	}
	archive := Resolve(s.dir, args[i])
	for _, member := range args[i+1:] {
		b.Archives[archive] = append(b.Archives[archive], Resolve(s.dir, member))
	}
}

// ReadLinkScripts adds the link.txt files that CMake writes beside makefiles.
// It does nothing in a folder that is not such a build.
func (b *Build) ReadLinkScripts(dir string) error {
	targets, err := textfile.Read(filepath.Join(dir, "CMakeFiles", "TargetDirectories.txt"), maxCommandSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for target := range strings.Lines(string(targets)) {
		target = strings.TrimSuffix(target, "\n")
		script, err := textfile.Read(filepath.Join(target, "link.txt"), maxCommandSize)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(script)) {
			commands, err := splitScript(ResolveDir(target, "../.."), line)
			if err != nil {
				b.Links = append(b.Links, Command{Output: strings.TrimSuffix(target, ".dir"), Err: err})
			}
			b.addLinks(commands)
		}
	}
	return nil
}
