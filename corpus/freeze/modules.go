package freeze

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"tracker/corpus"
	"tracker/corpus/ircheck"
	"tracker/store/cache"
)

// freezeModules keeps the IR files that one of f.Opts can read. It tries the newest first.
func (f *freezer) freezeModules(ctx context.Context, units []*unit) error {
	if len(units) > 0 && len(f.Opts) == 0 {
		return errors.New("checking IR needs opt, and there is none on the PATH; " +
			"install LLVM, or put a build's bin folder on the PATH")
	}
	return f.forEach(ctx, "Checking IR", units, func(ctx context.Context, u *unit) error {
		if u.ir.Size == 0 {
			if u.ir.Unreadable != nil {
				return u.ir.Unreadable
			}
			return errors.New("the file is empty")
		}
		var module bytes.Buffer
		if err := u.ir.CopyTo(&module); err != nil {
			return err
		}
		var firstErr error
		for _, opt := range slices.Backward(f.Opts) {
			err := u.check(func(text io.Writer) error {
				cmd := exec.CommandContext(ctx, opt, "-S")
				cmd.Stdin, cmd.Stdout = bytes.NewReader(module.Bytes()), text
				_, err := run(cmd)
				return err
			})
			if err == nil {
				return f.keepIR(u, module.Bytes())
			}
			if isFatal(err) {
				return err
			}
			if firstErr == nil {
				firstErr = err
			}
		}
		return firstErr
	})
}

// check records the triple and any problem of the IR that print writes.
func (u *unit) check(print func(text io.Writer) error) error {
	var text lineWriter
	err := print(&text)
	text.module.Line(text.partial)
	u.triple, u.problem = text.module.Triple, text.module.Problem()
	return err
}

type lineWriter struct {
	module  ircheck.Module
	partial []byte
}

func (w *lineWriter) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		w.partial = append(w.partial, line...)
		if line[len(line)-1] == '\n' {
			w.module.Line(w.partial)
			w.partial = w.partial[:0]
		}
	}
	return len(text), nil
}

// keepIR stores a module by its hash.
func (f *freezer) keepIR(u *unit, module []byte) error {
	u.Size = int64(len(module))
	u.Hash, _ = cache.Hash(bytes.NewReader(module))
	return asFatal(os.WriteFile(filepath.Join(f.draft, corpus.IRDir, u.Hash), module, 0o666))
}
