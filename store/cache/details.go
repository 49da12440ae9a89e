package cache

import (
	"os"
	"path/filepath"

	"tracker/measure"
)

// A detail is a compressed file that explains a measurement: a profile, pass costs or a diff.
// Each key has a folder of details, which Evict may remove unless a live run has used it.

func (f *Folder) detailPath(key measure.Key, name string) string {
	return f.Path(DetailsDir, key.Hash()[:32], measure.Hash(name)[:32])
}

// WriteDetail replaces a detail atomically.
func (f *Folder) WriteDetail(key measure.Key, name string, content []byte) (err error) {
	path := f.detailPath(key, name)
	// Another process may evict the folder before it is held.
	for held := false; !held; {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if held, err = f.holdOnce(filepath.Dir(path)); err != nil {
			return err
		}
	}
	draft := f.scratchPath()
	if err := os.WriteFile(draft, Compress(content), 0o666); err != nil {
		os.Remove(draft)
		return err
	}
	return ignoreAbsent(os.Rename(draft, path))
}

// ReadDetail returns nil for a detail that is absent, or that fails its checksum.
func (f *Folder) ReadDetail(key measure.Key, name string) ([]byte, error) {
	return f.ReadDetailInto(nil, key, name)
}

// ReadDetailInto reuses the memory of buffer.
func (f *Folder) ReadDetailInto(buffer []byte, key measure.Key, name string) ([]byte, error) {
	path := f.detailPath(key, name)
	if !f.readOnly {
		if present, err := f.holdOnce(filepath.Dir(path)); !present {
			return nil, err
		}
	}
	compressed, err := os.ReadFile(path)
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	if content, err := DecompressInto(buffer, compressed); err == nil {
		return content, nil
	}
	return nil, nil
}
