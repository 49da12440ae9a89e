package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/singleflight"

	"tracker/store/cache"
)

// errMissing is for an object that has expired, or that was refused and so deleted.
var errMissing = errors.New("not in the object store")

// A blobStore is the NATS object store as a transfer.BlobStore. An object is compressed,
// and is named by the hash of its content, which the receiver checks.
type blobStore struct {
	*client
	putting singleflight.Group
}

func (b *blobStore) Put(ctx context.Context, hash, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return b.put(ctx, hash, file)
}

func (b *blobStore) put(ctx context.Context, hash string, content io.ReaderAt) error {
	for {
		_, err, shared := b.putting.Do(hash, func() (any, error) {
			return nil, b.retry(ctx, func(ctx context.Context) error { return b.upload(ctx, hash, content) })
		})
		otherCallerCanceled := shared && errors.Is(err, context.Canceled) && ctx.Err() == nil
		if !otherCallerCanceled {
			return err
		}
	}
}

func (b *blobStore) upload(ctx context.Context, hash string, content io.ReaderAt) error {
	bucket, err := b.js.ObjectStore(ctx, objectBucket)
	if err != nil {
		return err
	}
	if info, err := bucket.GetInfo(ctx, hash); err == nil && time.Since(info.ModTime) < ttl/2 {
		return nil
	}
	compressed, sink := io.Pipe()
	defer compressed.Close()
	go func() {
		encoder, _ := zstd.NewWriter(sink,
			zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1)) // only a bad option fails
		_, err := io.Copy(encoder, io.NewSectionReader(content, 0, 1<<62))
		sink.CloseWithError(errors.Join(err, encoder.Close()))
	}()
	if _, err := bucket.Put(ctx, jetstream.ObjectMeta{Name: hash}, compressed); err != nil {
		return fmt.Errorf("cannot put a file on %s: %w", b.URL, err)
	}
	return nil
}

func (b *blobStore) Get(ctx context.Context, hash, path string) error {
	return b.retry(ctx, func(ctx context.Context) error {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o555)
		if err != nil {
			return err
		}
		if err = b.download(ctx, hash, file); err == nil {
			err = file.Sync()
		}
		if err = errors.Join(err, file.Close()); err != nil {
			os.Remove(path)
		}
		return err
	})
}

func (b *blobStore) getBytes(ctx context.Context, hash string) ([]byte, error) {
	var content bytes.Buffer
	err := b.retry(ctx, func(ctx context.Context) error {
		content.Reset()
		return b.download(ctx, hash, &content)
	})
	return content.Bytes(), err
}

func (b *blobStore) download(ctx context.Context, hash string, w io.Writer) error {
	bucket, err := b.js.ObjectStore(ctx, objectBucket)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	object, err := bucket.Get(slidingDeadline{ctx, requestTimeout}, hash)
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return fmt.Errorf("%.12s is %w", hash, errMissing)
	}
	if err != nil {
		return err
	}
	defer object.Close()
	in, out := &errorReader{Reader: object}, &errorWriter{Writer: w}
	decoder, _ := zstd.NewReader(in, zstd.WithDecoderConcurrency(1)) // only a bad option fails
	defer decoder.Close()
	got, err := cache.Hash(io.TeeReader(decoder, out))
	if err == nil && got == hash {
		return nil
	}
	if err := errors.Join(ctx.Err(), in.err, out.err); err != nil {
		return err
	}
	// Delete the corrupt object, so that the next Put uploads it again.
	if err := bucket.Delete(ctx, hash); err != nil && !errors.Is(err, jetstream.ErrObjectNotFound) {
		return err
	}
	return fmt.Errorf("the object %.12s has the wrong digest, so it was refused and is now %w", hash, errMissing)
}

// slidingDeadline limits each read of an object rather than all of them. With
// no deadline the library allows a few seconds in all.
type slidingDeadline struct {
	context.Context
	limit time.Duration
}

func (s slidingDeadline) Deadline() (time.Time, bool) { return time.Now().Add(s.limit), true }

// An errorReader and an errorWriter record I/O errors, to tell those from corrupt content.
type errorReader struct {
	io.Reader
	err error
}

func (r *errorReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if n == 0 && err == nil && len(p) > 0 {
		err = errors.New("a download has stalled")
	}
	if err != nil && err != io.EOF && !errors.Is(err, jetstream.ErrDigestMismatch) {
		r.err = err
	}
	return n, err
}

type errorWriter struct {
	io.Writer
	err error
}

func (w *errorWriter) Write(p []byte) (n int, err error) {
	n, w.err = w.Writer.Write(p)
	return n, w.err
}
