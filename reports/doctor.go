package reports

import (
	"io"
	"slices"

	"tracker/bench/doctor"
)

// WriteFindings renders what works on this machine.
func (f Format) WriteFindings(w io.Writer, report *doctor.Report) error {
	if f == JSON {
		return writeJSON(w, report)
	}
	var rows [][]string
	for _, finding := range slices.Concat(report.Counters, report.LLVM, report.Programs) {
		state := "no"
		if finding.Works {
			state = "ok"
		}
		rows = append(rows, []string{state, finding.Name, finding.Detail})
	}
	return writeTable(w, rows)
}
