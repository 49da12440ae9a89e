package pipeline

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"

	"tracker/measure"
)

// The events by which the old pass manager reports a pass, whose name is then the detail.
var oldPassEvents = []string{"RunPass", "RunLoopPass"}

const (
	frontend       = "Frontend"
	oldModuleEvent = "OptModule"
	oldModuleRow   = "Module passes of the old pass manager"
)

// readTimeTrace reads the JSON of LLVM's time trace. A decoder would take as
// long as the compiler did, so it looks for keys instead: LLVM writes no
// spaces, and a key with its quotes cannot occur in a string.
func readTimeTrace(file io.Reader) ([]measure.Span, error) {
	var (
		spans    []measure.Span
		pauses   pauses
		titles   = titles{}
		details  = map[string]string{}
		complete bool
	)
	events := bufio.NewScanner(file)
	events.Buffer(make([]byte, 256<<10), 64<<20)
	events.Split(splitEvents)
	for events.Scan() {
		e := event(events.Bytes())
		phase, name := string(e.text(`"ph":"`)), e.text(`"name":"`)
		complete = phase == "M" // the names of the threads come last
		if phase != "X" && phase != "b" && phase != "i" || hasPrefix(name, "Total ") {
			continue
		}
		span := measure.Span{Thread: int(e.number(`"tid":`)), Start: e.number(`"ts":`), Duration: e.number(`"dur":`)}
		// Headers need not nest with anything, so their cost stays where it is.
		if phase != "X" || string(name) == "Source" {
			pauses.entry(span.Thread, measure.NoParent)
			continue
		}
		pauses.entry(span.Thread, len(spans))
		detail, title := e.text(`"detail":"`), titles.of(name)
		if slices.Contains(oldPassEvents, title.name) {
			if title, detail = titles.of(detail), nil; title.role != measure.Wrapper {
				title.role = measure.Pass
			}
		}
		span.Name, span.Role = title.name, title.role
		if span.Function = details[string(detail)]; span.Function == "" && len(detail) > 0 {
			span.Function = string(detail)
			details[span.Function] = span.Function
		}
		spans = append(spans, span)
	}
	if err := events.Err(); err != nil {
		return nil, err
	}
	if !complete {
		return nil, unreadableTrace("it ends early")
	}
	// LLVM lists a span when it ends, so after its children.
	slices.Reverse(spans)
	nest(spans)
	takeOutChildren(spans)
	pauses.takeOut(spans)
	settleRoles(spans)
	settleFunctions(spans)
	nameLoneFunctions(spans)
	nameSteps(spans)
	return spans, nil
}

var eventStart = []byte(`"pid":`)

func splitEvents(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if i := bytes.Index(data, eventStart); i >= 0 {
		return i + len(eventStart), data[:i], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// An event is the text of one object of the trace.
type event []byte

func (e event) number(key string) int64 {
	_, rest, _ := bytes.Cut(e, []byte(key))
	n, _ := strconv.ParseInt(string(rest[:max(0, bytes.IndexAny(rest, ",}"))]), 10, 64)
	return n
}

func (e event) text(key string) []byte {
	_, rest, _ := bytes.Cut(e, []byte(key))
	plain, _, _ := bytes.Cut(rest, []byte(`"`))
	if bytes.IndexByte(plain, '\\') < 0 {
		return plain
	}
	var unescaped string
	json.NewDecoder(bytes.NewReader(e[len(e)-len(rest)-1:])).Decode(&unescaped)
	return []byte(unescaped)
}

// nest finds the parents of spans that come before their children.
func nest(spans []measure.Span) {
	for i := range spans {
		span, parent := &spans[i], i-1
		for parent != measure.NoParent && (spans[parent].Thread != span.Thread || spans[parent].Start > span.Start || spans[parent].End() < span.End()) {
			parent = spans[parent].Parent
		}
		span.Parent = parent
	}
}

// settleFunctions turns each span's detail into the function that it worked on.
// Loops, and analyses of callees, belong to the function of the span around them.
func settleFunctions(spans []measure.Span) {
	var module string // the detail of the outermost pass, which is the module's name
	inFunction := make([]bool, len(spans))
	for i := range spans {
		span := &spans[i]
		detail, outermost := span.Function, span.Parent == measure.NoParent || spans[span.Parent].Role == measure.Phase
		if span.Function = ""; span.Parent != measure.NoParent {
			span.Function, inFunction[i] = spans[span.Parent].Function, inFunction[span.Parent]
		}
		switch {
		case inFunction[i] || span.Role == measure.Phase || span.Role == measure.Part:
		case outermost && span.Name != "OptFunction":
			module = detail
		case strings.HasPrefix(detail, "("): // functions that call each other, or just one
			if span.Function = detail; !strings.Contains(detail, ", ") {
				span.Function = strings.Trim(detail, "()")
			}
		case detail != "" && detail != module:
			span.Function, inFunction[i] = detail, true
		}
	}
}

// nameLoneFunctions serves releases before 16, which do not say on which part of
// the call graph the inliner runs. If the passes beside it all work on one function, that is it.
func nameLoneFunctions(spans []measure.Span) {
	for i, span := range spans {
		if span.Function != "" || span.Parent == measure.NoParent || spans[span.Parent].Name != "ModuleToPostOrderCGSCCPassAdaptor" {
			continue
		}
		functions, end := map[string]bool{}, i+1
		for ; end < len(spans) && spans[end].Parent >= i; end++ {
			functions[spans[end].Function] = true
		}
		delete(functions, "")
		for function := range functions {
			for j := i; j < end && len(functions) == 1; j++ {
				spans[j].Function = function
			}
		}
	}
}

// nameSteps renames the phases whose own names would mislead among passes.
func nameSteps(spans []measure.Span) {
	prefixed := map[string]string{}
	for i := range spans {
		switch span := &spans[i]; {
		case span.Name == oldModuleEvent:
			span.Name = oldModuleRow
		case span.Role == measure.Phase && span.Parent != measure.NoParent && strings.HasPrefix(spans[span.Parent].Name, frontend):
			if prefixed[span.Name] == "" {
				prefixed[span.Name] = frontend + ": " + span.Name
			}
			span.Name = prefixed[span.Name]
		}
	}
}
