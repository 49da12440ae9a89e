package main

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestOtherToolsReadTheResults(t *testing.T) {
	u := newUser(t)
	oldest, newest := llvmtest.Releases(t)
	c, _ := u.comparison("run", "--from", oldest.Name, "--to", newest.Name, "--corpus=ir", "--passes=dse")
	stores := c.Pipelines[0].Benchmarks[0]
	in := func(format string) string {
		stdout, _ := u.expect(0, "compare", oldest.Name, newest.Name, "--corpus=ir", "--passes=dse", "--format", format)
		return stdout
	}

	table := llvmtest.Run(t, "", "go", "tool", "benchstat", "-col", "toolchain", u.write("results.txt", in("benchfmt")))
	contains(t, table, oldest.Name+" (old)", newest.Name+" (new)", "Compile/stores", fmt.Sprintf("%+.2f%% (n=1)", *stores.Percent))

	records, err := csv.NewReader(strings.NewReader(in("csv"))).ReadAll()
	llvmtest.Must(t, err)
	contains(t, fmt.Sprint(records), fmt.Sprintf("[dse file stores dead.ll instructions %d %d ", *stores.From, *stores.To))
	contains(t, in("lit"), `"tracker :: dse/stores"`, fmt.Sprintf(`"instructions": %d`, *stores.To))
	contains(t, in("markdown"), "### ", "| `dse` |", "--passes")
}

func TestACommandRefusesAFormatThatItLacks(t *testing.T) {
	u := newUser(t)
	for _, args := range [][]string{{"doctor", "--format=csv"}, {"count", "--format=markdown", "--", "true"}} {
		_, stderr := u.expect(2, args...)
		contains(t, stderr, "use --format text or json")
	}
	_, stderr := u.expect(2, u.onNewest("--format=yaml")...)
	contains(t, stderr, `unknown format "yaml"`, "markdown, csv, benchfmt or lit")
}
