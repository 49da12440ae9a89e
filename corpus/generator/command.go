package generator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"tracker/corpus"
	"tracker/corpus/freeze"
	"tracker/corpus/textfile"
	"tracker/internal/proc"
	"tracker/measure"
	"tracker/store"
	"tracker/store/cache"
)

// A Language is what a command prints.
type Language string

// The values of --language.
const (
	IR  Language = "ir"
	C   Language = "c"
	CXX Language = "c++"
)

var extensions = map[Language]string{IR: ".ll", C: ".c", CXX: ".cpp"}

const (
	// Name is what reports call a command's inputs.
	Name        = "generator"
	placeholder = "{n}"
	maxOutput   = 256 << 20
	idleSource  = "void f(void) {}\n"
	bareSource  = "typedef int tracker_start_up;\n" // pedantic C needs a declaration
)

// A Command is the Generator that runs a shell command. The caller closes it.
type Command struct {
	Text     string // with {n} for the size
	Language Language
	// Extension, if set, is that of a tool's own kind of file, and replaces Language.
	Extension string
	// CompilesSources says that the pipeline compiles sources, and so needs no IR.
	CompilesSources bool
	// Clang and FindClang are as in freeze.Request. That clang turns sources into IR, and finds their headers.
	Clang     string
	FindClang func(name string) (path string, err error)
	Timeout   time.Duration // for making one input
	Data      *store.Store

	scratch string
	frozen  *store.Store // a private data folder, so that the user's list of corpora does not change
	printed map[int]string
	made    map[string]*corpus.Corpus // by name and content
}

// Open checks the fields, and makes c ready.
func (c *Command) Open() (err error) {
	switch {
	case !strings.Contains(c.Text, placeholder):
		return fmt.Errorf("--generator has no %s, so every size would get the same input; "+
			"write it as in --generator './gen.py %[1]s'", placeholder)
	case extensions[c.Language] == "":
		return fmt.Errorf("unknown language %q; use --language %s, %s or %s", c.Language, IR, C, CXX)
	case c.CompilesSources && c.Language == IR:
		return errors.New("a clang pipeline compiles sources, not IR; " +
			"choose an opt pipeline, or use --language c or c++")
	}
	c.printed, c.made = map[int]string{}, map[string]*corpus.Corpus{}
	c.scratch, err = c.Data.TempDir()
	return err
}

// Close frees the inputs.
func (c *Command) Close() (err error) {
	if c.frozen != nil {
		err = c.frozen.Close()
	}
	return errors.Join(err, os.RemoveAll(c.scratch))
}

func (c *Command) At(ctx context.Context, n int) (*corpus.Corpus, error) {
	text, err := c.print(ctx, n)
	if err != nil {
		return nil, err
	}
	return c.corpusOf(ctx, strconv.Itoa(n), text)
}

func (c *Command) Empty(ctx context.Context, n int) (*corpus.Corpus, error) {
	return c.startUp(ctx, n, corpus.EmptyModule, idleSource)
}

func (c *Command) Bare(ctx context.Context, n int) (*corpus.Corpus, error) {
	return c.startUp(ctx, n, corpus.BareModule, bareSource)
}

// startUp returns a module or a source, whichever the command prints.
func (c *Command) startUp(ctx context.Context, n int, module func(like string) corpus.File,
	source string) (*corpus.Corpus, error) {
	text, err := c.print(ctx, n)
	if err != nil {
		return nil, err
	}
	if c.Extension != "" {
		return c.corpusOf(ctx, "0", "")
	}
	if c.Language == IR {
		return corpus.Of(module(text)), nil
	}
	if !mayHaveCode[c.Language].MatchString(text) {
		source = bareSource
	}
	// Headers cost the same at every size, so they are part of start-up.
	return c.corpusOf(ctx, "0", leadingIncludes.FindString(text)+source)
}

var (
	leadingIncludes = regexp.MustCompile(`\A(\s*#\s*include\s*<.*\n)+`)
	// A source that does not match has no function. In C++, a call in an initializer makes one too.
	mayHaveCode = map[Language]*regexp.Regexp{
		C:   regexp.MustCompile(`(?s)\).*\{|#\s*(include|import)|#\s*define.*\)`),
		CXX: regexp.MustCompile(`\(|#\s*(include|import)`),
	}
)

