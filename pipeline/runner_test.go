package pipeline

import (
	"errors"
	"io"
	"maps"
	"strings"
	"testing"
	"time"

	"tracker/measure"
	"tracker/pipeline/ir"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestRerunCountsRemarksAndGivesTheSameOutput(t *testing.T) {
	oldest, newest := llvmtest.Releases(t)
	for _, release := range []llvmtest.Release{oldest, newest} {
		runner, command := staged(t, release.Name, optimizer("inline"), loopAndCall)
		plain, err := runner.RunUncounted(t.Context(), command)
		llvmtest.Must(t, err)
		remarks, again, err := runner.Remarks(t.Context(), command)
		llvmtest.Must(t, err)
		diff, err := runner.Diff(t.Context(), plain, again, DiffLimit)
		llvmtest.Must(t, err)
		if want := map[string]int64{"inline.Inlined (passed)": 1}; !maps.Equal(remarks, want) || !diff.Same {
			t.Errorf("%s gave %v, and an output that differs by:\n%s", release.Name, remarks, diff.Text)
		}
	}
}

func FuzzCountRemarks(f *testing.F) {
	f.Add("--- !Missed\nPass:            gvn\nName:            LoadClobbered\nArgs:\n  - Name: x\n...\n")
	f.Fuzz(func(t *testing.T, yaml string) {
		counts, sum := map[string]int64{}, 0
		llvmtest.Must(t, countRemarks(strings.NewReader(yaml), counts))
		for _, count := range counts {
			sum += int(count)
		}
		if want := strings.Count("\n"+yaml, "\nName:"); sum != want {
			t.Fatalf("counted %d remarks of %d", sum, want)
		}
	})
}

func TestAToolThatPrintsWithoutEndIsStopped(t *testing.T) {
	_, newest := llvmtest.Releases(t)
	// Each round prints the whole module, and there is no time for them all.
	endless := "@big = global [100000 x i8] c\"" + strings.Repeat("x", 100000) + "\"\n"
	runner, command := staged(t, newest.Name, optimizer(strings.Repeat("print,", 20000)+"verify"), endless)
	defer func(stdout, stderr int64) { maxStdout, maxStderr = stdout, stderr }(maxStdout, maxStderr)
	maxStdout, maxStderr, runner.timeout = 1<<10, 1<<20, time.Minute

	meter, _ := counting(t)
	_, _, printing := runner.Run(t.Context(), command, meter)
	_, writing := runner.RunUncounted(t.Context(), Command{IR: command.IR, tool: command.tool})
	for want, err := range map[string]error{"1 MiB to stderr": printing, "to stdout": writing} {
		if failure, failed := errors.AsType[*Failure](err); !failed || failure.Status != measure.Error || failure.Transient || !strings.Contains(failure.Message, want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAModuleIsJudgedAlikeHoweverOftenOptHasRun(t *testing.T) {
	_, newest := llvmtest.Releases(t)
	runner, command := staged(t, newest.Name, optimizer("inline"), loopAndCall)
	invalid, err := runner.fillBuffer(func(b Buffer) error {
		_, err := b.WriteString("define i32 @f() {\n  %a = add i32 %a, 1\n  ret i32 %a\n}\n")
		return err
	})
	llvmtest.Must(t, err)
	var streamed ir.Text
	llvmtest.Must(t, stream(
		func(text io.Writer) error { return runner.convert(t.Context(), command.IR, text, "-S") },
		func(text io.Reader) (err error) { streamed, err = ir.ReadText(text); return err }))
	for range 8 {
		if text, err := runner.Inspect(t.Context(), command.IR); err != nil || text.Hash != streamed.Hash {
			t.Fatalf("got %+v, %v; want %+v", text, err, streamed)
		}
		_, err := runner.Inspect(t.Context(), invalid)
		if failure, failed := errors.AsType[*Failure](err); !failed || !strings.Contains(failure.Message, "own value") {
			t.Fatalf("an invalid module gave %v", err)
		}
	}
}
