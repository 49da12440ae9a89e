package pipeline

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"tracker/pipeline/driver"
	"tracker/pipeline/toolchain"
)

// A feature is a property of one build of opt. Features are probed, because the
// version number stays the same through months of commits that add and remove options.
type feature struct{ fingerprint, name string }

var features = struct {
	sync.Mutex
	answers map[feature]bool
}{answers: map[feature]bool{}}

// hasFeature calls probe once per process for each build of opt.
func (r *Runner) hasFeature(name string, probe func() (bool, error)) (bool, error) {
	key := feature{r.Tools.Tools[toolchain.Opt].Fingerprint, name}
	features.Lock()
	defer features.Unlock()
	if answer, known := features.answers[key]; known {
		return answer, nil
	}
	answer, err := probe()
	if err == nil {
		features.answers[key] = answer
	}
	return answer, err
}

const tinyModule = "define void @f() {\n  ret void\n}\n"

// accepts reports whether opt runs with some arguments. It tries twice, since a failure may be transient.
func (r *Runner) accepts(ctx context.Context, args ...string) (bool, error) {
	prober := Runner{Plan: r.Plan, workDir: r.workDir, timeout: max(r.timeout, toolchain.ProbeTimeout)}
	args = append(args, "-disable-output")
	for range 2 {
		err := prober.runUncounted(ctx, toolchain.Opt, args, strings.NewReader(tinyModule), io.Discard)
		if _, failed := errors.AsType[*Failure](err); !failed {
			return err == nil, err
		}
	}
	return false, nil
}

// If opt has no Os and Oz pipelines, this one runs, and the size attributes alone set the goal.
const sizeByAttributes = "default<O2>"

// adaptPasses substitutes sizeByAttributes if the runner's opt needs it.
func (r *Runner) adaptPasses(ctx context.Context) error {
	if r.SizeAttributes == "" || r.Passes != "default<Os>" && r.Passes != "default<Oz>" {
		return nil
	}
	lacks, err := r.hasFeature("lacks "+r.Passes, func() (bool, error) {
		if has, err := r.accepts(ctx, "-passes="+r.Passes); has || err != nil {
			return false, err
		}
		return r.accepts(ctx, "-passes="+sizeByAttributes)
	})
	if lacks {
		r.Passes, r.Substitute = sizeByAttributes, sizeByAttributes
	}
	return err
}

// needsTimers reports whether opt leaves analyses out of its time trace, and can list its timers in order.
func (r *Runner) needsTimers(ctx context.Context) (bool, error) {
	return r.hasFeature("needs timers", func() (bool, error) {
		const analysis = "-passes=require<domtree>,dse"
		trace := filepath.Join(r.workDir.Path, driver.TraceFile)
		defer os.Remove(trace)
		defer os.Remove(filepath.Join(r.workDir.Path, timersFile))
		if _, err := r.accepts(ctx, append([]string{analysis}, toolchain.Opt.Driver().TraceArgs...)...); err != nil {
			return false, err
		}
		events, _ := os.ReadFile(trace) // there is none if opt refused the arguments
		if strings.Contains(string(events), `"name":"DominatorTreeAnalysis"`) {
			return false, nil
		}
		return r.accepts(ctx, append([]string{analysis}, timerArgs...)...)
	})
}
