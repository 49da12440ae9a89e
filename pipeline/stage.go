package pipeline

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline/ir"
	"tracker/pipeline/toolchain"
)

// Stage puts in place what an input's command reads, uncounted, and returns the command to count.
func (r *Runner) Stage(ctx context.Context, in measure.Input) (command Command, err error) {
	if err := r.adaptPasses(ctx); err != nil {
		return command, err
	}
	if in.IsLink {
		return r.stageLink(ctx, r.Corpus.Links[in.Index])
	}
	file := r.Corpus.Files[in.Index]
	command = Command{tool: r.Tool, args: r.argsFor(file)}
	switch {
	case r.byName(file):
		command.file = r.pathOf(file)
		return command, r.stageCopy(file)
	case r.CompilesSources():
		return command, nil
	}
	command.IR, err = r.stageIR(ctx, file)
	return command, err
}

// filePlaceholder stands for the file among a pipeline's arguments, for a tool that does not take it last.
const filePlaceholder = "{file}"

// argsFor returns all the arguments for one file. A loose file comes last, so that -x applies to it.
func (p Plan) argsFor(file corpus.File) []string {
	args := p.countedArgs(p.Tools)
	switch {
	case !p.byName(file) && p.CompilesSources():
		return slices.Concat(p.frozenArgs(file.Source), args)
	case !p.byName(file):
		return args
	case p.CompilesSources() && file.AssemblerDir != "":
		args = append(assemblerSearch(file), args...)
	}
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, filePlaceholder) }) {
		return append(args, p.pathOf(file))
	}
	for i, arg := range args {
		args[i] = strings.ReplaceAll(arg, filePlaceholder, p.pathOf(file))
	}
	return args
}

// assemblerSearch returns the flags that stand in for the current folder, where .incbin and .include look.
// They must not change which header an #include finds.
func assemblerSearch(file corpus.File) []string {
	switch filepath.Ext(file.Base) {
	case ".s":
		return []string{"-I", file.AssemblerDir}
	case ".S":
		return []string{"-Xassembler", "-I" + file.AssemblerDir}
	}
	// Inline assembly searches the folders of headers, and this one comes after all of them.
	return []string{"-Xclang", "-internal-isystem", "-Xclang", file.AssemblerDir}
}

// CommandLine shows what is counted for some inputs, without the flags that only isolate the tool.
// FILE stands for each of several files, and FLAGS for a frozen source's own.
func (p Plan) CommandLine(inputs []measure.Input) string {
	files := slices.DeleteFunc(slices.Clone(inputs), func(in measure.Input) bool { return in.IsLink })
	if len(files) == 0 {
		return ""
	}
	file := p.Corpus.Files[files[0].Index]
	shown := file.Name
	if len(files) > 1 {
		shown, file.Base, file.AssemblerDir = "FILE", "FILE", ""
	}
	file.IncludeDir = "" // the file is shown by its name, wherever its copy is
	if file.Source != nil {
		file.Source = &corpus.Source{Args: []string{"FLAGS", shown}}
	}
	line := toolchain.StripWorkDirPaths(shellquote.Join(append([]string{string(p.Tool)}, p.argsFor(file)...)...))
	if !p.byName(file) && !p.CompilesSources() {
		if len(files) == 1 && !strings.HasSuffix(shown, ".bc") {
			shown += ".bc" // opt and llc are always given bitcode
		}
		line += " < " + shellquote.Join(shown)
	}
	return line
}

// load returns a file's content, which must not be empty unless the tool takes it by name.
func (r *Runner) load(file corpus.File) (Buffer, error) {
	if errors.As(file.Unreadable, new(*fs.PathError)) {
		return Buffer{}, errorFailure("it cannot be read: " + file.Unreadable.Error())
	} else if file.Unreadable != nil {
		return Buffer{}, errorFailure(file.Unreadable.Error())
	}
	content, err := r.fillBuffer(func(b Buffer) error { return file.CopyTo(b) })
	if err == nil && content.magic() == "" && !r.byName(file) {
		return content, errorFailure("the file is empty")
	}
	return content, err
}

func (r *Runner) stageCopy(file corpus.File) error {
	content, err := r.load(file)
	if err != nil {
		return err
	}
	defer content.Close()
	if r.mirrors(file) {
		if err := r.workDir.MirrorSource(file.IncludeDir, file.Base); err != nil {
			return err
		}
	}
	return content.saveAs(filepath.Join(r.workDir.Path, r.pathOf(file)))
}

func (r *Runner) stageIR(ctx context.Context, file corpus.File) (input Buffer, err error) {
	if input, err = r.load(file); err != nil {
		return input, err
	}
	r.input, r.outdated = input, nil
	if r.SizeAttributes != "" {
		input, err = r.fillBuffer(func(text Buffer) error {
			return r.print(ctx, r.input, func(printed io.Reader) error {
				return ir.AddAttributes(printed, text, r.SizeAttributes)
			})
		})
	}
	if err != nil || input.IsBitcode() {
		return input, err
	}
	return r.fillBuffer(func(bitcode Buffer) error { return r.convert(ctx, input, bitcode.File) })
}

// Prepare returns the bitcode that OptimizeFirst makes of an input. Stage does not do this: it
// expects a corpus of such bitcode, so that both sides of a comparison get the same bytes.
func (r *Runner) Prepare(ctx context.Context, in measure.Input) ([]byte, error) {
	input, err := r.load(r.Corpus.Files[in.Index])
	if err != nil {
		return nil, err
	}
	r.input, r.outdated = input, nil
	bitcode, err := r.fillBuffer(func(bitcode Buffer) error {
		return r.convert(ctx, input, bitcode.File, "-passes="+r.OptimizeFirst)
	})
	if err != nil {
		return nil, err
	}
	return bitcode.Bytes()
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
	object, err := r.RunUncounted(ctx, Command{tool: r.Tool, args: r.argsFor(r.Corpus.Files[in.Index])})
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
