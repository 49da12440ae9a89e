package reports

import (
	_ "embed"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strings"

	"tracker/analysis/compare"
	"tracker/analysis/flame"
	"tracker/analysis/stackdiff"
	"tracker/measure"
)

var (
	//go:embed flame.css
	flameStyle string
	//go:embed flame.js
	flameScript string
)

// examinedFiles returns the paths of the files that have a call tree on both sides, in order, and those trees.
// Where the patch is known, both have the new side's line numbers.
func examinedFiles(p compare.Pipeline) (paths []string, pairs [][2]*measure.CallTree) {
	for _, path := range slices.Sorted(maps.Keys(p.Stacks)) {
		if pair := p.Stacks[path]; pair[0] != nil && pair[1] != nil {
			pair[0] = stackdiff.Renumbered(pair[0], p.Patch)
			paths, pairs = append(paths, path), append(pairs, pair)
		}
	}
	return paths, pairs
}

// flameHTML holds as many frames as fit in budget bytes, for flame.js to draw. It is empty without call trees.
func flameHTML(p compare.Pipeline, budget int) template.HTML {
	const nameWidth, smallestFrame, filesNamed = 200, len("0,0,0,0 "), 10
	paths, pairs := examinedFiles(p)
	if len(pairs) == 0 {
		return ""
	}
	var names, frames strings.Builder
	numbers := map[string]int{}
	for i, frame := range flame.Graph(pairs, 1+budget/smallestFrame) {
		if i > 0 && names.Len()+frames.Len() >= budget {
			break
		}
		if _, known := numbers[frame.Name]; !known {
			numbers[frame.Name] = len(numbers)
			names.WriteString(escaped(shortName(OneLine(frame.Name), nameWidth)) + "\n")
		}
		fmt.Fprintf(&frames, "%d,%d,%d,%d ",
			frame.Parent, numbers[frame.Name], frame.Total[1], frame.Total[1]-frame.Total[0])
	}
	covered := prosef("Call stacks, summed over %d of %s: %s. Callers are above what they call. "+
		"A call too small for the page counts in its caller.",
		len(paths), Plural(max(p.FilesCompared, len(paths)), "file"), listNames(paths, filesNamed))
	return `<p class="quiet">` + covered.HTML() + template.HTML(fmt.Sprintf(
		`</p><div class="flame" data-names="%s" data-frames="%s">`+
			`<p class="quiet">The graph needs JavaScript.</p></div>`,
		names.String(), strings.TrimSpace(frames.String())))
}
