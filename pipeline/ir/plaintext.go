package ir

import (
	"bytes"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"tracker/measure"
	"tracker/measure/unidiff"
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
	diff.Text, diff.Truncated = unidiff.Cut(diff.Text, limit), len(diff.Text) > limit
	return diff, true
}
