package corpus

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"tracker/corpus/starter"
	"tracker/store"
)

// FindIR returns the .ll and .bc files that Find finds.
func FindIR(name string) ([]File, error) {
	files, err := Find(name, isIR)
	shortenNames(files)
	return files, err
}

// Find returns the wanted files of a folder, or the one file that name is. Each
// subfolder is a benchmark, and the files beside them form one named after the folder.
func Find(name string, wanted func(name string) bool) ([]File, error) {
	files, err := find(name, wanted)
	slices.SortStableFunc(files, func(a, b File) int { return strings.Compare(a.Benchmark, b.Benchmark) })
	return files, err
}

// Path returns where Find found f, relative to the folder.
func (f File) Path() string { return f.path }

func find(name string, wanted func(string) bool) ([]File, error) {
	if name == Starter {
		return findInFolder(starter.Files(), Starter, wanted)
	}
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	base := filepath.Base(absolute)
	if info.IsDir() {
		return findInFolder(os.DirFS(absolute), base, wanted)
	}
	return walk(os.DirFS(filepath.Dir(absolute)), base, strings.TrimSuffix(base, path.Ext(base)), wanted)
}

func findInFolder(folder fs.FS, folderName string, wanted func(string) bool) ([]File, error) {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, err
	}
	looseBenchmark := folderName
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == folderName }) {
		looseBenchmark = "."
	}
	var files []File
	for _, entry := range entries {
		benchmark := looseBenchmark
		info, err := fs.Stat(folder, entry.Name())
		if isDir := err == nil && info.IsDir(); isDir {
			benchmark = entry.Name()
		} else if !wanted(entry.Name()) {
			continue
		}
		found, err := walk(folder, entry.Name(), benchmark, wanted)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

// walk returns the wanted files at or beneath root, hidden ones aside.
func walk(folder fs.FS, root, benchmark string, wanted func(string) bool) (files []File, err error) {
	err = fs.WalkDir(folder, root, func(found string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if hidden || !wanted(found) {
			return nil
		}
		file := File{Benchmark: benchmark, Name: strings.TrimPrefix(found, root+"/"), folder: folder, path: found}
		info, err := fs.Stat(folder, found)
		if err == nil && !info.Mode().IsRegular() {
			return nil
		} else if err == nil {
			file.Size = info.Size()
			file.Hash, err = file.read(io.Discard)
		}
		if err != nil {
			file.Hash, file.Unreadable = store.Key(err.Error()), err
		}
		files = append(files, file)
		return nil
	})
	return files, err
}

func isIR(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".ll" || extension == ".bc"
}

// shortenNames turns lvm.c.bc into lvm.c, unless lvm.c.ll is beside it.
func shortenNames(files []File) {
	stem := func(f File) string { return strings.TrimSuffix(f.Name, path.Ext(f.Name)) }
	uses := map[string]int{}
	for _, f := range files {
		uses[f.Benchmark+"/"+stem(f)]++
	}
	for i, f := range files {
		if short := stem(f); path.Ext(short) != "" && !isIR(short) && uses[f.Benchmark+"/"+short] == 1 {
			files[i].Name = short
		}
	}
}
