package corpus

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// A loose file is measured where it lies, and is not frozen.

// SourcePipeline is the default for a loose source file.
const SourcePipeline = "clang"

// SourcePatterns match the files that clang compiles or assembles by their names alone.
var SourcePatterns = []string{
	"*.c", "*.i", "*.C", "*.cc", "*.CC", "*.cp", "*.cpp", "*.CPP", "*.cxx", "*.CXX", "*.c++", "*.ii",
	"*.m", "*.mi", "*.mm", "*.mii", "*.s", "*.S",
}

// Matches reports whether a file's name, without its folders, matches one of some patterns.
func Matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, path.Base(name)) // a pipeline's patterns have been checked
		return matches
	})
}

// IsIR reports whether the file's content is IR. A frozen file's is, and it may have a Source too.
func (f File) IsIR() bool { return f.Base == "" || IsIR(f.Base) }

// FindLoose is Find for IR and the files that match some patterns. A single file may also be a source.
func FindLoose(name string, patterns []string) ([]File, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(name)
	single := name != Starter && err == nil && !info.IsDir()
	if single {
		absolute, patterns = filepath.Dir(absolute), slices.Concat(patterns, SourcePatterns)
	}
	files, err := Find(name, func(found string) bool { return IsIR(found) || Matches(patterns, found) })
	shortenNames(files)
	for i, f := range files {
		dir := filepath.Join(absolute, path.Dir(f.path))
		if Matches(SourcePatterns, f.Base) {
			files[i].AsSourceIn(dir)
		} else if !f.IsIR() {
			files[i].findIncludes(dir) // -x may make a source of it
		}
	}
	return files, err
}

var (
	// localInclude matches whatever could name a file relative to the one that has it.
	localInclude = regexp.MustCompile(`(#|%:|\?\?=|\*/)\s*(include|include_next|import|embed)\b\s*[^<\s]|` +
		`__has_(include|include_next|embed)\b\s*(\(\s*[^<\s]|[^(\s])|\bpragma\b.*\bdependency\b`)
	assemblerInclude = regexp.MustCompile(`(?i)\.(include|incbin)\b`)
	lineSplices      = strings.NewReplacer("\\\r\n", "", "\\\n", "")
)

// AsSourceIn makes f a source that lies in a folder.
func (f *File) AsSourceIn(dir string) {
	f.Pipeline = SourcePipeline
	f.findIncludes(dir)
}

func (f *File) findIncludes(dir string) {
	var content strings.Builder
	if f.Unreadable != nil || f.CopyTo(&content) != nil {
		return // the measurement says why
	}
	words := []string{"inc", "INC", "import", "embed", "dependency"}
	for line := range strings.Lines(lineSplices.Replace(content.String())) {
		// The regular expressions alone are slow on a large preprocessed file.
		if !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(line, word) }) {
			continue
		}
		if f.IncludeDir == "" && localInclude.MatchString(line) {
			f.IncludeDir = dir
		}
		if f.AssemblerDir == "" && assemblerInclude.MatchString(line) {
			f.AssemblerDir, _ = os.Getwd() // without one, the assembler says what it lacks
		}
	}
	// What a .S file includes may have the directive.
	if f.IncludeDir != "" && path.Ext(f.Base) == ".S" {
		f.AssemblerDir, _ = os.Getwd()
	}
}

// Triple returns the target that a file of textual IR names, or "".
func (f File) Triple() string {
	var content strings.Builder
	if !strings.EqualFold(path.Ext(f.Base), ".ll") || f.Unreadable != nil || f.CopyTo(&content) != nil {
		return ""
	}
	for _, match := range targetLine.FindAllStringSubmatch(content.String(), 2) {
		if quoted := strings.Split(match[0], `"`); match[1] == "triple" && len(quoted) > 2 {
			return quoted[1]
		}
	}
	return ""
}

func noFiles(name string, patterns []string) error {
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not named as IR, C, C++ or assembly is, and matches the files of no chosen pipeline; "+
			"rename it, or give a pipeline in tracker.toml its tool and files", name)
	}
	if len(patterns) > 0 {
		return fmt.Errorf("the corpus %s has no files that match %s", name, strings.Join(patterns, " or "))
	}
	return fmt.Errorf("the corpus %s has no .ll or .bc files; give IR such a name, add --pipeline clang for sources "+
		"or, for a project or a build folder, first run: tracker corpus add NAME %s", name, shellquote.Join(name))
}
