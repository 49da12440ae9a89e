package reports

import (
	"slices"
	"strings"

	"tracker/analysis/compare"
)

// warningNotes gives a warning once for all the pipelines that have it.
func warningNotes(c *compare.Comparison) (notes []note) {
	type warning struct {
		text string
		rank rank
	}
	var distinct []warning
	pipelines := map[warning][]string{}
	for _, text := range c.Warnings {
		w := warning{text, rankCaveat}
		if slices.Contains(c.MinorWarnings, text) {
			w.rank = rankDetail
		}
		for _, p := range c.Pipelines {
			if rest, found := strings.CutPrefix(text, p.Name+": "); found {
				w.text = rest
				pipelines[w] = append(pipelines[w], p.Name)
				break
			}
		}
		if !slices.Contains(distinct, w) {
			distinct = append(distinct, w)
		}
	}
	for _, w := range distinct {
		text := joinProse([]prose{listNames(pipelines[w], fewShown), autoQuote(w.text)}, ": ")
		notes = append(notes, note{"Warning", text, w.rank})
	}
	return notes
}
