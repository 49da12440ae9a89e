package pipeline

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"tracker/pipeline/toolchain"
)

// What opt can do is learned by trying it. A version number would not tell: it
// stays the same through the months of commits in which options come and go.

// A feature is one question to one build of opt.
type feature struct{ fingerprint, question string }

var features = struct {
	sync.Mutex
	answers map[feature]bool
}{answers: map[feature]bool{}}

// ask puts a question to the runner's opt, once in a process.
func (r *Runner) ask(question string, find func() (bool, error)) (bool, error) {
	key := feature{r.Tools.Tools[toolchain.Opt].Fingerprint, question}
	features.Lock()
	defer features.Unlock()
	if answer, known := features.answers[key]; known {
		return answer, nil
	}
	answer, err := find()
	if err == nil {
		features.answers[key] = answer
	}
	return answer, err
}

const tinyModule = "define void @f() {\n  ret void\n}\n"

// accepts reports whether opt runs with some arguments. One failure may be the machine's.
func (r *Runner) accepts(ctx context.Context, args ...string) (bool, error) {
	patient := *r
	patient.limit, patient.buffers = max(r.limit, toolchain.ProbeLimit), nil
	for range 2 {
		err := patient.uncounted(ctx, toolchain.Opt, append(args, "-disable-output"), strings.NewReader(tinyModule), io.Discard)
		if _, failed := errors.AsType[*Failure](err); !failed {
			return err == nil, err
		}
	}
	return false, nil
}

// Where opt has no pipelines for size, the attributes alone set the goal, under this one.
const sizeByAttributes = "default<O2>"

// adaptPasses gives Os and Oz the passes that the runner's opt has for them.
func (r *Runner) adaptPasses(ctx context.Context) error {
	if r.SizeAttributes == "" || r.Passes != "default<Os>" && r.Passes != "default<Oz>" {
		return nil
	}
	gone, err := r.ask("lacks "+r.Passes, func() (bool, error) {
		if has, err := r.accepts(ctx, "-passes="+r.Passes); has || err != nil {
			return false, err
		}
		return r.accepts(ctx, "-passes="+sizeByAttributes)
	})
	if gone {
		r.Passes, r.Substitute = sizeByAttributes, sizeByAttributes
	}
	return err
}

// needsTimers reports whether opt leaves analyses out of its time trace, and can list its timers in order.
func (r *Runner) needsTimers(ctx context.Context) (bool, error) {
	return r.ask("needs timers", func() (bool, error) {
		const analysis = "-passes=require<domtree>,dse"
		trace, timers := filepath.Join(r.job.Dir, traceFile), filepath.Join(r.job.Dir, timersFile)
		defer os.Remove(trace)
		defer os.Remove(timers)
		if _, err := r.accepts(ctx, slices.Concat([]string{analysis}, tracingArgs[toolchain.Opt])...); err != nil {
			return false, err
		}
		events, _ := os.ReadFile(trace) // there is none if opt refused the arguments
		if strings.Contains(string(events), `"name":"DominatorTreeAnalysis"`) {
			return false, nil
		}
		return r.accepts(ctx, slices.Concat([]string{analysis}, timerArgs)...)
	})
}
