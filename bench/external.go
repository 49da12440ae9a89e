package bench

import (
	"fmt"
	"time"

	"tracker/store"
)

// A tool may read files that are neither in its toolchain nor in the corpus: a
// library that it opens at run time, or a response file that another one names.
// The counter lists them. The store remembers their paths for the key, and
// from then on their contents are part of it.

// A HashedFile is an external file as a tool found it.
type HashedFile struct {
	store.ExternalFile
	Hash string
}

// hashExternal fails if a file that a tool has read was written after the tool started.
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

// updateKey adds the known external files to a set's key, and reloads the measurements if the key changes.
func (p *planner) updateKey(set *resultSet) error {
	files, err := p.Data.ExternalFiles(set.baseKey)
	if err != nil {
		return err
	}
	var contents []string
	for _, file := range files {
		if err := set.side.tools.CheckExternal(file.Path, set.pipeline.NamedPaths()); err != nil {
			return err
		}
		if set.files[file] == "" {
			if set.files[file], err = p.Data.HashExternal(file); err != nil {
				return err
			}
		}
		contents = append(contents, file.Path, set.files[file])
	}
	key := set.baseKey.WithFiles(contents)
	if key == set.Key {
		return nil
	}
	set.Key = key
	set.ByInput, err = p.measurements(key)
	return err
}

// learnExternal makes the key of a set cover the files that one of its measurements has read.
func (p *planner) learnExternal(set *resultSet, read []HashedFile) error {
	var unknown []store.ExternalFile
	for _, file := range read {
		if set.files[file.ExternalFile] == "" && set.files[store.ExternalFile{Path: file.Path}] == "" {
			unknown = append(unknown, file.ExternalFile)
		}
	}
	if len(unknown) > 0 {
		if err := p.Data.AddExternalFiles(set.baseKey, unknown); err != nil {
			return err
		}
		if err := p.updateKey(set); err != nil {
			return err
		}
	}
	return p.checkExternal(set, read)
}

// checkExternal fails if a file's hash differs from that in the set's key, or from one seen earlier in the run.
func (p *planner) checkExternal(set *resultSet, read []HashedFile) error {
	for _, file := range read {
		for _, known := range []string{set.files[file.ExternalFile], p.external[file.ExternalFile]} {
			if known != "" && known != file.Hash {
				return changedDuringRun(file.Path)
			}
		}
		p.external[file.ExternalFile] = file.Hash
	}
	return nil
}
