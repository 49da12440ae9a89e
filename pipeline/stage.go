package pipeline

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline/ir"
	"tracker/pipeline/toolchain"
)

// Prepare prepares an input, uncounted, and returns the command to count.
func (r *Runner) Prepare(ctx context.Context, in measure.Input) (command Command, err error) {
	if err := r.adaptPasses(ctx); err != nil {
		return command, err
	}
	switch {
	case in.IsLink:
		return r.stageLink(ctx, r.Corpus.Links[in.Index])
	case r.CompilesSources():
		return r.compileCommand(in.Index), nil
	}
	command = Command{tool: r.Tool, args: r.countedArgs(r.Tools)}
	command.IR, err = r.stageIR(ctx, r.Corpus.Files[in.Index])
	return command, err
}

func (r *Runner) compileCommand(file int) Command {
	return Command{tool: r.Tool, args: slices.Concat(r.Corpus.Files[file].Source.Args, r.countedArgs(r.Tools))}
}

func (r *Runner) stageIR(ctx context.Context, file corpus.File) (Buffer, error) {
	if file.Unreadable != nil {
		return Buffer{}, errorFailure("it cannot be read: " + file.Unreadable.Error())
	}
	input, err := r.fillBuffer(func(b Buffer) error { return file.CopyTo(b) })
	if err != nil {
		return input, err
	}
	r.input, r.outdated = input, nil
	if input.magic() == "" {
		return input, errorFailure("the file is empty")
	}
	if r.SizeAttributes != "" {
		input, err = r.fillBuffer(func(text Buffer) error {
			return r.print(ctx, r.input, func(printed io.Reader) error {
				return ir.AddAttributes(printed, text, r.SizeAttributes)
			})
		})
	}
	if err != nil || input.IsBitcode() && r.OptimizeFirst == "" {
		return input, err
	}
	var args []string
	if r.OptimizeFirst != "" {
		args = []string{"-passes=" + r.OptimizeFirst}
	}
	return r.fillBuffer(func(bitcode Buffer) error { return r.convert(ctx, input, bitcode.File, args...) })
}

// stageLink compiles again, uncounted, the objects that were not kept in this run.
func (r *Runner) stageLink(ctx context.Context, link corpus.Link) (Command, error) {
	for _, file := range link.Objects {
		in := r.fileInput(r.Corpus, file)
		kept := filepath.Join(r.Objects, in.Hash)
		if _, err := os.Stat(kept); err != nil {
			if err := r.compileAndKeep(ctx, in); err != nil {
				return Command{}, fmt.Errorf("it needs %s, which failed: %w", in.Path(), err)
			}
		}
		err := os.Symlink(kept, filepath.Join(r.workDir.Path, corpus.ObjectName(file)))
		if err != nil && !errors.Is(err, os.ErrExist) {
			return Command{}, err
		}
	}
	return Command{tool: toolchain.LLD, args: slices.Concat(link.Args, r.linkArgs(r.Tools))}, nil
}

func (r *Runner) compileAndKeep(ctx context.Context, in measure.Input) error {
	object, err := r.RunUncounted(ctx, r.compileCommand(in.Index))
	if err != nil {
		return err
	}
	defer object.Close()
	return r.KeepObject(in, object)
}

// KeepObject saves a file's output if links may need it.
func (r *Runner) KeepObject(in measure.Input, output Buffer) error {
	if !r.links() || in.IsLink || len(r.Corpus.Links) == 0 {
		return nil
	}
	// Two links may need one object at once, and neither may see a partial file.
	draft := filepath.Join(r.Objects, rand.Text())
	if err := output.saveAs(draft); err != nil {
		return err
	}
	return os.Rename(draft, filepath.Join(r.Objects, in.Hash))
}
