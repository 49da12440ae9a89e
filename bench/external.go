package bench

import (
	"fmt"
	"time"

	"tracker/measure"
	"tracker/store"
)

// A tool may read files that are neither in its toolchain nor in the corpus: a
// library that it opens at run time, or a response file that another one names.
// The counter lists them. The store remembers their paths for the series, and
// from then on their contents are part of its key.

// A HashedFile is an external file as a tool found it.
type HashedFile struct {
	store.ExternalFile
	Hash string
}

// hashExternal hashes the files that a tool has used since it was started.
func (l *Local) hashExternal(files []store.ExternalFile, started time.Time) (hashed []HashedFile, err error) {
	for _, file := range files {
		hash, err := l.Data.HashExternal(file)
		if err != nil {
			return nil, err
		}
		if !file.Probed && store.WrittenSince(file.Path, started) {
			return nil, changedDuringRun(file.Path)
		}
		hashed = append(hashed, HashedFile{file, hash})
	}
	return hashed, nil
}

func changedDuringRun(path string) error {
	return fmt.Errorf("the tool reads %s, which changed during the run or differs on a worker; "+
		"run again when it stays the same", path)
}

// updateSetup brings the external files that are known into a series' key, and
// loads its measurements if that key is new.
func (b *Bench) updateSetup(series *Series) error {
	files, err := b.Data.ExternalFiles(series.base)
	if err != nil {
		return err
	}
	var contents []string
	for _, file := range files {
		if err := series.Tools.CheckExternal(file.Path, series.NamedPaths()); err != nil {
			return err
		}
		if series.files[file] == "" {
			if series.files[file], err = b.Data.HashExternal(file); err != nil {
				return err
			}
		}
		contents = append(contents, file.Path, series.files[file])
	}
	setup := series.base
	if len(contents) > 0 {
		setup.Invocation += " # reading " + measure.Hash(contents...)
	}
	if setup == series.Key {
		return nil
	}
	series.Key = setup
	series.ByInput, err = b.measurements(setup)
	return err
}

// learnExternal makes the key of a series cover the files that one of its measurements has read.
func (r *run) learnExternal(series *Series, read []HashedFile) error {
	var unknown []store.ExternalFile
	for _, file := range read {
		if series.files[file.ExternalFile] == "" && series.files[store.ExternalFile{Path: file.Path}] == "" {
			unknown = append(unknown, file.ExternalFile)
		}
	}
	if len(unknown) > 0 {
		if err := r.Data.AddExternalFiles(series.base, unknown); err != nil {
			return err
		}
		if err := r.updateSetup(series); err != nil {
			return err
		}
	}
	return r.checkExternal(series, read)
}

// checkExternal fails if a file was not as the series' key has it, or as it was earlier in the run.
func (r *run) checkExternal(series *Series, read []HashedFile) error {
	for _, file := range read {
		for _, known := range []string{series.files[file.ExternalFile], r.external[file.ExternalFile]} {
			if known != "" && known != file.Hash {
				return changedDuringRun(file.Path)
			}
		}
		r.external[file.ExternalFile] = file.Hash
	}
	return nil
}
