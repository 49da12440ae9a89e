package pipeline

import (
	"bytes"
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tracker/corpus"
	"tracker/counter"
	"tracker/counter/native"
	"tracker/internal/proc"
	"tracker/pipeline/toolchain"
	"tracker/pipeline/toolchain/llvmtest"
)

// A sample is a small file, with groups of flags from each of which a command takes at most one.
type sample struct {
	name, text string
	pipeline   string
	plain      []string // what a user adds to get the same output on stdout
	flags      [][]string
}

var clangFlags = [][]string{
	{"-O0", "-O1", "-O2", "-O3", "-Os"}, {"-g", "-gline-tables-only"}, {"-Wall", "-Weverything", "-w"},
	{"-fsanitize=address", "-fsanitize=undefined"}, {"-fPIC", "-fno-pic"}, {"-DLIMIT=7"}, {"-S", "-E", "-emit-llvm"},
	{"-ffunction-sections"}, {"-fno-exceptions"},
}

const sampleIR = `define i32 @sum(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %total = phi i32 [0, %entry], [%more, %loop]
  %square = mul i32 %i, %i
  %more = xor i32 %total, %square
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %more
}
`

var samples = []sample{
	{"sum.c", `#ifndef LIMIT
#define LIMIT 3
#endif
const char *where = __FILE__;
int sum(int *a, int n) { int unused, s = 0; for (int i = 0; i < n; i++) s += a[i] / LIMIT; return s; }
`, "clang", []string{"-c"}, slices.Concat(clangFlags, [][]string{
		{"-std=c99", "-std=c11"}, {"--target=aarch64-linux-gnu", "-march=x86-64-v3"},
	})},
	{"box.cpp", `#include <climits>
template <class T> struct Box { T *items; ~Box() { delete[] items; } };
int last(int n) { Box<int> b{new int[n]()}; for (int i = 1; i < n; i++) b.items[i] = INT_MAX / i; return b.items[n-1]; }
`, "clang", []string{"-c"}, slices.Concat(clangFlags, [][]string{{"-std=c++14", "-std=c++20"}})},
	{"sum.ll", sampleIR, "llc", []string{"-filetype=obj"}, [][]string{
		{"-O0", "-O1", "-O3"}, {"-mtriple=aarch64-linux-gnu", "-mtriple=riscv64", "-mcpu=znver2"}, {"-filetype=asm"},
		{"-relocation-model=pic"},
	}},
}

func (s sample) draw(random *rand.Rand) (flags []string) {
	for _, group := range s.flags {
		if random.IntN(2) == 0 {
			flags = append(flags, group[random.IntN(len(group))])
		}
	}
	return flags
}

// A twin runs a sample both through the tracker and as a user would.
type twin struct {
	*testing.T
	sample
	release  llvmtest.Release
	pipeline Pipeline
	tools    *toolchain.Toolchain
}

func newTwin(t *testing.T, s sample) twin {
	selected, err := Select([]string{s.pipeline}, nil, nil)
	llvmtest.Must(t, err)
	release := llvmtest.WithTools(t, "clang")
	return twin{t, s, release, selected[0], toolsOf(t, release.Name, Needs(selected[0]))}
}

func (w twin) tracked(text string, flags []string, meter Meter) []byte {
	plan := Plan{Pipeline: w.pipeline.With(flags), Tools: w.tools, Corpus: corpus.Of(corpus.InMemory("", w.name, text))}
	runner, err := plan.NewRunner(5 * time.Minute)
	llvmtest.Must(w, err)
	defer runner.Close()
	command, err := runner.Stage(w.Context(), plan.fileInput(plan.Corpus, 0))
	llvmtest.Must(w, err)
	output, _, err := runner.Run(w.Context(), command, meter)
	llvmtest.Must(w, err)
	content, err := output.Bytes()
	llvmtest.Must(w, err)
	return content
}

func (w twin) plainly(text string, flags []string, meter Meter) []byte {
	dir := w.TempDir()
	llvmtest.Write(w, dir, w.name, text)
	output, err := os.Create(filepath.Join(dir, "output"))
	llvmtest.Must(w, err)
	defer output.Close()
	tool := w.release.Tool(string(w.pipeline.Tool))
	// Debug info names the folder, and takes PWD's word for it.
	result, err := meter(w.Context(), counter.Command{
		Path: tool, Args: slices.Concat([]string{tool}, w.plain, flags, []string{w.name, "-o", "-"}),
		Dir: dir, Env: []string{"PWD=" + proc.Cwd}, Stdout: output,
	})
	if err != nil || result.ExitCode != 0 {
		w.Fatalf("%s %s: %+v, %v", tool, flags, result, err)
	}
	content, err := os.ReadFile(output.Name())
	llvmtest.Must(w, err)
	return content
}

func TestAnyFlagsGiveThePlainToolsOutput(t *testing.T) {
	t.Parallel()
	uncounted := func(ctx context.Context, cmd counter.Command) (counter.Result, error) {
		sample, err := native.Run(ctx, cmd)
		return sample.Result, err
	}
	resources := strings.TrimSpace(llvmtest.Run(t, "", llvmtest.WithTools(t, "clang").Tool("clang"), "-print-resource-dir"))
	for seed, s := range samples {
		w, random := newTwin(t, s), rand.New(rand.NewPCG(uint64(seed), 1))
		for range 12 {
			flags := s.draw(random)
			// -E shows where clang's own headers are, and the tracker runs a copy of them.
			plain := bytes.ReplaceAll(w.plainly(s.text, flags, uncounted), []byte(resources), []byte(corpus.ResourceDir))
			if !bytes.Equal(w.tracked(s.text, flags, uncounted), plain) {
				t.Errorf("%s %s: the outputs differ", s.name, flags)
			}
		}
	}
}
