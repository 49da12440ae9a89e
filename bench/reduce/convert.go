package reduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
)

// chooseForm moves on from the first form to the one that is to be cut: IR if that keeps
// the regression and the user has not asked for a source, and else the source under its name.
func (r *reduction) chooseForm(ctx context.Context) error {
	if !r.form.isCompiled() {
		return nil
	}
	if r.Output == "" || hasExtension(r.Output, ".ll") {
		err := r.lower(ctx)
		if loss, lost := errors.AsType[*lostError](err); lost && r.Output == "" {
			r.note("The source is cut, and not its IR, because " + loss.reason + ".")
			return nil
		} else if lost {
			return fmt.Errorf("--output asks for IR, but %w; give a name that ends in %s", err, filepath.Ext(r.form.path))
		}
		return err
	}
	if r.form.path == r.Output {
		return nil
	}
	extension := filepath.Ext(r.form.path)
	var err error
	if corpus.Matches(preprocessedPatterns, r.Output) {
		err = r.preprocess(ctx, r.Output)
	} else {
		err = r.try(ctx, r.form.at(r.Output), r.result.After.Text)
	}
	if errors.As(err, new(*lostError)) {
		return fmt.Errorf("as %s, %w; give --output a name that ends in %s", r.Output, err, extension)
	}
	return err
}

var preprocessedPatterns = []string{"*.i", "*.ii", "*.mi", "*.mii"}

// A lostError says why the input cannot take another form.
type lostError struct{ reason string }

func (e *lostError) Error() string { return e.reason }

// asLost returns a tool's refusal as a *lostError, and any other error as it is.
func asLost(err error) error {
	if errors.As(err, new(*pipeline.Failure)) || errors.As(err, new(*pipeline.Rejection)) {
		return &lostError{"a side refuses that form (" + firstError(err.Error()) + ")"}
	}
	return err
}

func firstError(message string) string {
	if line := errorLine.FindString(message); line != "" {
		return line
	}
	line, _, _ := strings.Cut(message, "\n")
	return line
}

// try takes another form of the best candidate, or returns a *lostError.
func (r *reduction) try(ctx context.Context, f *form, text string) error {
	if err := r.sides.open(ctx, f, text); err != nil {
		return asLost(err)
	}
	// It gets the time that the best candidate had, or a lesser slowdown could pass for the timeout.
	timeout := r.test.timeout
	if r.result.After.Text == r.result.Before.Text {
		timeout = r.sides.maxTimeout
	}
	candidate, err := r.sides.measure(ctx, f, text, timeout)
	if err != nil {
		return err
	}
	if !r.test.survives(r.result.After, candidate) {
		return &lostError{r.whyLost(candidate)}
	}
	return r.restartFrom(ctx, f, candidate)
}

func (r *reduction) whyLost(c Candidate) string {
	for side, status := range []measure.Status{c.FromStatus, c.ToStatus} {
		if status == measure.Error {
			return r.sides.sources[side].Name + " refuses that form (" + firstError(c.messages[side]) + ")"
		}
	}
	if r.test.goal != Slowdown || c.From == nil || c.To == nil {
		return "the " + r.result.Noun() + " does not survive in that form"
	}
	return fmt.Sprintf("that form has %d%% of the extra %s",
		max(0, 100*c.extra()/r.result.After.extra()), costUnit(r.Metric))
}

// lower takes the older side's IR, before any pass has run, under the same command.
func (r *reduction) lower(ctx context.Context) error {
	source, extension, p := r.result.After, filepath.Ext(r.form.path), r.form.pipeline
	f := r.form.at(cmp.Or(r.Output, DefaultOutput+".ll"))
	f.args = without(f.args, languageFlag, preprocessorFlag)
	if _, err := p.Inputs(corpus.Of(f.file(""))); err != nil {
		if len(p.Plugins) > 0 {
			return &lostError{p.Name + " takes no IR"}
		}
		f.pipeline = pipeline.Pipeline{Name: corpus.SourcePipeline, Tool: toolchain.Clang, AsIs: true}
		f.args = slices.Concat(without(p.Args, languageFlag, preprocessorFlag), f.args)
	}
	if r.form.plans[0].MayWriteNothing() || r.form.plans[1].MayWriteNothing() {
		return &lostError{"the command stops before it makes IR"}
	}
	if _, err := findReducers(r.LLVMReduce, r.sides.sources, r.sides.oldest().Version); err != nil && r.LLVMReduce == "" {
		return &lostError{err.Error()}
	}
	if err := r.checkNotInput(f.path); err != nil {
		return err
	}
	text, err := r.sides.translate(ctx, r.form, source.Text, "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes")
	if err != nil {
		return asLost(err)
	}
	if err := r.try(ctx, r.withoutFileArgs(f), text); err != nil {
		return err
	}
	r.result.Source, r.result.Before = &source, r.result.After
	kept := "the " + r.result.Noun()
	if r.test.goal == Slowdown {
		kept = fmt.Sprintf("%d%% of the extra %s", 100*r.result.After.extra()/source.extra(), costUnit(r.Metric))
	}
	r.note(fmt.Sprintf("The unoptimized IR from %s keeps %s, so that is cut. For a source, give --output %s%s.",
		r.sides.sources[r.sides.older()].Name, kept, DefaultOutput, extension))
	return nil
}

