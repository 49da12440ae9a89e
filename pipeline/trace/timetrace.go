// Package trace reads LLVM's time traces and timer reports into spans. Under the
// counter's clock, their unit is the instruction. It runs nothing.
package trace

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"tracker/measure"
)

// The old pass manager reports a pass as one of these events, with the pass's name as the detail.
var oldPassEvents = []string{"RunPass", "RunLoopPass"}

// ReadTimeTrace reads the JSON of LLVM's time trace.
func ReadTimeTrace(file io.Reader) (*measure.Trace, error) {
	var (
		spans    []measure.Span
		pauses   pauses
		headers  headerEvents
		labels   = labelCache{}
		details  = map[string]string{} // interned
		complete bool
	)
	events := bufio.NewScanner(file)
	events.Buffer(make([]byte, 256<<10), 64<<20)
	events.Split(splitEvents)
	for events.Scan() {
		e := parseEvent(events.Bytes())
		phase, name, detail := string(e.phase), e.name, e.detail
		complete = phase == "M" // the names of the threads come last
		if string(name) == "Source" {
			headers.add(e)
		}
		if phase != "X" && phase != "b" && phase != "i" || bytes.HasPrefix(name, []byte("Total ")) {
			continue
		}
		span := measure.Span{Thread: int(e.thread), Start: e.start, Duration: e.duration}
		// A header's events need not nest with others, so their cost stays with the enclosing span.
		if phase != "X" || string(name) == "Source" {
			pauses.addEntry(span.Thread, measure.NoParent)
			continue
		}
		pauses.addEntry(span.Thread, len(spans))
		label := labels.of(name)
		if slices.Contains(oldPassEvents, label.name) {
			label = labels.of(detail)
			detail = nil
			if label.role != measure.Wrapper {
				label.role = measure.Pass
			}
		}
		span.Name, span.Role = label.name, label.role
		span.Function = details[string(detail)]
		if span.Function == "" && len(detail) > 0 {
			span.Function = string(detail)
			details[span.Function] = span.Function
		}
		if len(spans) == cap(spans) {
			spans = slices.Grow(spans, len(spans)) // append's own steps are too small for a million spans
		}
		spans = append(spans, span)
	}
	if err := events.Err(); err != nil {
		return nil, err
	}
	if !complete {
		return nil, unreadable("it ends early")
	}
	// LLVM lists a span when it ends, so after its children.
	slices.Reverse(spans)
	findParents(spans)
	setSelfCosts(spans)
	pauses.subtractFrom(spans)
	inferRoles(spans)
	assignDeclarations(spans)
	assignFunctions(spans)
	inferSCCFunctions(spans)
	spans = addEmission(spans)
	renamePhases(spans)
	return &measure.Trace{Spans: spans, Headers: headers.costs()}, nil
}

// findParents needs each span to come before its children.
func findParents(spans []measure.Span) {
	for i := range spans {
		parent := i - 1
		for parent != measure.NoParent && !encloses(&spans[parent], &spans[i]) {
			parent = spans[parent].Parent
		}
		spans[i].Parent = parent
	}
}

func encloses(outer, inner *measure.Span) bool {
	return outer.Thread == inner.Thread && outer.Start <= inner.Start && inner.End() <= outer.End()
}

// assignFunctions turns each span's detail into the function that it worked on.
// Loops, and analyses of callees, belong to the function of the enclosing span.
func assignFunctions(spans []measure.Span) {
	var module string // the detail of the outermost pass, which is the module's name
	inFunction := make([]bool, len(spans))
	for i := range spans {
		span := &spans[i]
		detail := span.Function
		outermost := span.Parent == measure.NoParent || spans[span.Parent].Role == measure.Phase
		span.Function = ""
		if span.Parent != measure.NoParent {
			span.Function, inFunction[i] = spans[span.Parent].Function, inFunction[span.Parent]
		}
		switch {
		case inFunction[i] || span.Role == measure.Phase || span.Role == measure.Part:
		case outermost && span.Name != "OptFunction":
			module = detail
		case strings.HasPrefix(detail, "("): // an SCC of the call graph
			span.Function = detail
			if !strings.Contains(detail, ", ") {
				span.Function = strings.Trim(detail, "()")
			}
		case detail != "" && detail != module:
			span.Function, inFunction[i] = detail, true
		}
	}
}

// inferSCCFunctions is for releases before 16, which do not name the SCC that the
// inliner runs on. If all the passes nested with the inliner name one function, that is the SCC.
func inferSCCFunctions(spans []measure.Span) {
	for i, span := range spans {
		if span.Function != "" || span.Parent == measure.NoParent ||
			spans[span.Parent].Name != "ModuleToPostOrderCGSCCPassAdaptor" {
			continue
		}
		functions := map[string]bool{}
		end := i + 1
		for ; end < len(spans) && spans[end].Parent >= i; end++ {
			functions[spans[end].Function] = true
		}
		delete(functions, "")
		if len(functions) != 1 {
			continue
		}
		for function := range functions {
			for j := i; j < end; j++ {
				spans[j].Function = function
			}
		}
	}
}

func unreadable(reason string) error {
	return fmt.Errorf("%w that can be read: %s", measure.ErrNoTrace, reason)
}

func setSelfCosts(spans []measure.Span) {
	for i := range spans {
		span := &spans[i]
		span.Self = span.Duration
		if span.Parent != measure.NoParent {
			// Timers are rounded, so children can seem to outlast their parent.
			parent := &spans[span.Parent]
			parent.Self = max(0, parent.Self-span.Duration)
		}
	}
}
