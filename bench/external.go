package bench

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"tracker/store"
)

// A tool may read files that are neither in its toolchain nor in the corpus: a
// library that it opens at run time, or a response file that another one names.
// The counter lists them. The store remembers their paths for the series, and
// from then on their contents are part of its key.

// hashExternal hashes the files that a tool has read since it was started.
func (l *Local) hashExternal(paths []string, started time.Time) (map[string]string, error) {
	hashes := map[string]string{}
	for _, path := range paths {
		hash, err := l.Data.HashPath(path)
		if err != nil {
			return nil, err
		}
		if store.WrittenSince(path, started) {
			return nil, changedDuringRun(path)
		}
		hashes[path] = hash
	}
	return hashes, nil
}

func changedDuringRun(path string) error {
	return fmt.Errorf("the tool reads %s, which changed during the run or differs on a worker; "+
		"run again when it stays the same", path)
}

// updateSetup brings the external files that are known into a series' key, and
// loads its measurements if that key is new.
func (b *Bench) updateSetup(series *Series) error {
	paths, err := b.Data.ExternalFiles(series.base)
	if err != nil {
		return err
	}
	slices.Sort(paths)
	var contents []string
	for _, path := range paths {
		if err := series.Tools.CheckExternal(path, series.NamedPaths()); err != nil {
			return err
		}
		if series.files[path] == "" {
			if series.files[path], err = b.Data.HashPath(path); err != nil {
				return err
			}
		}
		contents = append(contents, path, series.files[path])
	}
	setup := series.base
	if len(contents) > 0 {
		setup.Invocation += " # reading " + store.Key(contents...)
	}
	if setup == series.Setup {
		return nil
	}
	series.Setup = setup
	series.ByInput, err = b.measurements(setup)
	return err
}

// learnExternal makes the key of a series cover the files that one of its measurements has read.
func (r *run) learnExternal(series *Series, read map[string]string) error {
	unknown := slices.DeleteFunc(slices.Collect(maps.Keys(read)), func(path string) bool { return series.files[path] != "" })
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
func (r *run) checkExternal(series *Series, read map[string]string) error {
	for path, hash := range read {
		for _, known := range []string{series.files[path], r.external[path]} {
			if known != "" && known != hash {
				return changedDuringRun(path)
			}
		}
		r.external[path] = hash
	}
	return nil
}