func (c *Command) print(ctx context.Context, n int) (string, error) {
	if text, known := c.printed[n]; known {
		return text, nil
	}
	limited, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	line := strings.ReplaceAll(c.Text, placeholder, strconv.Itoa(n))
	stdout, stderr := &cappedBuffer{full: cancel}, &cappedBuffer{full: cancel}
	cmd := exec.Command("/bin/sh", "-c", line)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	status, err := proc.RunWatched(limited, cmd)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case stdout.overflowed || stderr.overflowed:
		err = fmt.Errorf("it prints more than %s; give smaller --sizes", humanize.IBytes(maxOutput))
	case err != nil && limited.Err() != nil:
		err = c.timeoutError()
	case err == nil && status != 0:
		message := strings.TrimSpace(stderr.text.String())
		err = fmt.Errorf("exit status %d\n%s", status, message[max(0, len(message)-2000):])
	case err == nil && stdout.text.Len() == 0:
		err = errors.New("it printed nothing; it must write its input to stdout")
	}
	if err != nil {
		return "", fmt.Errorf("the generator failed: %s: %w", line, err)
	}
	text := stdout.text.String()
	if !corpus.IsBitcode(text) {
		text = string(textfile.Clean([]byte(text))) // so that Idle can match its lines
	}
	c.printed[n] = text
	return text, nil
}

func (c *Command) timeoutError() error {
	return fmt.Errorf("it was still running after %v; --timeout sets the limit", c.Timeout)
}

// A cappedBuffer collects up to maxOutput bytes, and then calls full.
type cappedBuffer struct {
	text       strings.Builder
	full       func()
	overflowed bool
}

func (c *cappedBuffer) Write(p []byte) (int, error) {
	if c.overflowed || c.text.Len()+len(p) > maxOutput {
		c.overflowed = true
		c.full()
		return len(p), nil
	}
	return c.text.Write(p)
}

func (c *Command) corpusOf(ctx context.Context, stem, text string) (made *corpus.Corpus, err error) {
	name := stem + cmp.Or(c.Extension, extensions[c.Language])
	key := measure.Hash(name, text)
	switch {
	case c.made[key] != nil:
		return c.made[key], nil
	case c.Language == IR || c.Extension != "":
		made = corpus.Of(corpus.InMemory(Name, name, text))
	case c.CompilesSources:
		// No other clang sees it first, so a front end's hang or crash is a result.
		made = corpus.Of(corpus.InMemory(Name, name, text))
		var dir string
		dir, err = os.Getwd()
		made.Files[0].AsSourceIn(dir)
	default:
		made, err = c.freeze(ctx, name, text, key)
	}
	c.made[key] = made
	return made, err
}

// freeze makes a corpus with a source's headers and IR.
func (c *Command) freeze(ctx context.Context, name, text, key string) (made *corpus.Corpus, err error) {
	if c.frozen == nil {
		if c.frozen, err = store.Open(filepath.Join(c.scratch, "frozen")); err != nil {
			return nil, err
		}
	}
	// A source's path is part of its hash, so the next run must choose the same one.
	folder := filepath.Join(filepath.Dir(c.scratch), key)
	unlock, err := cache.LockFolder(ctx, folder)
	if err != nil {
		return nil, err
	}
	defer unlock()
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		return nil, err
	}
	defer os.Remove(path)

	limited, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	_, err = freeze.Add(limited, c.frozen, freeze.Request{Name: Name, Path: path, Clang: c.Clang, FindClang: c.FindClang,
		Jobs: 1, Progress: func(string, int, int) {}})
	switch {
	case err == nil:
		return corpus.Load(Name, c.frozen)
	case ctx.Err() != nil:
		err = ctx.Err()
	case limited.Err() != nil:
		err = c.timeoutError()
	}
	reason := strings.ReplaceAll(err.Error(), folder+"/", "")
	return nil, fmt.Errorf("clang cannot read the generator's %s: %s", name, reason)
}
