package store

import (
	"encoding/json"
	"os"
	"path/filepath"

	"tracker/measure"
)

// Details explain measurements: profiles, costs per pass, diffs. They are
// compressed files in a folder for each setup, which Evict may remove unless a live run has used it.

func (s *Store) detailPath(setup measure.Key, name string) string {
	return s.Path(DetailsDir, setup.Hash()[:32], measure.Hash(name)[:32])
}

func (s *Store) writeDetail(setup measure.Key, name string, content []byte) error {
	draft, path := s.scratchPath(), s.detailPath(setup, name)
	for held := false; !held; {
		err := os.MkdirAll(filepath.Dir(path), 0o777)
		if err == nil {
			held, err = s.holdOnce(filepath.Dir(path))
		}
		if err != nil {
			return err
		}
	}
	if err := os.WriteFile(draft, Compress(content), 0o666); err != nil {
		os.Remove(draft)
		return err
	}
	return ignoreAbsent(os.Rename(draft, path))
}

// readDetail gives nil for a detail that is absent, or that fails its checksum.
func (s *Store) readDetail(setup measure.Key, name string) ([]byte, error) {
	path := s.detailPath(setup, name)
	if !s.readOnly {
		if present, err := s.holdOnce(filepath.Dir(path)); !present {
			return nil, err
		}
	}
	compressed, err := os.ReadFile(path)
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	if content, err := Decompress(compressed); err == nil {
		return content, nil
	}
	return nil, nil
}

// saveDetail keeps a value under a name, beside the measurements of setup.
func saveDetail[Value any](s *Store, setup measure.Key, name string, value Value) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.writeDetail(setup, name, content)
}

// loadDetail returns what saveDetail kept, or nil.
func loadDetail[Value any](s *Store, setup measure.Key, name string) (*Value, error) {
	content, err := s.readDetail(setup, name)
	if len(content) == 0 {
		return nil, err
	}
	value := new(Value)
	return value, json.Unmarshal(content, value)
}
