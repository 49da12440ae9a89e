package toolchain

import (
	"context"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"tracker/counter/symbols"
	"tracker/internal/proc"
	"tracker/measure"
	"tracker/store"
)

// An unusableError blames a tool or a plugin, and not the tracker or the machine.
type unusableError struct{ error }

func unusablef(format string, args ...any) error { return unusableError{fmt.Errorf(format, args...)} }

// An original is a component where it was built or installed.
type original struct {
	component
	path        string // with symbolic links resolved, as they are in $ORIGIN
	parts       []part
	absent      []string // libraries of a plugin that only its tool can supply
	fingerprint string
}

// A part is one file of a component.
type part struct {
	name   string // within the component's folder
	source string
	hash   string
	// ownInode forbids a hard link. A counter identifies the executed file
	// by its inode, and clang identifies headers in the same way.
	ownInode bool
}

// inspect lists and fingerprints all that makes up the component in file.
func inspect(ctx context.Context, data *store.Store, c component, file string) (o *original, err error) {
	o = &original{component: c}
	if o.path, err = filepath.EvalSymlinks(file); err != nil {
		return nil, err
	}
	if c.tool != "" {
		err = o.addTool(ctx)
	} else {
		err = o.addPlugin(ctx)
	}
	if err != nil {
		return nil, err
	}
	o.addDebugFiles()
	for i, p := range o.parts {
		if o.parts[i].hash, err = data.HashFile(p.source); err != nil {
			return nil, err
		}
	}
	o.setFingerprint()
	return o, nil
}

// setFingerprint sorts the parts, whose hashes must be set, and hashes the list.
func (o *original) setFingerprint() {
	slices.SortFunc(o.parts, func(a, b part) int { return strings.Compare(a.name, b.name) })
	identity := slices.Clone(o.tool.Driver().IsolationArgs)
	for _, p := range o.parts {
		identity = append(identity, p.name, p.hash)
	}
	o.fingerprint = measure.Hash(identity...)
}

func (o *original) addTool(ctx context.Context) error {
	loader, err := loaderOf(o.path)
	if err != nil {
		return err
	}
	o.parts = append(o.parts, part{name: o.file(), source: o.path, ownInode: loader == ""})
	if loader != "" {
		o.parts = append(o.parts, part{name: loaderFile, source: loader, ownInode: true})
		if err := o.addLibraries(ctx, o.path, loader, "--list"); err != nil {
			return err
		}
	}
	if o.tool.Driver().ResourceHeaders {
		return o.addHeaders(ctx)
	}
	return nil
}

func (o *original) addPlugin(ctx context.Context) error {
	library, err := elf.Open(o.path)
	if err == nil {
		defer library.Close()
	}
	if err != nil || library.Type != elf.ET_DYN {
		return unusablef("the plugin %s is not a shared library; name the .so file that its build makes", o.path)
	}
	o.parts = append(o.parts, part{name: o.file(), source: o.path})
	return o.addLibraries(ctx, o.path, "ldd")
}

// addDebugFiles adds those that lie beside the code, where the counter will find them beside the copy. The machine's
// own debug files stay out, so that installing a debug package changes no fingerprint.
func (o *original) addDebugFiles() {
	for _, p := range o.parts {
		source, err := filepath.EvalSymlinks(p.source)
		if err != nil || strings.HasPrefix(p.name, headerDir) {
			continue
		}
		debug := symbols.LinkedDebugFile(source)
		name := path.Join(path.Dir(p.name), symbols.LinkedDebugFolder, filepath.Base(debug))
		if debug != "" && !slices.ContainsFunc(o.parts, func(other part) bool { return other.name == name }) {
			o.parts = append(o.parts, part{name: name, source: debug})
		}
	}
}

// addHeaders asks clang for its folder: a build folder may also hold an older release's.
func (o *original) addHeaders(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, o.path, "-print-resource-dir")
	cmd.Args[0] = string(o.tool)
	resources, err := proc.Output(cmd)
	if err != nil {
		return unusablef("%s does not work as clang: %w; name a build or install folder of LLVM", o.path, err)
	}
	include := filepath.Join(resources, "include")
	if !isFile(filepath.Join(include, "stddef.h")) {
		return unusablef("the headers of %s are not in %s; "+
			"install them, or build the target clang-resource-headers", o.path, include)
	}
	lists, _ := fs.Glob(os.DirFS(resources), "share/*list.txt") // the pattern is well formed
	for _, list := range lists {
		name := path.Join(listDir, path.Base(list))
		o.parts = append(o.parts, part{name: name, source: filepath.Join(resources, list)})
	}
	return fs.WalkDir(os.DirFS(include), ".", func(name string, _ fs.DirEntry, err error) error {
		if source := filepath.Join(include, name); err == nil && isFile(source) {
			o.parts = append(o.parts, part{name: path.Join(headerDir, name), source: source, ownInode: true})
		}
		return err
	})
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
