package freeze

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"tracker/corpus"
	"tracker/measure"
)

// An include is a header's name as a file spells it.
type include struct {
	name   string
	offset int // of the name in the file
}

var includeSyntax = regexp.MustCompile(`^(?:\x{FEFF}?[ \t]*#[ \t]*(?:include|include_next|import|embed)|` +
	`.*?__has_(?:include|include_next|embed)[ \t]*\()[ \t]*(?:"([^"]+)"|<([^>]+)>)`)

// scanIncludes finds every header that a file names, under any condition.
func scanIncludes(content []byte) (includes []include) {
	start := 0
	for line := range bytes.Lines(content) {
		if bytes.Contains(line, []byte("include")) || bytes.Contains(line, []byte("import")) ||
			bytes.Contains(line, []byte("embed")) {
			for done := 0; ; {
				match := includeSyntax.FindSubmatchIndex(line[done:])
				if match == nil {
					break
				}
				from, to := done+max(match[2], match[4]), done+max(match[3], match[5])
				includes = append(includes, include{string(line[from:to]), start + from})
				done += match[1]
			}
		}
		start += len(line)
	}
	return includes
}

// rootIncludes redirects absolute includes into the tree. CMake writes
// such includes for unity builds and precompiled headers.
func rootIncludes(content []byte) []byte {
	var edited []byte
	done := 0
	for _, include := range scanIncludes(content) {
		if filepath.IsAbs(include.name) {
			edited = append(append(edited, content[done:include.offset]...), corpus.Root...)
			done = include.offset
		}
	}
	return append(edited, content[done:]...)
}

// A headerCollector freezes the headers that a compile read, and also those that it
// could read: another release, or another -O, takes other #if branches.
type headerCollector struct {
	tree            *tree
	resourceInclude string

	includes memo[[]include]
	regular  memo[bool]
	searches memo[*headerSearch]
}

// A headerSearch is an include path, with the files and names already followed through it.
type headerSearch struct {
	*headerCollector
	folders      []string
	files, names sync.Map
}

func (c *headerCollector) searchIn(folders []string) *headerSearch {
	s, _ := c.searches.get(measure.Hash(folders...), func() (*headerSearch, error) {
		return &headerSearch{headerCollector: c, folders: folders}, nil
	})
	return s
}

// addFile freezes a file and all that it may include.
func (s *headerSearch) addFile(path string) error {
	// Resource headers come from the measured clang, but the headers that they include do not.
	if !isWithin(s.resourceInclude, path) {
		if _, err := s.tree.addFile(path, rootIncludes); err != nil {
			return err
		}
	}
	dir, err := filepath.EvalSymlinks(path[:strings.LastIndex(path, "/")+1])
	if err != nil {
		return err
	}
	path = filepath.Join(dir, filepath.Base(path))
	if _, seen := s.files.LoadOrStore(path, true); seen {
		return nil
	}
	includes, err := s.includes.get(path, func() ([]include, error) {
		content, err := os.ReadFile(path)
		return scanIncludes(content), err
	})
	for _, include := range includes {
		if err := s.addName(dir, include.name); err != nil {
			return err
		}
	}
	return err
}

// addName freezes every match, not only the first, for the sake of #include_next.
func (s *headerSearch) addName(beside, name string) error {
	candidates := []string{beside + "/" + name}
	if filepath.IsAbs(name) {
		candidates = []string{name}
	} else if _, seen := s.names.LoadOrStore(name, true); !seen {
		for _, folder := range s.folders {
			candidates = append(candidates, folder+"/"+name)
		}
	}
	for _, path := range candidates {
		if regular, _ := s.regular.get(path, func() (bool, error) { return isRegular(path), nil }); regular {
			// An unreadable header matters only if a compile reads it, which then says so.
			if err := s.addFile(path); isFatal(err) {
				return err
			}
		}
	}
	return nil
}

// parseDependencies reads what -MV -MT x writes: names, in quotes if need be.
func parseDependencies(rule string) (files []string) {
	_, rest, _ := strings.Cut(rule, ":")
	for {
		rest = strings.TrimLeft(rest, " \\\n")
		if rest == "" {
			return files
		}
		ends := " \n"
		if rest[0] == '"' {
			ends, rest = `"`, rest[1:]
		}
		end := strings.IndexAny(rest, ends)
		if end < 0 {
			return append(files, rest)
		}
		files = append(files, rest[:end])
		rest = rest[end+1:]
	}
}
