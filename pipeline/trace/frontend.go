package trace

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"tracker/measure"
)

// headerEvents collects clang's "Source" events, each of which lasts from an #include to the end of that file.
// They nest with each other, but not with other events.
type headerEvents []measure.Span

// add takes a complete event, or else the start ("b") or the end ("e") of one. An end directly follows its start.
func (h *headerEvents) add(e event) {
	switch {
	case string(e.phase) != "e":
		name := canonicalPath(string(e.detail))
		*h = append(*h, measure.Span{Name: name, Start: e.start, Duration: e.duration})
	case len(*h) > 0:
		last := &(*h)[len(*h)-1]
		last.Duration = e.start - last.Start
	}
}

// costs returns the self cost of each header, summed over the times that it was included.
func (h headerEvents) costs() map[string]int64 {
	slices.SortFunc(h, func(a, b measure.Span) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.Duration, a.Duration))
	})
	findParents(h)
	setSelfCosts(h)
	costs := map[string]int64{}
	for _, span := range h {
		costs[span.Name] += span.Self
	}
	return costs
}

var resourceDir = regexp.MustCompile(`^.*/clang/[0-9.]+/include/`)

// canonicalPath spells a header alike on both sides, though each reaches it from its own folder.
func canonicalPath(name string) string {
	return resourceDir.ReplaceAllString(path.Clean(name), "(clang)/")
}

// assignDeclarations keeps the details of the front end's spans, which assignFunctions goes on to clear.
func assignDeclarations(spans []measure.Span) {
	inFrontend := make([]bool, len(spans))
	for i := range spans {
		span := &spans[i]
		inFrontend[i] = span.Name == measure.Frontend || span.Parent != measure.NoParent && inFrontend[span.Parent]
		switch detail := span.Function; {
		case !inFrontend[i] || span.Role != measure.Phase || detail == "":
		case strings.HasPrefix(detail, "<"): // the source range of an expression
		case span.Name == "ParseDeclarationOrFunctionDefinition": // which has a location, since it has no name yet
			location, _, _ := strings.Cut(detail, " <Spelling=")
			span.Declaration = canonicalPath(location)
		default:
			span.Declaration = detail
		}
	}
}
