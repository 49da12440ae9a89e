package pipeline

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"tracker/corpus"
	"tracker/counter"
	"tracker/counter/translate"
	"tracker/pipeline/toolchain"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
)

func toolsOf(t testing.TB, release string, needs toolchain.Needs) *toolchain.Toolchain {
	t.Helper()
	data, err := store.Open(filepath.Join(t.TempDir(), "data"))
	llvmtest.Must(t, err)
	t.Cleanup(func() { data.Close() })
	provider := &toolchain.Provider{Data: data}
	source, err := provider.Resolve(t.Context(), release)
	llvmtest.Must(t, err)
	tools, err := provider.Get(t.Context(), source, needs)
	llvmtest.Must(t, err)
	return tools
}

// staged returns a runner of an installed release, and its command for one module.
func staged(t testing.TB, release string, p Pipeline, ir string) (*Runner, Command) {
	t.Helper()
	plan := Plan{Pipeline: p, Tools: toolsOf(t, release, Needs(p)), Corpus: corpus.Of(corpus.InMemory("one", "one.ll", ir))}
	runner, err := plan.NewRunner(5 * time.Minute)
	llvmtest.Must(t, err)
	t.Cleanup(func() { runner.Close() })
	command, err := runner.Stage(t.Context(), plan.fileInput(plan.Corpus, 0))
	llvmtest.Must(t, err)
	return runner, command
}

func optimizer(passes string, args ...string) Pipeline {
	return Pipeline{Name: passes, Tool: toolchain.Opt, Passes: passes, Args: args}
}

// counting returns the counter's meter, which keeps its latest count.
func counting(t testing.TB) (meter Meter, latest *int64) {
	c, err := translate.New()
	llvmtest.Must(t, err)
	t.Cleanup(func() { c.Flush() })
	latest = new(int64)
	return func(ctx context.Context, cmd counter.Command) (counter.Result, error) {
		result, err := c.Count(ctx, cmd)
		*latest = int64(result.Instructions)
		return result, err
	}, latest
}
