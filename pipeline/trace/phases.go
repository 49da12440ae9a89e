package trace

import (
	"strings"

	"tracker/measure"
)

// moduleEvent encloses a run of the old pass manager, which also drives code generation.
const moduleEvent = "OptModule"

// addEmission gives object emission a span, since LLVM has no timer for it. The assembler lays out, relaxes and
// writes the object in AsmPrinter::doFinalization, which the old pass manager calls after its last function.
func addEmission(spans []measure.Span) []measure.Span {
	type run struct {
		lastChildEnd int64
		prints       bool
	}
	runs := map[int]run{} // by the span of the module
	for _, span := range spans {
		if span.Parent == measure.NoParent {
			continue
		}
		parent := &spans[span.Parent]
		if parent.Name == moduleEvent {
			r := runs[span.Parent]
			r.lastChildEnd = max(r.lastChildEnd, span.End())
			runs[span.Parent] = r
		} else if measure.IsAssemblyPrinter(span.Name) {
			r := runs[parent.Parent]
			r.prints = true
			runs[parent.Parent] = r
		}
	}
	for i := range len(spans) {
		module := &spans[i]
		if module.Name != moduleEvent {
			continue
		}
		// A module with no functions never runs the printer as a pass, but clang says what the run is for.
		if !runs[i].prints && (module.Parent == measure.NoParent || spans[module.Parent].Name != "CodeGenPasses") {
			continue
		}
		start := max(module.Start, runs[i].lastChildEnd)
		emission := measure.Span{
			Name: measure.ObjectEmission, Role: measure.Phase, Parent: i, Thread: module.Thread,
			Start: start, Duration: module.End() - start, Self: min(module.Self, module.End()-start),
		}
		module.Self -= emission.Self
		spans = append(spans, emission)
	}
	return spans
}

// renamePhases renames the phases whose own names would mislead among passes.
func renamePhases(spans []measure.Span) {
	prefixed := map[string]string{} // interned
	for i := range spans {
		switch span := &spans[i]; {
		case span.Name == moduleEvent:
			span.Name = measure.ModulePasses
		case span.Role == measure.Phase && span.Parent != measure.NoParent &&
			strings.HasPrefix(spans[span.Parent].Name, measure.Frontend):
			if prefixed[span.Name] == "" {
				prefixed[span.Name] = measure.FrontendPrefix + span.Name
			}
			span.Name = prefixed[span.Name]
		}
	}
}
