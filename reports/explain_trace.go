package reports

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"tracker/analysis/compare"
	"tracker/measure"
)

// A traceEvent is in the Trace Event Format, which Perfetto and Chrome open.
type traceEvent struct {
	Phase    string    `json:"ph"`
	Name     string    `json:"name"`
	Category string    `json:"cat,omitempty"`
	Process  int       `json:"pid"`
	Thread   int       `json:"tid"`
	Start    int64     `json:"ts"`
	Duration int64     `json:"dur"`
	Args     traceArgs `json:"args"`
}

type traceArgs struct {
	Name     string `json:"name,omitempty"`
	Function string `json:"function,omitempty"`
	Self     int64  `json:"self_instructions,omitempty"`
}

// WriteTrace writes each side of each pipeline as a process, with a microsecond for each instruction.
func WriteTrace(w io.Writer, e *compare.Explanation) error {
	out := bufio.NewWriter(w)
	encoder, separator := json.NewEncoder(out), `{"traceEvents":[`
	write := func(event traceEvent) {
		out.WriteString(separator)
		encoder.Encode(event) // its error is the writer's, which Flush returns
		separator = ","
	}
	process := 0
	for _, p := range e.Pipelines {
		for side, title := range []string{"old: " + e.From.Name, "new: " + e.To.Name} {
			if p.Traces[side] == nil {
				continue
			}
			process++
			write(traceEvent{Phase: "M", Name: "process_name", Process: process, Args: traceArgs{Name: fmt.Sprintf("%s, %s (1 us = 1 instruction)", title, p.Name)}})
			writeSpans(p.Traces[side].Spans, process, write)
		}
	}
	if process == 0 {
		return errors.New("no pass was traced: " + needsBothSides)
	}
	out.WriteString("]}\n")
	return out.Flush()
}

// writeSpans starts each thread at zero, since each has a clock of its own.
func writeSpans(spans []measure.Span, process int, write func(traceEvent)) {
	var threads []int
	origins := map[int]int64{}
	for _, span := range spans {
		origin, seen := origins[span.Thread]
		if !seen {
			threads, origin = append(threads, span.Thread), span.Start
		}
		origins[span.Thread] = min(origin, span.Start)
	}
	slices.Sort(threads)
	for _, span := range spans {
		write(traceEvent{
			Phase: "X", Name: span.Name, Category: span.Role.String(), Process: process, Thread: 1000*process + slices.Index(threads, span.Thread),
			Start: span.Start - origins[span.Thread], Duration: span.Duration, Args: traceArgs{Function: span.Function, Self: span.Self},
		})
	}
}
