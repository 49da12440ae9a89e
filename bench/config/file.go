package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"tracker/corpus/textfile"
)

const maxSettingsSize = 1 << 20

// A fileText is tracker.toml as a folder or a revision has it.
type fileText struct {
	name    string // for messages
	text    []byte
	present bool
}

func readFile(dir string) (fileText, error) {
	text, err := textfile.Read(filepath.Join(dir, File), maxSettingsSize)
	if errors.Is(err, fs.ErrNotExist) {
		return fileText{}, checkMisnamedSettings(dir)
	}
	return fileText{name: File, text: text, present: true}, err
}

// checkMisnamedSettings keeps a gate from passing on defaults that its owner believes replaced.
func checkMisnamedSettings(dir string) error {
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed has no settings
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == File:
			return fmt.Errorf("%s is a link to a file that does not exist; fix or remove it", name)
		case strings.TrimSuffix(strings.ToLower(name), ".txt") == File:
			return fmt.Errorf("%s would be ignored; rename it to %s", name, File)
		}
	}
	return nil
}

func (s *Settings) decode(file fileText) error {
	s.file = file
	err := toml.NewDecoder(bytes.NewReader(file.text)).DisallowUnknownFields().Decode(s)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("%s:%d: unknown key %q; the keys are the flags of tracker run and gate "+
			"but for from and to, and stand above the first [table]; "+
			"under [pipelines.NAME]: base, tool, files, passes, arg, link-arg and plugin; "+
			"and under [[accept]]: reason, up-to, stat, pipeline, benchmark and file",
			file.name, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := malformed.Position()
		rest := bytes.Split(file.text, []byte("\n"))[line-1]
		return fmt.Errorf("%s:%d:%d: %s", file.name, line, column, explainTOML(malformed, rest[min(column-1, len(rest)):]))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file.name, err)
	}
	return s.expandHome()
}

var goField = regexp.MustCompile(`^cannot decode TOML (.+?) into .*`)

// explainTOML takes the rest of the line from the mistake on.
func explainTOML(err error, rest []byte) string {
	switch r, size := utf8.DecodeRune(rest); {
	case r == utf8.RuneError && size == 1, len(rest) > 0 && r == 0:
		return "this is not UTF-8; save the file as UTF-8"
	case size > 1:
		return fmt.Sprintf("%#U cannot stand here; "+
			"type plain spaces and quotes, and put a name with such a character in quotes", r)
	}
	return goField.ReplaceAllString(strings.TrimPrefix(err.Error(), "toml: "), "this key takes no $1") +
		`; text goes in quotes, a number does not, and a repeatable flag is a list, as in pipeline = ["O2"]`
}

// expandHome does for the file's paths what the shell does for a flag's.
func (s *Settings) expandHome() error {
	paths := []*string{&s.Data, &s.Repo, &s.LLVM, &s.Corpus, &s.HTML, &s.TokenFile}
	for _, definition := range s.Defined {
		for i := range definition.Plugins {
			paths = append(paths, &definition.Plugins[i])
		}
	}
	for _, path := range paths {
		if rest, inHome := strings.CutPrefix(*path+"/", "~/"); inHome {
			home, err := os.UserHomeDir()
			if err != nil {
				return fmt.Errorf("%s names %s, but %w; write the whole path", File, *path, err)
			}
			*path = filepath.Join(home, rest)
		}
	}
	return nil
}
