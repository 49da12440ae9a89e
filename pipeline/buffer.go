package pipeline

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"tracker/corpus"
	"tracker/internal/proc"
)

// A Buffer is a regular file in memory. A tool reads and writes one the same
// way on every machine, which is true neither of a pipe nor of a file on disk.
type Buffer struct {
	*os.File
}

// Content reads the buffer from its start, whatever its offset.
func (b Buffer) Content() (*io.SectionReader, error) {
	info, err := b.Stat()
	if err != nil {
		return nil, err
	}
	return io.NewSectionReader(b, 0, info.Size()), nil
}

// Bytes returns the whole content.
func (b Buffer) Bytes() ([]byte, error) {
	content, err := b.Content()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(content)
}

// IsText reports whether the buffer starts with no zero byte, as every binary format of LLVM's soon has one.
func (b Buffer) IsText() bool {
	start := make([]byte, 4<<10)
	n, _ := b.ReadAt(start, 0)
	return bytes.IndexByte(start[:n], 0) < 0
}

func (b Buffer) magic() string {
	start := make([]byte, 4)
	n, _ := b.ReadAt(start, 0)
	return string(start[:n])
}

func (b Buffer) IsBitcode() bool { return corpus.IsBitcode(b.magic()) }

func (b Buffer) IsELF() bool { return b.magic() == elf.ELFMAG }

// Rewind prepares the buffer to be a tool's stdin.
func (b Buffer) Rewind() error {
	_, err := b.Seek(0, io.SeekStart)
	return err
}

// Tail returns the last MiB, which is enough for all of a tool's statistics.
func (b Buffer) Tail() (string, error) { return proc.Tail(b.File, 1<<20) }

// A quota is how much a tool may write to one file, which is held in memory.
type quota struct {
	file  *os.File
	name  string
	bytes int64
}

// Variables, so that tests can lower them.
var maxStdout, maxStderr int64 = 1 << 30, 256 << 20

func quotas(stdout io.Writer, stderr Buffer) []quota {
	all := []quota{{stderr.File, "stderr", maxStderr}}
	if file, ok := stdout.(*os.File); ok {
		all = append(all, quota{file, "stdout", maxStdout})
	}
	return all
}

// checkQuotas returns a *Failure if a quota is exceeded.
func checkQuotas(quotas []quota) error {
	for _, q := range quotas {
		if info, err := q.file.Stat(); err == nil && info.Size() > q.bytes {
			return errorFailure(fmt.Sprintf("it wrote more than %d MiB to %s, which is the limit; "+
				"leave out any argument that makes it print, such as -print-after-all or -debug", q.bytes>>20, q.name))
		}
	}
	return nil
}

// NewBuffer returns an empty buffer that lasts until the runner is closed.
func (r *Runner) NewBuffer() (Buffer, error) {
	fd, err := unix.MemfdCreate("ir", unix.MFD_CLOEXEC)
	if err != nil {
		return Buffer{}, os.NewSyscallError("memfd_create", err)
	}
	buffer := Buffer{os.NewFile(uintptr(fd), "ir")}
	r.buffers = append(r.buffers, buffer)
	return buffer, nil
}

func (r *Runner) fillBuffer(fill func(Buffer) error) (Buffer, error) {
	buffer, err := r.NewBuffer()
	if err != nil {
		return buffer, err
	}
	return buffer, fill(buffer)
}

func (b Buffer) saveAs(path string) error {
	content, err := b.Content()
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
