package reports

import (
	"io"
	"slices"

	"tracker/analysis/compare"
	"tracker/measure"
)

type litTest struct {
	Name    string           `json:"name"`
	Code    string           `json:"code"`
	Metrics map[string]int64 `json:"metrics,omitempty"`
}

// writeLit gives the new side's benchmarks as lit's results, which hold one run to a file.
func writeLit(w io.Writer, c *compare.Comparison) error {
	tests := []litTest{}
	for _, p := range c.Pipelines {
		for i, b := range p.Benchmarks {
			test := litTest{Name: "tracker :: " + oneLine(p.Name+"/"+b.Name), Code: "PASS", Metrics: map[string]int64{}}
			if slices.ContainsFunc(b.Files, func(f compare.File) bool { return f.ToStatus != measure.OK }) {
				test.Code = "FAIL"
			}
			for _, m := range p.Metrics {
				if value := m.Benchmarks[i].To; value != nil {
					test.Metrics[m.Name] = *value
				}
			}
			tests = append(tests, test)
		}
	}
	return writeJSON(w, struct {
		Tests []litTest `json:"tests"`
	}{tests})
}
