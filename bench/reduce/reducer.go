package reduce

import (
	"bufio"
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"tracker/internal/proc"
	"tracker/store"
)

// A reducer is one way to run llvm-reduce or C-Vise.
type reducer struct {
	program string
	input   string                    // the name of the file that it cuts
	files   map[string]string         // others that it needs beside that
	args    func(dir string) []string // which come before the input
}

// A reducerFailure is the error for a reducer that did not run to its end.
type reducerFailure struct {
	started bool // the input, as the reducer prints it, passed the test
	message string
}

func (f *reducerFailure) Error() string { return f.message }

const testScript = "ask.sh"

//go:embed ask.sh
var askScript []byte

// A judge may be called for several candidates at once.
type judge func(ctx context.Context, text string) (keeps bool, err error)

// run runs the reducer on a text, in a folder of its own, and has each of its candidates judged.
func (r reducer) run(ctx context.Context, data *store.Store, text string, judge judge) error {
	dir, err := data.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := r.fill(dir, text); err != nil {
		return err
	}
	// C-Vise gives its test's path to a shell unquoted, and makes a socket in
	// TMPDIR, whose path must be short. So the folder goes by a plain alias.
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	alias := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), folder.Fd())
	questions, err := openFIFO(filepath.Join(dir, "questions"))
	if err != nil {
		return err
	}
	defer questions.Close()
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()

	var (
		status  int
		started atomic.Bool
	)
	all, ctx := errgroup.WithContext(ctx)
	all.Go(func() (err error) {
		defer questions.Close()
		cmd := exec.Command(r.program, append(r.args(alias), r.input)...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
		cmd.Env = append(os.Environ(),
			"TMPDIR="+alias, "CANDIDATE="+r.input, "LLVM_DISABLE_SYMBOLIZATION=1", "PYTHONUTF8=1")
		status, err = proc.RunWatched(ctx, cmd)
		return err
	})
	for paths := bufio.NewReader(questions); ; {
		path, err := paths.ReadString(0)
		if err != nil {
			break // the reducer has ended
		}
		all.Go(func() error {
			return answer(ctx, strings.TrimSuffix(path, "\x00"), func(ctx context.Context, text string) (bool, error) {
				keeps, err := judge(ctx, text)
				started.CompareAndSwap(false, keeps)
				return keeps, err
			})
		})
	}
	if err := all.Wait(); err != nil || status == 0 && started.Load() {
		return err
	}
	tail, err := proc.Tail(log, 1<<16)
	if err != nil {
		return err
	}
	return &reducerFailure{started.Load(), fmt.Sprintf("%s ended with status %d: %s", r.program, status, lastError(tail))}
}

func (r reducer) fill(dir, text string) error {
	for name, content := range r.files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			return err
		}
	}
	if err := os.WriteFile(filepath.Join(dir, r.input), []byte(text), 0o666); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, testScript), askScript, 0o777)
}

// answer judges the candidate at a path, and tells the test that asked.
// When C-Vise takes one of its parallel tests, it deletes the others, and their judging ends.
func answer(ctx context.Context, path string, judge judge) error {
	asked, withdraw := context.WithCancel(ctx)
	defer withdraw()
	pipe, err := os.OpenFile(path+".answer", os.O_RDWR, 0)
	if err != nil {
		return unlessGone(err)
	}
	defer pipe.Close()
	os.Remove(pipe.Name()) // llvm-reduce uses a name again
	text, err := os.ReadFile(path)
	if err != nil {
		return unlessGone(err)
	}
	go func() {
		defer withdraw()
		for ticks := time.Tick(20 * time.Millisecond); asked.Err() == nil && unix.Access(path, unix.F_OK) == nil; {
			<-ticks
		}
	}()
	keeps, err := judge(asked, string(text))
	if err != nil && (asked.Err() == nil || ctx.Err() != nil) {
		return err
	}
	status := "1\n"
	if keeps {
		status = "0\n"
	}
	_, err = pipe.WriteString(status)
	return err
}

func unlessGone(err error) error {
	if os.IsNotExist(err) {
		return nil
	}
	return err
}

// openFIFO opens both ends, so that neither side waits to open it or sees it end.
func openFIFO(path string) (*os.File, error) {
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}

var errorLine = regexp.MustCompile(`(?m)^.*(error|Error|ERROR|Assertion|isn't interesting|cannot run).*$`)

// lastError picks the cause out of a log that is mostly progress.
func lastError(log string) string {
	if lines := errorLine.FindAllString(log, -1); len(lines) > 0 {
		return lines[len(lines)-1]
	}
	return "it gave no reason"
}
