package reports

import (
	"fmt"
	"io"

	"golang.org/x/sys/unix"

	"tracker/counter"
	"tracker/measure"
)

type countReport struct {
	Instructions uint64  `json:"instructions"`
	ExitCode     *int    `json:"exit_code"`
	Signal       *string `json:"signal"`
	Counter      string  `json:"counter"`
	*measure.Hardware
}

// WriteCount renders what one command cost.
func (f Format) WriteCount(w io.Writer, counterName string, result counter.Result) error {
	report := countReport{Instructions: result.Instructions, ExitCode: &result.ExitCode, Counter: counterName, Hardware: result.Hardware}
	ending := fmt.Sprintf("exit status %d", result.ExitCode)
	if result.Signal != 0 {
		report.ExitCode, report.Signal = nil, new(unix.SignalName(result.Signal))
		ending = "killed by " + *report.Signal
	}
	if f == JSON {
		return writeJSON(w, report)
	}
	counts := fmt.Sprint(result.Instructions, " instructions")
	if h := result.Hardware; h != nil {
		counts += fmt.Sprintf(", %d cycles, %d branches, %d branch misses", h.Cycles, h.Branches, h.BranchMisses)
	}
	_, err := fmt.Fprintf(w, "%s (%s counter, %s)\n", counts, counterName, ending)
	return err
}
