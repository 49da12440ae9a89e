package reports

import (
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"golang.org/x/perf/benchfmt"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestNoCSVCellIsAFormula(t *testing.T) {
	for _, words := range []string{"=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "a;=1", "a,=1", "a\n=1", `a";"=1`} {
		text := rendered(t, CSV, example(t, words))
		records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		llvmtest.Must(t, err)
		for _, record := range records {
			for cell := range strings.SplitSeq(strings.Join(record[:5], ";"), ";") {
				if strings.IndexAny(strings.TrimLeft(cell, ` "`), "=+-@\t\n") == 0 {
					t.Errorf("%q became the cell %q", words, cell)
				}
			}
		}
		crashed := records[slices.IndexFunc(records, func(record []string) bool { return record[3] == "b.c" })]
		if want := []string{"31000000", "", "", "", "false", "", "ok", "crash", "", ""}; !slices.Equal(crashed[5:], want) {
			t.Errorf("the file that crashed has %q, want %q", crashed[5:], want)
		}
	}
}

func TestAnyNameIsOneBenchmarkInBenchfmt(t *testing.T) {
	for _, name := range []string{"llvm-19", "two words", "a/b=c", "no\u00a0break", "x\nBenchmarkY 1 2 ns/op"} {
		e := newExperiment(name)
		e.add(name, "f.c", e.succeeded(1e9, 80), e.succeeded(2e9, 80))
		var counts []float64
		for reader := benchfmt.NewReader(strings.NewReader(rendered(t, Benchfmt, e.compare(t, name))), ""); reader.Scan(); {
			switch record := reader.Result().(type) {
			case *benchfmt.SyntaxError:
				t.Errorf("%q: %v", name, record)
			case *benchfmt.Result:
				count, _ := record.Value("instructions")
				counts = append(counts, count)
				if _, parts := record.Name.Parts(); len(parts) != 1 || slices.Contains(parts[0], '=') {
					t.Errorf("%q is read as %q", name, parts)
				}
			}
		}
		if !slices.Equal(counts, []float64{1e9, 2e9}) {
			t.Errorf("%q has the counts %v", name, counts)
		}
	}
}

func TestLitGivesAFailedBenchmarkNoFigure(t *testing.T) {
	var results struct{ Tests []litTest }
	llvmtest.Must(t, json.Unmarshal([]byte(rendered(t, Lit, example(t, "words"))), &results))
	if lua, crashed := results.Tests[0], results.Tests[2]; lua.Metrics["instructions"] != 60_600e6 || crashed.Code != "FAIL" || crashed.Metrics != nil {
		t.Errorf("got %+v", results)
	}
}
