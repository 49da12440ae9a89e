package reports

import (
	"slices"

	"tracker/analysis/compare"
	"tracker/measure"
)

var (
	exactColumn = detailColumn("Exact")
	netColumn   = column{title: "Net", numeric: true, key: true}
)

// showNet adds a column for the change net of layout, unless that is the exact change in every row.
// There is one change for each row, and then for any total.
func (s *section) showNet(decimals int, changes []compare.Change) {
	if !slices.ContainsFunc(changes, compare.Change.IsNet) {
		return
	}
	at := slices.Index(s.columns, changeColumn)
	s.columns = slices.Replace(s.columns, at, at+1, exactColumn, netColumn)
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

// withoutExact keeps the net change alone.
func (s section) withoutExact() section {
	if i := slices.Index(s.columns, exactColumn); i >= 0 {
		s = s.withoutColumn(i)
		s.columns[i] = changeColumn
	}
	return s
}

func hasNetChange(c *compare.Comparison) bool {
	return slices.ContainsFunc(c.Pipelines, func(p compare.Pipeline) bool { return p.Geomean().IsNet() })
}

// exactLegend follows the legend, where tables have a column for the exact change.
func exactLegend(c *compare.Comparison) prose {
	if hasNetChange(c) && !isOneFile(c) {
		return " Exact is the change in the counts themselves."
	}
	return ""
}

// outcome is a verdict in words. It does not call a real change unchanged, though that is below the limits.
func outcome(verdict compare.Verdict, c *compare.Comparison, geomean compare.Change) string {
	if verdict != compare.Unchanged || !geomean.Significant {
		return string(verdict)
	}
	words := map[bool]string{true: "slightly slower", false: "slightly faster"}
	if c.Unit != measure.Events && c.Unit != measure.Nanoseconds || c.Metric == measure.Allocations.Name {
		words = map[bool]string{true: "slightly larger", false: "slightly smaller"}
	}
	return words[*geomean.Judged().Percent > 0]
}
