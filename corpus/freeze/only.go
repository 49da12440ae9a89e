package freeze

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"tracker/corpus/compiledb"
	"tracker/corpus/textfile"
)

// errNotChosen marks a unit that --only or --sample passed over. It is not an Omission.
var errNotChosen = errors.New("it was not chosen")

// setPaths gives each unit of a build its path in the project, and returns the project's top folder.
// A source beneath the build folder is named from there, so that the place of that folder makes no difference.
func setPaths(units []*unit, buildDir string) (top string) {
	top = cmakeSourceFolder(buildDir)
	for _, u := range units {
		if !isWithin(buildDir, u.origin) {
			top = commonFolder(top, filepath.Dir(u.origin))
		}
	}
	top = cmp.Or(top, buildDir)
	for _, u := range units {
		from := top
		if isWithin(buildDir, u.origin) && !isWithin(buildDir, top) {
			from = buildDir
		}
		u.path, _ = filepath.Rel(from, u.origin)
	}
	return top
}

// cmakeSourceFolder returns the folder that a build folder was configured from, or "".
func cmakeSourceFolder(buildDir string) string {
	const maxCacheSize = 64 << 20
	cache, _ := textfile.Read(filepath.Join(buildDir, "CMakeCache.txt"), maxCacheSize)
	for line := range strings.Lines(string(cache)) {
		if dir, ok := strings.CutPrefix(line, "CMAKE_HOME_DIRECTORY:INTERNAL="); ok {
			return compiledb.ResolveDir(buildDir, strings.TrimRight(dir, "\r\n"))
		}
	}
	return ""
}

// A pattern is the value of one --only.
type pattern struct {
	text     string
	elements []string
	absolute bool
}

// parsePattern follows .gitignore: a pattern with no slash before its end matches at any depth.
func parsePattern(text string) (pattern, error) {
	p := pattern{text: text, absolute: filepath.IsAbs(text)}
	if text == "" {
		return p, errors.New("--only is empty; give a folder, a file or a pattern, as in --only 'lib/**/*.cpp'")
	}
	if p.absolute {
		text = compiledb.Resolve("/", text+"/")
	} else if text != "." && !strings.Contains(strings.TrimRight(text, "/"), "/") {
		text = "**/" + text
	}
	for element := range strings.SplitSeq(path.Clean(text), "/") {
		element = strings.ReplaceAll(element, "[!", "[^")
		if _, err := path.Match(element, ""); err != nil {
			return p, fmt.Errorf("--only %s is not a valid pattern; "+
				`close each [, or write \[ for the character itself`, p.text)
		}
		if element != "." && element != "" {
			p.elements = append(p.elements, element)
		}
	}
	p.elements = slices.CompactFunc(p.elements, func(a, b string) bool { return a == "**" && b == "**" })
	return p, nil
}

// matches reports whether p matches a unit's file, or a folder that holds it.
func (p pattern) matches(u *unit) bool {
	name := u.path
	if p.absolute {
		name = strings.TrimPrefix(u.origin, "/")
	}
	return matchesPrefix(p.elements, strings.Split(name, "/"))
}

func matchesPrefix(pattern, name []string) bool {
	switch {
	case len(pattern) == 0:
		return true
	case len(name) == 0:
		return false
	case pattern[0] == "**":
		return matchesPrefix(pattern[1:], name) || matchesPrefix(pattern, name[1:])
	}
	matched, _ := path.Match(pattern[0], name[0])
	return matched && matchesPrefix(pattern[1:], name[1:])
}

// matching returns the units that one of the patterns matches. With no pattern, that is all of them.
func (p *project) matching(patterns []pattern) ([]*unit, error) {
	for _, pattern := range patterns {
		if !slices.ContainsFunc(p.units, pattern.matches) {
			return nil, p.explainNoMatch(pattern)
		}
	}
	return slices.DeleteFunc(slices.Clone(p.units), func(u *unit) bool {
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, func(p pattern) bool { return p.matches(u) })
	}), nil
}

func (p *project) explainNoMatch(wrong pattern) error {
	example := p.units[len(p.units)/2]
	if wrong.absolute {
		return fmt.Errorf("--only %s matches no file; it is matched against whole paths, such as %s",
			wrong.text, example.origin)
	}
	message := fmt.Sprintf("--only %s matches no file; it is matched against paths from %s, such as %s",
		wrong.text, p.top, example.path)
	// The usual mistake is to start from a folder above or below the top.
	guesses := [][]string{append([]string{"**"}, wrong.elements...)}
	for i := 1; i < len(wrong.elements); i++ {
		if wrong.elements[i-1] == filepath.Base(p.top) {
			guesses = append(guesses, wrong.elements[i:])
		}
	}
	for _, elements := range guesses {
		if slices.ContainsFunc(p.units, pattern{elements: elements}.matches) {
			return fmt.Errorf("%s; did you mean '%s'?", message, path.Join(elements...))
		}
	}
	return errors.New(message)
}
