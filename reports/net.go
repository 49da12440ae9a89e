package reports

import (
	"slices"

	"tracker/analysis/compare"
	"tracker/measure"
)

// showNet adds a column for the change net of layout, unless that is the exact change in every row.
// There is one change for each row, and then for any total.
func (s *section) showNet(decimals int, changes []compare.Change) {
	if !slices.ContainsFunc(changes, compare.Change.IsNet) {
		return
	}
	at := slices.Index(s.columns, changeColumn)
	s.columns = slices.Replace(s.columns, at, at+1, column{"Exact", true, true}, column{title: "Net", numeric: true})
	for i, c := range changes {
		cells := &s.total
		if i < len(s.rows) {
			cells = &s.rows[i]
		}
		net := (*cells)[at]
		if c.Net != nil {
			net.text, net.value = prose(percentTo(decimals, &c.Net.Percent)), &c.Net.Percent
		}
		(*cells)[at].tone = ""
		*cells = slices.Insert(*cells, at+1, net)
	}
}

// netLegend is empty if no table has a column for the net change.
func netLegend(c *compare.Comparison) prose {
	for _, p := range c.Pipelines {
		if p.Geomean().IsNet() {
			return ". Exact is the change in counts; Net leaves out what moved addresses explain, and is what is judged"
		}
	}
	return ""
}

// outcome is a verdict in words. It does not call a real change unchanged, though that is below the limits.
func outcome(verdict compare.Verdict, unit measure.Unit, geomean compare.Change) string {
	if verdict != compare.Unchanged || !geomean.Significant {
		return string(verdict)
	}
	words := map[bool]string{true: "slightly slower", false: "slightly faster"}
	if unit != measure.Events && unit != measure.Nanoseconds {
		words = map[bool]string{true: "slightly larger", false: "slightly smaller"}
	}
	return words[*geomean.Judged().Percent > 0]
}

// netOfLayout follows a figure that is not the exact one.
func netOfLayout(c compare.Change) prose {
	if c.IsNet() {
		return ", net of layout"
	}
	return ""
}
