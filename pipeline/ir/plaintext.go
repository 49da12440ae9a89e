package ir

import (
	"bytes"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"tracker/measure"
)

// WithoutProducer returns a text such as assembly without the lines that name the compiler's version.
func WithoutProducer(text []byte) []byte {
	var kept []byte
	for line := range bytes.Lines(text) {
		if !bytes.Contains(line, []byte("clang version ")) {
			kept = append(kept, line...)
		}
	}
	return kept
}

// DiffText compares two texts of any kind, in a diff of at most limit bytes. It reports false if they are too large.
func DiffText(old, new []byte, limit int) (measure.Diff, bool) {
	const largest = 16 << 20
	if max(len(old), len(new)) > largest {
		return measure.Diff{}, false
	}
	diff := measure.Diff{Same: bytes.Equal(old, new), Functions: []string{}}
	from := strings.ToValidUTF8(string(old), "?")
	edits := udiff.Lines(from, strings.ToValidUTF8(string(new), "?"))
	diff.Text, _ = udiff.ToUnified("from", "to", from, edits, udiff.DefaultContextLines) // the edits are of from
	if len(diff.Text) > limit {
		diff.Text, diff.Truncated = diff.Text[:strings.LastIndexByte(diff.Text[:limit], '\n')+1], true
	}
	return diff, true
}
