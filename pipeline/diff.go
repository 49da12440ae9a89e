package pipeline

import (
	"context"
	"io"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// A Diff is how two modules differ when one opt prints both.
type Diff struct {
	Same      bool     `json:"same"`
	Text      string   `json:"text"` // a unified diff, function by function
	Truncated bool     `json:"truncated"`
	Functions []string `json:"functions"` // all that differ, in the text or not
}

// DiffLimit is the size past which Diff cuts its text.
const DiffLimit = 16 << 10

// Diff compares two modules as this runner's opt prints them.
func (r *Runner) Diff(ctx context.Context, old, new Buffer) (Diff, error) {
	var texts [2]strings.Builder
	for i, module := range []Buffer{old, new} {
		err := r.print(ctx, module, func(printed io.Reader) error { return normalise(printed, &texts[i], func([]byte) {}) })
		if err != nil {
			return Diff{}, err
		}
	}
	text := udiff.Unified("from", "to", texts[0].String(), texts[1].String())
	return Diff{Same: text == "", Text: text[:min(len(text), DiffLimit)], Truncated: len(text) > DiffLimit}, nil
}
