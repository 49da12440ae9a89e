package store

import (
	"sync"

	"github.com/klauspost/compress/zstd"
)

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

// Decompress undoes Compress.
func Decompress(compressed []byte) ([]byte, error) { return decompressor().DecodeAll(compressed, nil) }
