package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"tracker/corpus"
	"tracker/counter"
	"tracker/counter/native"
	"tracker/internal/proc"
	"tracker/internal/releases"
	"tracker/measure"
	"tracker/pipeline/toolchain"
	"tracker/pipeline/toolchain/llvmtest"
)

// emptyFIFO returns a path that blocks the pass that reads it as a profile, however fast the machine is.
func emptyFIFO(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "profile")
	llvmtest.Must(t, syscall.Mkfifo(path, 0o600))
	return path
}

func runNatively(ctx context.Context, cmd counter.Command) (counter.Result, error) {
	sample, err := native.Run(ctx, cmd)
	return sample.Result, err
}

// stopForMemory lowers the memory limit once the tool has opened the FIFO.
func stopForMemory(t *testing.T, runner *Runner, command Command, meter Meter, fifo string) error {
	defer proc.SetMemoryLimit(0)
	done := make(chan error, 1)
	go func() {
		_, _, err := runner.Run(t.Context(), command, meter)
		done <- err
	}()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(10 * time.Millisecond):
		}
		if writer, err := os.OpenFile(fifo, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
			defer writer.Close()
			proc.SetMemoryLimit(1)
			return <-done
		}
	}
}

var inProfileLoader = regexp.MustCompile(`^.*, last seen in (sample-profile|SampleProfileLoaderPass): \w+::`)

func expectStopInProfileLoader(t *testing.T, err error, status measure.Status) {
	t.Helper()
	failure, failed := errors.AsType[*Failure](err)
	if !failed || failure.Status != status || failure.Transient ||
		(failure.OutOfMemory != nil) != (status == measure.Error) {
		t.Fatalf("got %#v", err)
	}
	t.Log(failure.Message)
	if m := failure.Message; !inProfileLoader.MatchString(m) ||
		!strings.Contains(m, "\n  llvm::SampleProfileLoaderPass::run") ||
		strings.Contains(m, "Signal") || strings.Contains(m, "PrintStackTrace") || strings.Count(m, "\n") > 17 {
		t.Error("the message lacks the pass or its frame, or has too much")
	}
}

func TestAStopForMemoryNamesThePassInEveryRelease(t *testing.T) {
	for _, major := range releases.From(13, "opt") {
		t.Run(fmt.Sprint(major), func(t *testing.T) {
			fifo := emptyFIFO(t)
			runner, command := staged(t, fmt.Sprint("llvm-", major),
				optimizer("sample-profile", "-sample-profile-file="+fifo), sampleIR)
			meter, _ := counting(t)
			expectStopInProfileLoader(t, stopForMemory(t, runner, command, meter, fifo), measure.Error)
		})
	}
}

func TestATimeoutNamesThePassAndClangWritesNoReproducer(t *testing.T) {
	args := []string{"-O1", "-fprofile-sample-use=" + emptyFIFO(t)}
	clang := Pipeline{Name: "clang", Tool: toolchain.Clang, Args: args}
	tools := toolsOf(t, llvmtest.WithTools(t, "clang").Name, Needs(clang))
	plan := Plan{Pipeline: clang, Tools: tools, Corpus: corpus.Of(corpus.InMemory("", "f.c", "void f(void) {}"))}
	runner, err := plan.NewRunner(time.Minute)
	llvmtest.Must(t, err)
	defer runner.Close()
	command, err := runner.Stage(t.Context(), plan.fileInput(plan.Corpus, 0))
	llvmtest.Must(t, err)
	// A slow machine needs longer to reach the pass.
	for runner.timeout = 250 * time.Millisecond; runner.timeout < 20*time.Second; runner.timeout *= 2 {
		_, _, err = runner.Run(t.Context(), command, runNatively)
		if err == nil || inProfileLoader.MatchString(err.Error()) {
			break
		}
	}
	expectStopInProfileLoader(t, err, measure.Timeout)
	if want := (&proc.OutOfTime{Limit: runner.timeout}).Error(); measure.WithoutStopSite(err.Error()) != want {
		t.Errorf("without its site the message is not %q", want)
	}
	if left, _ := os.ReadDir(filepath.Join(runner.workDir.Path, "tmp")); len(left) > 0 {
		t.Errorf("clang left %v", left)
	}
}

func framesNamed(names ...string) (frames []frame) {
	for i, name := range names {
		frames = append(frames, frame{Symbol: measure.Symbol{Name: name}, address: uint64(i)})
	}
	return frames
}

func TestTheInnermostPassIsNamed(t *testing.T) {
	const (
		adaptor = "1.\tRunning pass \"function<eager-inv>(sroa,loop-mssa(licm))\" on module \"<stdin>\"\n"
		manager = "llvm::PassManager<llvm::Function, llvm::AnalysisManager<llvm::Function>>::run"
	)
	for _, test := range []struct {
		printed, want string
		frames        []string
	}{
		{adaptor + "2.\tRunning pass \"sroa<modify-cfg>\" on function \"f\"\n", "sroa", []string{"llvm::SROAPass::run"}},
		{adaptor + "2.\tRunning pass \"loop-mssa(licm<x>)\" on function \"f\"\n", "LICMPass",
			[]string{"llvm::LICMPass::run"}},
		{"3.\tRunning pass 'Function Pass Manager' on module 'a.c'.\n" +
			"4.\tRunning pass 'X86 DAG->DAG' on function '@f'\n", "X86 DAG->DAG", nil},
		{"", "GVN", []string{
			"f", "llvm::detail::PassModel<llvm::Function, llvm::GVN, llvm::PreservedAnalyses>::run", manager,
		}},
		{"", "DSELegacyPass", []string{"(anonymous namespace)::DSELegacyPass::runOnFunction"}},
		{"", "DSEPass", []string{"llvm::AnalysisManager<llvm::Function>::getResultImpl", "llvm::DSEPass::run"}},
		{adaptor, "", []string{measure.UnnamedPrefix + "in libLLVM", manager, "llvm::OuterPass::run"}},
	} {
		if pass, _ := runningPass(test.printed, framesNamed(test.frames...)); pass != test.want {
			t.Errorf("%q and %q gave %q, want %q", test.printed, test.frames, pass, test.want)
		}
	}
}

func TestAStackIsKeptShort(t *testing.T) {
	long := "Map<" + strings.Repeat("Pair<int, int>, ", 10) + "int>::operator<<"
	names := slices.Concat([]string{long}, slices.Repeat([]string{"visit", "visitAll"}, 50),
		strings.Split("abcdefghijkl", ""))
	got := strings.Join(stackLines(framesNamed(names...)), "")
	const want = "  Map<...>::operator<<  visit (50 frames)  visitAll (50 frames)  a  b  c  d  e  f  g  h  i  ... 3 more"
	if got != want {
		t.Errorf("got %q", got)
	}
}
