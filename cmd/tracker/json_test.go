package main

import (
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/analysis/growth"
	"tracker/analysis/trend"
	"tracker/bench/bisect"
	"tracker/bench/doctor"
	"tracker/bench/reduce"
	"tracker/counter"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/reports"
	"tracker/reports/console"
)

// Which keys a run prints depends on its counts, and so on the machine and the release. The golden
// files therefore list every key of a result's type, and real output is checked against that list.
var (
	comparisonShape = shapeOfType[compare.Comparison]()
	explainShape    = shapeOfType[compare.Explanation]()
	scaleShape      = shapeOfType[growth.Scaling]()
	reduceShape     = shapeOfType[reduce.Result]()
	historyShape    = shapeOfType[trend.Trend]()
	doctorShape     = shapeOfType[doctor.Report]()
	bisectShape     = shapeOfType[struct {
		bisect.Result
		Comparison compare.Comparison `json:"comparison"`
	}]()
)

func TestJSONKeysMatchTheirGoldenFiles(t *testing.T) {
	for name, s := range map[string]shape{
		"comparison": comparisonShape, "explain": explainShape, "scale": scaleShape, "reduce": reduceShape,
		"history": historyShape, "doctor": doctorShape, "bisect": bisectShape,
	} {
		s.matchesGolden(t, name)
	}
}

func (u *user) printedJSON(status int, command string) string {
	u.t.Helper()
	stdout, _ := u.expect(status, append(strings.Fields(command), "--format=json")...)
	return stdout
}

func TestJSONOfCommandsOnCommits(t *testing.T) {
	u := newUser(t)
	repo := u.useMain("broken", "}", "mended", "2", "slow", slowRounds)
	llvmtest.Write(t, repo.Dir, "opt.c", `#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    if (!strcmp(argv[i], "-passes=dse")) abort();
  return execv(REAL_OPT, argv);
}
`)
	repo.Commit("crash", "1")
	const pair = " --from=mended --to=slow"

	comparisonShape.check(t, u.printedJSON(0, "run"+pair),
		".findings[].cause.function.name", ".pipelines[].passes[].name", ".pipelines[].benchmarks[].files[].name")
	comparisonShape.check(t, u.printedJSON(0, "run --each --from=base --to=slow"),
		".commits[].log", ".commits[].pipelines[].verdict")
	comparisonShape.check(t, u.printedJSON(0, "compare --each base slow"), ".commits[].pipelines[].geomean")
	comparisonShape.check(t, u.printedJSON(0, "run --samples=6 --stat=wall-time"+pair),
		".pipelines[].native[].name", ".pipelines[].geomean_test.p", ".pipelines[].benchmarks[].test.samples")

	comparisonShape.check(t, u.printedJSON(0, "gate --from=slow --to=mended"), ".gate.result")
	comparisonShape.check(t, u.printedJSON(1, "gate"+pair), ".gate.result", ".findings[].percent")
	comparisonShape.check(t, u.printedJSON(1, "gate --from=slow --to=crash"), ".findings[].file", ".findings[].status")
	comparisonShape.check(t, u.printedJSON(2, "gate --from=crash --to=crash"), ".gate.reason")

	bisectShape.check(t, u.printedJSON(0, "bisect --from=base --to=slow"), ".steps[].state", ".comparison.verdict")
	explainShape.check(t, u.printedJSON(0, "explain stores/dead.ll"+pair),
		".pipelines[].ir_functions[].name", ".pipelines[].to_command")
	historyShape.check(t, u.printedJSON(0, "history"), ".change_points[].commit", ".commits[].log")
}

func TestJSONOfScale(t *testing.T) {
	u := newUser(t)
	_, newest := llvmtest.Releases(t)
	command := "scale --family=dse-chain --sizes=10,20 --from=" + newest.Name + " --to=" + newest.Name
	scaleShape.check(t, u.printedJSON(0, command),
		".from.points[].instructions", ".difference.size", ".families[].control_of")
}

func TestJSONOfReduce(t *testing.T) {
	u := newUser(t)
	_, newest := llvmtest.Releases(t)
	u.write("crash.ll", unrelated("trouble", 1))
	// A real reduction would take longer, and have the same keys.
	stuck := u.write("stuck", "#!/bin/sh\nexec sleep 600\n")
	stdout, _ := u.expect(0, "reduce", "--from", newest.Name, "--to", u.troubledOpt("abort()"), "--passes=dse",
		"--llvm-reduce", stuck, "--time-limit=1s", "--format=json", "crash.ll")
	reduceShape.check(t, stdout, ".before.to_status", ".after.functions")
}

func TestJSONOfDoctor(t *testing.T) {
	doctorShape.check(t, newUser(t).printedJSON(0, "doctor"), ".counters[].works", ".llvm[].name", ".programs[].detail")
}

// The types of the remaining results are not exported, but their output has the same shape everywhere.

func TestJSONOfCount(t *testing.T) {
	u := newUser(t)
	count := func(status int, script string) shape {
		u.expect(status, "count", "--counter=translate", "--format=json", "--output=count.json", "sh", "-c", script)
		return shapeOfOutput(t, u.read("count.json"))
	}
	count(0, "exit").matchesGolden(t, "count")
	count(128+15, "kill $$").matchesGolden(t, "count-signal")
	u.expect(0, "count", "--counter=translate", "--format=json", "--output=count.json", "--functions=1000", "true")
	shapeOfOutput(t, u.read("count.json")).matchesGolden(t, "count-functions")

	// Few virtual machines have hardware counters.
	var withHardware strings.Builder
	result := counter.Result{Hardware: new(measure.Hardware)}
	llvmtest.Must(t, console.WriteCount(&withHardware, reports.JSON, "perf", result, 0))
	shapeOfOutput(t, withHardware.String()).matchesGolden(t, "count-perf")
}

func TestJSONOfStoredResults(t *testing.T) {
	u := newReleasedUser(t)
	get := u.serve()
	historyShape.check(t, get("api/history"), ".breaks[].changed[]", ".commits[].pipelines[].break[]")
	comparisonShape.check(t, get("api/compare?to=slow"), ".pipelines[].benchmarks[].files[].output.blame")
	shapeOfOutput(t, get("api/graphs")).matchesGolden(t, "api-graphs")
	shapeOfOutput(t, get("api/passes")).matchesGolden(t, "api-passes")
	shapeOfOutput(t, get("api/compare"), get("api/compare?to=nothing")).matchesGolden(t, "api-error")

	comparisonShape.check(t, u.printedJSON(0, compareSnapshots), ".pipelines[].benchmarks[].files[].output.diff")
	lit, _ := u.expect(0, strings.Fields(compareSnapshots+" --format=lit")...)
	shapeOfOutput(t, lit).matchesGolden(t, "lit")
}
