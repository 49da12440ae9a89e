// Package textfile reads the files that people write, however an editor saved them.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns the Clean content of a file that passes Check.
func Read(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if err := Check(path, info, limit); err != nil {
		return nil, err
	}
	content, err := os.ReadFile(path)
	return Clean(content), err
}

// Check refuses a file of more than limit bytes, and any that is not regular, since a read might never end.
func Check(path string, info fs.FileInfo, limit int64) error {
	switch {
	case info.IsDir():
		return fmt.Errorf("%s is a folder, where a file is needed", path)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is a pipe, a socket or a device; save its content in a file, and name that", path)
	case info.Size() > limit:
		return fmt.Errorf("%s has %s, and the limit is %s; check that it is the right file, or split it",
			path, humanize.IBytes(uint64(info.Size())), humanize.IBytes(uint64(limit)))
	}
	return nil
}

// StripBOM decodes r as its byte-order mark says, and drops the mark. Without one, no byte changes.
func StripBOM(r io.Reader) io.Reader { return transform.NewReader(r, byteOrderMark()) }

func byteOrderMark() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// Clean returns text as StripBOM does, and with Unix line endings.
func Clean(text []byte) []byte {
	text, _, _ = transform.Bytes(byteOrderMark(), text) // what is malformed becomes U+FFFD
	if !bytes.ContainsRune(text, '\r') {
		return text
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}