var includeLine = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*(include|import|embed)`)

// makeStandalone frees a source of this machine's headers, if the regression allows.
func (r *reduction) makeStandalone(ctx context.Context) (expanded bool, err error) {
	if !r.form.isCompiled() {
		return false, nil
	}
	before, previous := r.result, r.form
	if !includeLine.MatchString(before.After.Text) && !slices.ContainsFunc(r.form.args, includeFlag.MatchString) {
		return false, r.dropPreprocessorFlags(ctx)
	}
	err = r.preprocess(ctx, r.form.path)
	if loss, lost := errors.AsType[*lostError](err); lost {
		r.note("The includes stay, and the source is not preprocessed, because " + loss.reason + ".")
		return false, nil
	} else if err != nil {
		return false, err
	}
	if err := r.saveWithIncludes(previous, before); err != nil {
		return false, err
	}
	return true, r.save()
}

func (r *reduction) dropPreprocessorFlags(ctx context.Context) error {
	bare := r.withoutHeaders(r.form.path)
	if slices.Equal(bare.args, r.form.args) {
		return nil
	}
	if err := r.try(ctx, bare, r.result.After.Text); errors.As(err, new(*lostError)) {
		return nil
	} else if err != nil {
		return err
	}
	r.note("The result needs none of the preprocessor's flags, so its command has none.")
	return r.save()
}

// preprocess takes the older side's preprocessed source.
func (r *reduction) preprocess(ctx context.Context, path string) (err error) {
	// Line markers are clutter, but some code is valid only in what they mark as a system header.
	for _, flags := range [][]string{{"-E", "-P"}, {"-E"}} {
		var text string
		if text, err = r.sides.translate(ctx, r.form, r.result.After.Text, flags...); err != nil {
			return asLost(err)
		}
		if err = r.try(ctx, r.withoutHeaders(path), text); !errors.As(err, new(*lostError)) {
			break
		}
	}
	if err == nil {
		r.note(fmt.Sprintf("The source was preprocessed by %s, so its command needs none of the preprocessor's flags.",
			r.sides.sources[r.sides.older()].Name))
	}
	return err
}

// saveWithIncludes keeps the last result from before preprocessing, which may stay the shorter one.
func (r *reduction) saveWithIncludes(f *form, result Result) error {
	extension := filepath.Ext(f.path)
	f = f.at(strings.TrimSuffix(f.path, extension) + ".includes" + extension)
	if r.checkNotInput(f.path) != nil {
		return nil // the user has it already
	}
	result.Output, result.Command = f.path, r.command(f)
	if err := r.backUp(f.path); err != nil {
		return err
	}
	r.note(f.path + " is the last result that had its includes.")
	return os.WriteFile(f.path, r.Render(&result), 0o666)
}

func (r *reduction) withoutHeaders(path string) *form {
	f := r.form.at(path)
	f.args = without(f.args, preprocessorFlag)
	return r.withoutFileArgs(f)
}

// withoutFileArgs gives a form an idle argument if it has lost all, or its command would get those of tracker.toml.
func (r *reduction) withoutFileArgs(f *form) *form {
	if len(f.args) == 0 && len(r.Args) > 0 && r.settings.HasFile() {
		f.args = []string{quietDriver}
	}
	return f
}

// quietDriver keeps clang from warning of the flags that a mode or a language has no use for.
const quietDriver = "-Qunused-arguments"

// In each of these, the group is the value. If that is empty, the next argument is the value.
var (
	languageFlag     = regexp.MustCompile(`^(?:-x|--?std=)(.*)$`)
	includeFlag      = regexp.MustCompile(`^--?(?:include|imacros)(.*)$`)
	preprocessorFlag = regexp.MustCompile(`^(?:-[DUIF]|-(?:cxx-)?i(?:system|quote|dirafter|sysroot)|` +
		`--?include(?:-pch)?|--?imacros|--sysroot|-nostd(inc|inc\+\+|libinc)$)(.*)$`)
)

// without removes some flags with their values, also where each word follows -Xclang.
func without(args []string, flags ...*regexp.Regexp) (kept []string) {
	for len(args) > 0 {
		word := 1 // how many arguments make one
		if (args[0] == "-Xclang" || args[0] == "-mllvm") && len(args) > 1 {
			word = 2
		}
		var match []string
		for _, flag := range flags {
			if match == nil && args[0] != "-mllvm" {
				match = flag.FindStringSubmatch(args[word-1])
			}
		}
		if match == nil {
			kept = append(kept, args[:word]...)
		} else if strings.Join(match[1:], "") == "" {
			word *= 2
		}
		args = args[min(word, len(args)):]
	}
	return kept
}
