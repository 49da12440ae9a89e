package reports

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"tracker/analysis/compare"
	"tracker/analysis/flame"
	"tracker/analysis/stackdiff"
	"tracker/measure"
)

const needsBothSides = "that takes a file that succeeds on both sides, and --counter translate"

// The views that pprof's -sample_index picks between. The first two are of the same instructions.
const (
	functionsView = iota
	passesView
	heapView // only if a heap was examined
)

// WriteProfile writes the new side minus the old one, as pprof's -diff_base would make it.
func WriteProfile(w io.Writer, e *compare.Explanation) error {
	comment := "Instructions of " + e.To.Name + " less those of " + e.From.Name + ", on " + e.File
	diff := newProfileBuilder("llvm", comment, []string{functionsView: "functions", passesView: "passes"}...)
	if slices.ContainsFunc(e.Pipelines, func(p compare.ExplainedPipeline) bool { return p.Heap != nil }) {
		diff.SampleType = append(diff.SampleType, &profile.ValueType{Type: "inuse_space", Unit: "bytes"})
	}
	add := func(view, side int, value int64, leafFirst ...string) {
		sample := diff.add(leafFirst...)
		sample.Value[view] = value
		if side == 0 {
			sample.Value[view] = -value
			sample.Label = map[string][]string{"pprof::base": {"true"}}
		}
	}
	addChange := func(view int, pair [2]*measure.CallTree, pipeline string) {
		diff.addStacks(flame.ChangeSamples(pair, profileSamples/len(e.Pipelines)),
			func(values []int64, sides [2]int64) { values[view] = sides[1] - sides[0] }, pipeline)
		// The stacks hold only differences. These two cancel, and give pprof the base of its percentages.
		add(view, 0, pair[0].Total(), pipeline)
		add(view, 1, pair[0].Total(), pipeline)
	}
	for _, p := range e.Pipelines {
		_, pairs := examinedFiles(p.Pipeline)
		for _, pair := range pairs {
			addChange(functionsView, pair, p.Name)
		}
		if p.Heap != nil {
			heaps := p.Heap.Files[0].Profiles
			addChange(heapView, [2]*measure.CallTree{stackdiff.Renumbered(heaps[0].Held, p.Patch), heaps[1].Held}, p.Name)
		}
		if len(pairs) == 0 {
			for side, functions := range p.Profiles {
				for _, f := range functions {
					add(functionsView, side, int64(f.Instructions), f.Name, p.Name)
				}
			}
		}
		for _, f := range p.IRFunctions {
			for _, pass := range f.AllPasses {
				add(passesView, 0, *pass.From, pass.Name, f.Demangled, p.Name)
				add(passesView, 1, *pass.To, pass.Name, f.Demangled, p.Name)
			}
		}
	}
	if len(diff.Sample) == 0 {
		return errors.New("nothing was profiled: " + needsBothSides)
	}
	return diff.Write(w)
}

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
	encoder := json.NewEncoder(out)
	separator := `{"traceEvents":[`
	write := func(event traceEvent) {
		out.WriteString(separator)
		encoder.Encode(event) // only the write can fail, and Flush reports that
		separator = ","
	}
	process := 0
	for _, p := range e.Pipelines {
		for side, title := range []string{"old: " + e.From.Name, "new: " + e.To.Name} {
			if p.Traces[side] == nil {
				continue
			}
			process++
			name := fmt.Sprintf("%s, %s (1 us = 1 instruction)", title, p.Name)
			write(traceEvent{Phase: "M", Name: "process_name", Process: process, Args: traceArgs{Name: name}})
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
	origins := map[int]int64{}
	for _, span := range spans {
		if origin, seen := origins[span.Thread]; !seen || span.Start < origin {
			origins[span.Thread] = span.Start
		}
	}
	threads := slices.Sorted(maps.Keys(origins))
	for _, span := range spans {
		write(traceEvent{
			Phase: "X", Name: span.Name, Category: span.Role.String(),
			Process: process, Thread: 1000*process + slices.Index(threads, span.Thread),
			Start: span.Start - origins[span.Thread], Duration: span.Duration,
			Args: traceArgs{Function: span.Function, Self: span.Self},
		})
	}
}

// WriteDiffs writes each pipeline's diff of the IR, which is empty where the output did not change.
func WriteDiffs(w io.Writer, e *compare.Explanation) error {
	var diffs strings.Builder
	for _, p := range e.Pipelines {
		switch file := p.OnlyFile(); {
		case file.Unchecked != "":
			return errors.New("the outputs are unchecked: " + file.Unchecked)
		case file.OutputChanged == nil:
			return errors.New("a side has no output")
		case file.Output == nil || file.Output.Blame == compare.ByPrinter:
		case file.Output.Diff == "":
			return errors.New("the outputs differ, but not as IR that can be compared")
		case len(e.Pipelines) > 1:
			diffs.WriteString("Pipeline " + OneLine(p.Name) + "\n")
			fallthrough
		default:
			diffs.WriteString(file.Output.Diff)
		}
	}
	_, err := io.WriteString(w, diffs.String())
	return err
}
