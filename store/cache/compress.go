package cache

import (
	"sync"

	"github.com/klauspost/compress/zstd"
)

var (
	compressor = sync.OnceValue(func() *zstd.Encoder { return newEncoder() })
	// Numbers seldom repeat, but their bytes are far from equally frequent.
	partCompressor = sync.OnceValue(func() *zstd.Encoder { return newEncoder(zstd.WithAllLitEntropyCompression(true)) })
	decompressor   = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil)
		return decoder
	})
)

// newEncoder limits the window and the concurrency, since each core would keep two windows.
func newEncoder(options ...zstd.EOption) *zstd.Encoder {
	encoder, _ := zstd.NewWriter(nil, append(options, // only a bad option fails
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20), zstd.WithEncoderConcurrency(4))...)
	return encoder
}

// Compress is for content that is small enough to hold in memory.
func Compress(content []byte) []byte { return compressor().EncodeAll(content, nil) }

// CompressParts compresses lists of numbers, each on its own. Decompress returns them joined.
func CompressParts(parts ...[]byte) (compressed []byte) {
	for _, part := range parts {
		if len(part) > 0 {
			compressed = partCompressor().EncodeAll(part, compressed)
		}
	}
	return compressed
}

func Decompress(compressed []byte) ([]byte, error) { return DecompressInto(nil, compressed) }

// DecompressInto reuses the memory of buffer.
func DecompressInto(buffer, compressed []byte) ([]byte, error) {
	return decompressor().DecodeAll(compressed, buffer[:0])
}
