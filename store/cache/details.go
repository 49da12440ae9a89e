package cache

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/klauspost/compress/zstd"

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
	if content, err := Decompress(compressed); err == nil {
		return content, nil
	}
	return nil, nil
}

var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest)) // only a bad option fails
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil)
		return decoder
	})
)

// Compress is for content that is small enough to hold in memory.
func Compress(content []byte) []byte { return compressor().EncodeAll(content, nil) }

func Decompress(compressed []byte) ([]byte, error) { return decompressor().DecodeAll(compressed, nil) }
