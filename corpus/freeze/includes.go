package freeze

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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

var includeWords = []string{"include", "import", "embed"}

func mentions(line []byte, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(line, []byte(word)) })
}

// scanIncludes finds every header that a file names, under any condition.
func scanIncludes(content []byte) (includes []include) {
	start := 0
	for line := range bytes.Lines(content) {
		if mentions(line, includeWords) {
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

var (
	lineSplice = regexp.MustCompile(`\\[ \t]*(\r\n?|\n)`)
	// mayInclude matches each place where a line could name a file, however it is spelled, but not prose in a comment.
	mayInclude = regexp.MustCompile(`((^\x{FEFF}?|\r|\*/)[\s\v\x00]*(#|%:|\?\?=)|\*/)[\s\v\x00]*` +
		`(include|include_next|import|embed)\b([^']|$)|__has_(include|include_next|embed)\s*([^\s\w]|$)`)
	// harmless matches a mention of __has_include that is no use of it, or a reserved macro that asks for a system header.
	harmless = regexp.MustCompile(`\b(ifn?def|defined?|undef)[\s(]+__has_\w+|^\s*#\s*(endif|else)\s*/[/*][^\r]*|` +
		`\bdefine\s+_[A-Z_]\w*\s+__has_include\(<[a-z0-9_/.]+>\)\s*$`)
	// In a macro or its argument, even a plain name is looked for from another file, and may be expanded first.
	hiddenInclude = regexp.MustCompile(`\bdefine\b.*__has_(include|embed)|\w\([^)]*__has_(include|embed)|\b__has_\b|` +
		`[pP]ragma\b.*\b(dependency|include_alias)\b`)
)

// hidesIncludes reports whether a file may name a header that scanIncludes misses, as a macro can.
func hidesIncludes(content []byte) bool {
	joined := lineSplice.ReplaceAll(content, nil)
	sameName := func(a, b include) bool { return a.name == b.name }
	if bytes.Contains(content, []byte("??/")) || !slices.EqualFunc(scanIncludes(content), scanIncludes(joined), sameName) {
		return true
	}
	words := append(slices.Clip(includeWords), "dependency")
	for line := range bytes.Lines(joined) {
		if mentions(line, words) {
			line = harmless.ReplaceAll(line, nil)
			if hiddenInclude.Match(line) || len(mayInclude.FindAll(line, -1)) > len(scanIncludes(line)) {
				return true
			}
		}
	}
	return false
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
	hiding   memo[bool]
	regular  memo[bool]
	realDirs memo[string]
	searches memo[*headerSearch]
}

// A headerSearch is an include path, with the files and names already followed through it.
type headerSearch struct {
	*headerCollector
	folders []string

	lock         sync.Mutex // held while following includes, so that a file that has been seen is finished
	files, names map[string]bool
	incomplete   bool // a header could not be copied
}

func (c *headerCollector) searchIn(folders []string) *headerSearch {
	s, _ := c.searches.get(measure.Hash(folders...), func() (*headerSearch, error) {
		return &headerSearch{headerCollector: c, folders: folders, files: map[string]bool{},
			names: map[string]bool{}}, nil
	})
	return s
}

// add freezes a file and all that it may include.
func (s *headerSearch) add(path string) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.addFile(path)
}

// seesAllIncludesOf reports whether add has copied every header that these files can name.
func (s *headerSearch) seesAllIncludesOf(files []string) bool {
	s.lock.Lock()
	defer s.lock.Unlock()
	return !s.incomplete && !slices.ContainsFunc(files, func(path string) bool {
		dir, base, err := s.split(path)
		if err != nil || !s.files[filepath.Join(dir, base)] {
			return true
		}
		hides, err := s.hiding.get(path, func() (bool, error) {
			content, err := os.ReadFile(path)
			return hidesIncludes(content), err
		})
		return hides || err != nil
	})
}

// split resolves the symbolic links in a path's folder.
func (c *headerCollector) split(path string) (dir, base string, err error) {
	spelled, base := filepath.Split(path)
	dir, err = c.realDirs.get(spelled, func() (string, error) { return filepath.EvalSymlinks(spelled) })
	return dir, base, err
}

func (s *headerSearch) addFile(path string) error {
	// Resource headers come from the measured clang, but the headers that they include do not.
	if !isWithin(s.resourceInclude, path) {
		if _, err := s.tree.addFile(path, rootIncludes); err != nil {
			return err
		}
	}
	dir, base, err := s.split(path)
	if err != nil {
		return err
	}
	path = filepath.Join(dir, base)
	if s.files[path] {
		return nil
	}
	s.files[path] = true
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
	} else if !s.names[name] {
		s.names[name] = true
		for _, folder := range s.folders {
			candidates = append(candidates, folder+"/"+name)
		}
	}
	for _, path := range candidates {
		if regular, _ := s.regular.get(path, func() (bool, error) { return isRegular(path), nil }); regular {
			// An unreadable header matters only if a compile reads it, which then says so.
			err := s.addFile(path)
			if isFatal(err) {
				return err
			}
			s.incomplete = s.incomplete || err != nil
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
