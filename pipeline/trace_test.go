package pipeline

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"tracker/measure"
	"tracker/pipeline/driver"
	"tracker/pipeline/toolchain"
	"tracker/pipeline/toolchain/llvmtest"
)

const loopAndCall = `target triple = "x86_64-unknown-linux-gnu"
@cell = global i32 0
define void @"count \22up\22"(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  store volatile i32 %i, i32* @cell
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define i32 @same(i32 %x) {
  ret i32 %x
}
define i32 @caller(i32 %x) {
  %y = call i32 @same(i32 %x)
  ret i32 %y
}
`

func costOf(costs []measure.PassCost, name string) measure.PassCost {
	if i := slices.IndexFunc(costs, func(c measure.PassCost) bool { return c.Name == name }); i >= 0 {
		return costs[i]
	}
	return measure.PassCost{}
}

func TestTracesGiveSelfCostsOfPassesAndAnalyses(t *testing.T) {
	oldest, newest := llvmtest.Releases(t)
	for _, release := range []llvmtest.Release{oldest, newest} {
		t.Run(release.Name, func(t *testing.T) {
			runner, command := staged(t, release.Name, optimizer("default<O2>"), loopAndCall)
			meter, count := counting(t)
			trace := func() []measure.PassCost {
				trace, err := runner.Trace(t.Context(), command, meter)
				llvmtest.Must(t, err)
				return trace.Passes()
			}
			costs, sum := trace(), int64(0)
			for _, cost := range costs {
				sum += cost.Instructions
				for _, word := range []string{"PassManager", "Adaptor", "Proxy", "Wrapper", "Repeated", "Require", "Invalidate", "llvm::"} {
					if strings.Contains(cost.Name, word) {
						t.Errorf("%s has a row", cost.Name)
					}
				}
			}
			dse, memorySSA := costOf(costs, "DSEPass"), costOf(costs, "MemorySSAAnalysis")
			if dse.Runs != 3 || dse.Analysis || dse.Instructions == 0 || costOf(costs, "SROAPass").Requested == 0 || !memorySSA.Analysis || sum > *count {
				t.Errorf("got %+v and %+v, and %d in all of %d", dse, memorySSA, sum, *count)
			}
			if !reflect.DeepEqual(trace(), costs) {
				t.Error("a second trace gave other costs")
			}

			timeline, err := runner.Timeline(t.Context(), command, meter)
			llvmtest.Must(t, err)
			if !reflect.DeepEqual(timeline.Passes(), costs) {
				t.Error("the timeline has other costs than the trace")
			}
			byFunction := timeline.PassesByFunction()
			for function, passes := range map[string][]string{
				`count "up"`: {"LICMPass", "ScalarEvolutionAnalysis"}, "caller": {"InlinerPass", "DSEPass"}, "": {"GlobalOptPass"},
			} {
				for _, pass := range passes {
					if costOf(byFunction[function], pass).Instructions == 0 {
						t.Errorf("%s spent nothing on %q", pass, function)
					}
				}
			}
			if len(byFunction) != 4 || costOf(byFunction[""], "LICMPass").Runs > 0 {
				t.Errorf("want the module and three functions, and no loop outside them: %v", byFunction)
			}
			for _, span := range timeline.Spans {
				if span.Parent != measure.NoParent && (span.Start < timeline.Spans[span.Parent].Start || span.End() > timeline.Spans[span.Parent].End()) {
					t.Errorf("%+v is not within %+v", span, timeline.Spans[span.Parent])
				}
			}
		})
	}
}

func TestTheOldPassManagerIsTracedByPass(t *testing.T) {
	runner, command := staged(t, llvmtest.WithTools(t, "llc").Name, Pipeline{Tool: toolchain.LLC}, loopAndCall)
	meter, _ := counting(t)
	trace, err := runner.Trace(t.Context(), command, meter)
	llvmtest.Must(t, err)
	loop := trace.PassesByFunction()[`count "up"`]
	if costOf(loop, "Loop Strength Reduction").Runs != 1 || costOf(loop, "Loop Pass Manager").Runs > 0 || measure.HasAnalyses(loop) {
		t.Errorf("got %v", loop)
	}
}

func TestATraceIsFoundWhateverItsEnding(t *testing.T) {
	_, newest := llvmtest.Releases(t)
	runner, _ := staged(t, newest.Name, optimizer("dse"), tinyModule)
	llvmtest.Write(t, runner.workDir.Path, driver.TraceOutput+".map", "")
	for _, ending := range []string{".json", ".time-trace", ".time-trace.json"} {
		file := llvmtest.Write(t, runner.workDir.Path, driver.TraceOutput+ending, "")
		if found := runner.findTrace(); found != driver.TraceOutput+ending {
			t.Errorf("found %s, want the one that ends in %s", found, ending)
		}
		llvmtest.Must(t, os.Remove(file))
	}
}
