package reduce

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"tracker/internal/proc"
	"tracker/internal/releases"
	"tracker/measure"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

const (
	program       = "llvm-reduce"
	oldestRelease = 12
)

// findReducers lists the llvm-reduce programs to try, the likeliest first.
// version is that of the older side.
func findReducers(named string, sources [2]toolchain.Source, version string) (found []string, err error) {
	names := []string{named}
	if named == "" {
		names = likelyReducers(sources, measure.Major(version))
	}
	var seen []string
	for _, name := range names {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		if real, _ := filepath.EvalSymlinks(path); !slices.Contains(seen, real) {
			found = append(found, path)
			seen = append(seen, real)
		}
	}
	switch {
	case len(found) > 0:
		return found, nil
	case named != "":
		return nil, fmt.Errorf("there is no program %s; --llvm-reduce takes a name such as llvm-reduce-19, or a path", named)
	}
	return nil, errors.New("there is no llvm-reduce beside the toolchains or on the PATH; " + remedy(version))
}

func likelyReducers(sources [2]toolchain.Source, major int) (names []string) {
	for _, source := range sources {
		if path, err := filepath.EvalSymlinks(source.Name); err == nil && source.Commit == "" {
			path, _ = filepath.Abs(path)
			names = append(names, filepath.Join(path, program), filepath.Join(path, "bin", program),
				filepath.Join(filepath.Dir(path), program))
		}
	}
	// An earlier release may not read the input, but what it prints can be read.
	for release := major; release >= oldestRelease; release-- {
		names = append(names, fmt.Sprint(program, "-", release))
	}
	for _, release := range releases.From(major+1, program) {
		names = append(names, fmt.Sprint(program, "-", release))
	}
	return append(names, program)
}

func remedy(version string) string {
	return fmt.Sprintf("install that of the older side's release (apt-get install llvm-%d), "+
		"or build it (ninja llvm-reduce) and name it with --llvm-reduce", measure.Major(version))
}

// A reducerFailure is the error for an llvm-reduce that did not run to its end.
type reducerFailure struct {
	started bool // the input, as llvm-reduce prints it, passed the test
	message string
}

func (f *reducerFailure) Error() string { return f.message }

//go:embed ask.sh
var askScript []byte

type judge func(ctx context.Context, module string) (keeps bool, err error)

// runReducer runs llvm-reduce on a module, in a folder of its own, and has each of its candidates judged.
func runReducer(ctx context.Context, data *store.Store, reducer, module string, judge judge, args ...string) error {
	dir, err := data.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	in := func(name string) string { return filepath.Join(dir, name) }
	if err := os.WriteFile(in("ask.sh"), askScript, 0o666); err != nil {
		return err
	}
	if err := os.WriteFile(in("input.ll"), []byte(module), 0o666); err != nil {
		return err
	}
	questions, err := openFIFO(in("questions"))
	if err != nil {
		return err
	}
	defer questions.Close()
	answers, err := openFIFO(in("answers"))
	if err != nil {
		return err
	}
	defer answers.Close()
	log, err := os.Create(in("log"))
	if err != nil {
		return err
	}
	defer log.Close()

	var (
		status  int
		started bool
	)
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() (err error) {
		defer questions.Close()
		cmd := exec.Command(reducer, append(args, "--test=/bin/sh", "--test-arg=ask.sh", "input.ll")...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
		cmd.Env = append(os.Environ(), "TMPDIR="+dir, "LLVM_DISABLE_SYMBOLIZATION=1")
		status, err = proc.RunWatched(ctx, cmd)
		return err
	})
	both.Go(func() error {
		for names := bufio.NewScanner(questions); names.Scan(); {
			candidate, err := os.ReadFile(in(names.Text()))
			if err != nil {
				return err
			}
			keeps, err := judge(ctx, string(candidate))
			if err != nil {
				return err
			}
			answer := "1\n"
			if keeps {
				answer = "0\n"
				started = true
			}
			if _, err := answers.WriteString(answer); err != nil {
				return err
			}
		}
		return nil
	})
	if err := both.Wait(); err != nil || status == 0 && started {
		return err
	}
	tail, err := proc.Tail(log, 1<<16)
	if err != nil {
		return err
	}
	return &reducerFailure{started, fmt.Sprintf("%s ended with status %d: %s", reducer, status, lastError(tail))}
}

// openFIFO opens both ends, so that neither side waits to open it or sees it end.
func openFIFO(path string) (*os.File, error) {
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}

var errorLine = regexp.MustCompile(`(?m)^.*(error|ERROR|Assertion|isn't interesting).*$`)

// lastError picks the cause out of a log that is mostly progress.
func lastError(log string) string {
	if lines := errorLine.FindAllString(log, -1); len(lines) > 0 {
		return lines[len(lines)-1]
	}
	return "it gave no reason"
}
