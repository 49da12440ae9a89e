package corpus

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"tracker/corpus/starter"
	"tracker/corpus/textfile"
	"tracker/measure"
)

// These limits are far above real use. They catch a wrong path before any file is read.
const (
	maxFileSize = 1 << 30
	maxFiles    = 100_000
	maxEntries  = 500_000 // files and folders of any kind
)

// CheckCount refuses more files than a corpus may have.
func CheckCount(files int) error {
	if files > maxFiles {
		return fmt.Errorf("it has more than %s files to measure, which is the limit; "+
			"take a part of it", humanize.Comma(maxFiles))
	}
	return nil
}

// FindIR is Find for .ll and .bc files.
func FindIR(name string) ([]File, error) {
	files, err := Find(name, IsIR)
	shortenNames(files)
	return files, err
}

// Find returns the wanted files of a folder, or a single file. Each subfolder is a
// benchmark, and the top-level files form one more, named after the folder.
func Find(name string, wanted func(name string) bool) ([]File, error) {
	search := search{wanted: wanted}
	if err := search.in(name); err != nil {
		return nil, err
	}
	slices.SortStableFunc(search.files, func(a, b File) int { return strings.Compare(a.Benchmark, b.Benchmark) })
	var hashing errgroup.Group
	hashing.SetLimit(runtime.GOMAXPROCS(0))
	for i := range search.files {
		hashing.Go(func() error { search.files[i].hash(); return nil })
	}
	return search.files, hashing.Wait()
}

// Path returns where Find found f, relative to the folder.
func (f File) Path() string { return f.path }

func (f *File) hash() {
	if f.Unreadable == nil {
		f.Hash, f.Unreadable = f.read(io.Discard)
	}
	if f.Unreadable != nil {
		f.Hash = measure.Hash(f.Unreadable.Error())
	}
}

// A search lists files, and reads none.
type search struct {
	wanted  func(name string) bool
	folder  fs.FS
	entries int
	files   []File
}

func (s *search) in(name string) error {
	if name == Starter {
		s.folder = starter.Files()
		return s.inFolder(Starter)
	}
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	absolute, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	base := filepath.Base(absolute)
	if info.IsDir() {
		if isRootOrHome(info) {
			return errors.New("it is the root or your home folder; name the folder within it that holds the files")
		}
		s.folder = os.DirFS(absolute)
		return s.inFolder(base)
	}
	if err := textfile.Check(name, info, maxFileSize); err != nil || !s.wanted(base) {
		return err
	}
	s.folder = os.DirFS(filepath.Dir(absolute))
	return s.add(base, strings.TrimSuffix(base, path.Ext(base)), base)
}

func isRootOrHome(folder fs.FileInfo) bool {
	home, _ := os.UserHomeDir()
	return slices.ContainsFunc([]string{"/", home}, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && os.SameFile(info, folder)
	})
}

func (s *search) inFolder(folderName string) error {
	entries, err := fs.ReadDir(s.folder, ".")
	if err != nil {
		return err
	}
	looseBenchmark := folderName
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == folderName }) {
		looseBenchmark = "."
	}
	for _, entry := range entries {
		benchmark := looseBenchmark
		// Links to folders are followed only at the top level, so there can be no cycle.
		if entry.Type() == fs.ModeSymlink {
			if info, err := fs.Stat(s.folder, entry.Name()); err == nil {
				entry = fs.FileInfoToDirEntry(info)
			}
		}
		if entry.IsDir() {
			benchmark = entry.Name()
		}
		if err := s.walk(entry.Name(), entry, benchmark); err != nil {
			return err
		}
	}
	return nil
}

// walk adds the wanted files at or beneath an entry, except hidden ones.
func (s *search) walk(found string, entry fs.DirEntry, benchmark string) error {
	s.entries++
	switch {
	case s.entries > maxEntries:
		return fmt.Errorf("it holds more than %s files and folders, which is the limit; "+
			"name the folder within it that holds the files", humanize.Comma(maxEntries))
	case strings.HasPrefix(entry.Name(), "."), !entry.IsDir() && !s.wanted(found):
		return nil
	case !entry.IsDir():
		return s.add(found, benchmark, strings.TrimPrefix(found, benchmark+"/"))
	}
	if err := checkUTF8(found); err != nil {
		return err
	}
	entries, err := fs.ReadDir(s.folder, found)
	for _, entry := range entries {
		if err := s.walk(found+"/"+entry.Name(), entry, benchmark); err != nil {
			return err
		}
	}
	return err
}

func (s *search) add(found, benchmark, name string) error {
	if err := checkUTF8(found); err != nil {
		return err
	}
	info, err := fs.Stat(s.folder, found)
	file := File{Benchmark: benchmark, Name: name, Base: path.Base(found), Unreadable: err, folder: s.folder, path: found}
	if err == nil {
		if !info.Mode().IsRegular() {
			return nil
		}
		if err := textfile.Check(found, info, maxFileSize); err != nil {
			return err
		}
		file.Size = info.Size()
	}
	s.files = append(s.files, file)
	return CheckCount(len(s.files))
}

// checkUTF8 refuses a name that no report could show.
func checkUTF8(found string) error {
	if !utf8.ValidString(found) {
		return fmt.Errorf("the name %q is not UTF-8; rename it", found)
	}
	return nil
}

// IsBitcode reports whether content starts with the magic number of raw or wrapped bitcode.
func IsBitcode(content string) bool {
	return strings.HasPrefix(content, "BC\xc0\xde") || strings.HasPrefix(content, "\xde\xc0\x17\x0b")
}

func IsIR(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".ll" || extension == ".bc"
}

// shortenNames turns lvm.c.bc into lvm.c, unless lvm.c.ll is beside it.
func shortenNames(files []File) {
	stem := func(f File) string { return strings.TrimSuffix(f.Name, path.Ext(f.Name)) }
	uses := map[string]int{}
	for _, f := range files {
		uses[f.Benchmark+"/"+stem(f)]++
		uses[f.FullName()]++
	}
	for i, f := range files {
		if short := stem(f); f.IsIR() && path.Ext(short) != "" && !IsIR(short) && uses[f.Benchmark+"/"+short] == 1 {
			files[i].Name = short
		}
	}
}
