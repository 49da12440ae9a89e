//go:build linux && amd64

package translate

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"tracker/counter"
	"tracker/measure"
)

// A filterRun is a command's result, with what it wrote.
type filterRun struct {
	counter.Result
	output string
}

// runFilter runs a command in a new folder, whose file "setting" is a link to another.
func runFilter(t *testing.T, c *Counter, cmd counter.Command, setting, input string) filterRun {
	cmd.Dir, cmd.Isolated, cmd.Profile, cmd.ListFiles = t.TempDir(), true, true, true
	streams := t.TempDir()
	if err := cmp.Or(os.Symlink(setting, filepath.Join(cmd.Dir, "setting")),
		os.WriteFile(filepath.Join(streams, "in"), []byte(input), 0o600)); err != nil {
		t.Error(err)
	}
	cmd.Stdin, cmd.Stdout = must(os.Open(filepath.Join(streams, "in"))), must(os.Create(filepath.Join(streams, "out")))
	defer cmd.Stdin.Close()
	defer cmd.Stdout.Close()
	result, err := c.Count(t.Context(), cmd)
	if err != nil {
		t.Error(err)
	}
	slices.SortFunc(result.Functions, func(a, b measure.Function) int {
		return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
	})
	result.Probed = slices.DeleteFunc(result.Probed, func(path string) bool { return path == cmd.Dir+"/." })
	return filterRun{result, string(must(os.ReadFile(cmd.Stdout.Name())))}
}

func settingFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "setting")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func templates(c *Counter) (held []*template) {
	for _, entry := range c.pool.startups.entries {
		if m := entry.template.Load(); m != nil {
			held = append(held, m)
		}
	}
	return held
}

// checkCopy runs a command with and without a Tool, until the first has had time to get a template.
func checkCopy(t *testing.T, c *Counter, cmd counter.Command, setting, input string) {
	t.Helper()
	want := runFilter(t, c, cmd, setting, input)
	cmd.Tool = "tool"
	for range ordinaryRuns + 2 {
		if got := runFilter(t, c, cmd, setting, input); !reflect.DeepEqual(got, want) {
			t.Errorf("on %.20q:\n got %d instructions, a peak of %d and %.80q\nwant %d instructions, a peak of %d and %.80q",
				input, got.Instructions, *got.PeakMemory, got.output, want.Instructions, *want.PeakMemory, want.output)
		}
	}
}

func startupCommand(t *testing.T, mode string) counter.Command {
	program := compile(t, "startup.c")
	return counter.Command{Path: program, Args: []string{program, mode}}
}

func TestACopyCountsAsAnOrdinaryRun(t *testing.T) {
	t.Parallel()
	cmd, setting := startupCommand(t, ""), settingFile(t, "one")
	clocked, shifted := cmd, cmd
	clocked.Clock, shifted.Layout, shifted.ShiftCode = true, 3, true
	for _, cmd := range []counter.Command{cmd, clocked, shifted} {
		c := translating(t, eager)
		for _, input := range []string{"plain", "free", "fork", "abort"} {
			checkCopy(t, c, cmd, setting, input)
		}
		if len(templates(c)) != 1 {
			t.Errorf("%+v has %d templates", cmd, len(templates(c)))
		}
		// The count depends on when the signal comes.
		cmd.Tool = "tool"
		if got := runFilter(t, c, cmd, setting, "thread"); got.output[:7] != "signal\n" {
			t.Errorf("a signal to the main thread gave %q", got.output)
		}
	}
}

func TestACopyOfOptCountsAsAnOrdinaryRun(t *testing.T) {
	t.Parallel()
	c, args := translating(t, eager), []string{"/lib64/ld-linux-x86-64.so.2", installedOpt(t), "-passes=instsimplify", "-S"}
	checkCopy(t, c, counter.Command{Path: args[0], Args: args}, "absent", "define i8 @f() {\n ret i8 1\n}\n")
	if len(templates(c)) != 1 {
		t.Errorf("there are %d templates", len(templates(c)))
	}
}

func TestATemplateIsNotUsedForAnotherStartup(t *testing.T) {
	t.Parallel()
	cmd, c, setting := startupCommand(t, ""), translating(t, eager), settingFile(t, "one")
	checkCopy(t, c, cmd, setting, "plain")
	if err := os.WriteFile(setting, []byte("changed"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, setting := range []string{setting, settingFile(t, "other"), "absent"} {
		checkCopy(t, c, cmd, setting, "plain")
	}

	c, cmd.Args[1] = translating(t, eager), "keeps a file open"
	if checkCopy(t, c, cmd, setting, "plain"); len(templates(c)) != 0 {
		t.Error("a process with an open file became a template")
	}
}

func TestCopiesRunAtOnceAndOutliveTheirTemplate(t *testing.T) {
	t.Parallel()
	cmd, c, setting := startupCommand(t, ""), translating(t, eager), settingFile(t, "one")
	cmd.Tool = "tool"
	want := runFilter(t, c, cmd, setting, "plain")
	runMany := func() {
		var jobs sync.WaitGroup
		for range 20 {
			jobs.Go(func() {
				if got := runFilter(t, c, cmd, setting, "plain"); !reflect.DeepEqual(got, want) {
					t.Errorf("got %d and %q, want %d and %q", got.Instructions, got.output, want.Instructions, want.output)
				}
			})
		}
		jobs.Wait()
	}
	runMany()
	if err := unix.Kill(int(templates(c)[0].task.Thread), unix.SIGKILL); err != nil {
		t.Fatal(err)
	}
	runMany()
}
