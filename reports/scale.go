package reports

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"tracker/analysis/compare"
	"tracker/analysis/growth"
	"tracker/measure"
)

const (
	// With more than familiesInFull families, the text report details only those with a finding.
	familiesInFull = 4
	partsShown     = 3
)

func (f Format) WriteScaling(w io.Writer, s *growth.Scaling) error {
	if f == JSON {
		return WriteJSON(w, s)
	}
	var r textReport
	for _, line := range scalingHeadlines(s) {
		r.line("%s", OneLine(line))
	}
	var sides [][]string
	for _, side := range sidesOf(s.Family) {
		sides = append(sides, []string{side.Role + ":", side.Name, describeToolchain(side.Toolchain)})
	}
	r.WriteString("\n" + Table("", sides...))
	r.line("%s.", scalingCaption(s))
	if len(s.Families) > familiesInFull {
		r.WriteString("\n" + Table("ll"+strings.Repeat("r", len(sides)), growthOverview(s)...))
	}
	for _, g := range s.Families {
		if len(s.Families) <= familiesInFull || hasFinding(s, g) {
			r.growth(g)
		}
	}
	return r.writeTo(w)
}

func partNames(parts []growth.Part, width int) shortener {
	return shortenerOf(parts, width, func(p growth.Part) string { return p.Name })
}

func functionNames(functions []compare.Function, width int) shortener {
	return shortenerOf(functions, width, func(f compare.Function) string { return f.Name })
}

func (r *textReport) growth(g growth.Family) {
	r.line("\n%s under %s: %s\n", g.Name, OneLine(g.Pipeline), OneLine(g.Shape))
	r.WriteString(Table("r"+strings.Repeat("rrl", len(g.Curves())), sizeRows(g)...))
	for _, side := range sidesOf(g) {
		r.line("%s: %s.", side.Label, OneLine(curveSummary(side.Curve)))
		if failure := side.Failure(); failure != nil {
			r.line("    %s", strings.ReplaceAll(Sanitize(failure.Message), "\n", "\n    "))
		}
	}
	if c := g.Latest(); c.Superlinear && len(c.Functions) > 0 {
		rows := [][]string{{"Share", "Growth", "Functions that grow most on " + c.Name}}
		shorten := partNames(firstOf(partsShown, c.Functions), sentenceWidth)
		for _, f := range firstOf(partsShown, c.Functions) {
			name := shorten(f.Name)
			if len(f.RanUnder) > 0 {
				name += "; ran under " + listNames(f.RanUnder, 1).plain(cellWidth)
			}
			rows = append(rows, []string{share(f.Percent), law(f.Exponent, f.Base), name})
		}
		r.WriteString("\n" + Table("rr", rows...))
	}
	if d := g.Difference; d != nil && len(d.Functions) > 0 {
		rows := [][]string{{"Old", "New", fmt.Sprint("Functions that changed most at N = ", d.Size)}}
		shorten := functionNames(firstOf(partsShown, d.Functions), sentenceWidth)
		for _, f := range firstOf(partsShown, d.Functions) {
			rows = append(rows, []string{Millions(f.From), Millions(f.To), shorten(f.Name)})
		}
		r.WriteString("\n" + Table("rr", rows...))
	}
}

type labelledCurve struct {
	Label string // beside its figures
	Role  string // beside its name
	*growth.Curve
}

func sidesOf(g growth.Family) (sides []labelledCurve) {
	if g.From == nil || g.To == nil {
		return []labelledCurve{{"Cost", "Toolchain", g.Latest()}}
	}
	return []labelledCurve{{"Old", "Old", g.From}, {"New", "New", g.To}}
}

func scalingCaption(s *growth.Scaling) string {
	return fmt.Sprintf("%s, without start-up%s", capitalised(CostName(s.Metric)), CountedWith(s.Counter))
}

func hasFinding(s *growth.Scaling, g growth.Family) bool {
	return slices.ContainsFunc(s.Findings, func(f compare.Finding) bool {
		return f.Benchmark == g.Name && f.Pipeline == g.Pipeline
	})
}

// scalingHeadlines say what grows faster than before, and what faster than linearly.
func scalingHeadlines(s *growth.Scaling) (lines []string) {
	for _, f := range s.Findings {
		lines = append(lines, growthFinding(f))
	}
	worse := slices.ContainsFunc(s.Findings, func(f compare.Finding) bool { return f.Worse })
	compared := func(g growth.Family) bool { return g.Difference != nil && g.Difference.ToExponent != nil }
	// The old side may have hidden the same exponential beneath other work, or may not have had it.
	inDoubt := slices.ContainsFunc(s.Families, func(g growth.Family) bool {
		return g.Difference != nil && g.Difference.ToBase != nil && g.Difference.FromBase == nil
	})
	if s.From != nil && s.To != nil && !worse && !inDoubt && slices.ContainsFunc(s.Families, compared) {
		lines = append(lines, "Nothing grows faster than before.")
	}
	var exponential, superlinear, unknown []string
	for _, g := range s.Families {
		if c := g.Latest(); c.Exponential {
			exponential = append(exponential, g.Name+" ("+describeBase(*c.Base)+")")
		} else if c.Superlinear {
			superlinear = append(superlinear, g.Name+" ("+law(c.Exponent, nil)+")")
		} else if c.Exponent == nil || c.Failure() != nil {
			unknown = append(unknown, g.Name+" ("+curveOutcome(c)+")")
		}
	}
	if len(exponential) > 0 {
		lines = append(lines, "Exponential on "+s.Latest().Name+": "+strings.Join(exponential, ", ")+".")
	}
	if len(superlinear) > 0 {
		lines = append(lines, "Faster than linear on "+s.Latest().Name+": "+strings.Join(superlinear, ", ")+".")
	}
	if len(unknown) > 0 {
		lines = append(lines, "Growth unknown on "+s.Latest().Name+": "+strings.Join(unknown, ", ")+".")
	}
	if len(exponential)+len(superlinear)+len(unknown) == 0 {
		lines = append(lines, "Nothing grows faster than linearly on "+s.Latest().Name+".")
	}
	return lines
}

func growthFinding(f compare.Finding) string {
	verdict, side := "Better", "old"
	if f.Worse {
		verdict, side = "Worse", "new"
	}
	if f.Subject == compare.OfFailure {
		return fmt.Sprintf("%s: %s ends in %s on the %s side only.", verdict, f.File, statusNouns[f.Status], side)
	}
	var where []string
	if f.Cause.Pass != nil {
		where = append(where, f.Cause.Pass.Name)
	}
	if fn := f.Cause.Function; fn != nil && fn.ToCalls+fn.FromCalls > 0 { // stubs have no calls
		where = append(where, shortName(fn.Name, sentenceWidth))
	}
	if len(where) == 0 {
		return fmt.Sprintf("%s: %s.", verdict, f.Message)
	}
	return fmt.Sprintf("%s: %s; look at %s.", verdict, f.Message, strings.Join(where, " and "))
}

var statusNouns = map[measure.Status]string{
	measure.Error: "an error", measure.Crash: "a crash", measure.Timeout: "a timeout",
}

func law(exponent, base *float64) string { return cmp.Or(growth.Law(exponent, base), Absent) }

// describeBase gives a base near 1 as the step in N that doubles the cost.
func describeBase(base float64) string {
	if step := math.Ln2 / math.Log(base); step >= 2 {
		return fmt.Sprintf("%s, about 2x each time N grows by %.0f", law(nil, &base), step)
	}
	return fmt.Sprintf("%s, about %gx each time N grows by 1", law(nil, &base), math.Round(10*base)/10)
}

// curveOutcome gives the growth, and what cut the curve short.
func curveOutcome(c *growth.Curve) string {
	var parts []string
	if c.Exponential {
		parts = append(parts, "exponential")
	}
	if c.Exponent != nil {
		parts = append(parts, law(c.Exponent, c.Base))
	}
	if c.GaveUpAt != nil {
		parts = append(parts, fmt.Sprint("gave up at N = ", *c.GaveUpAt))
	}
	if failure := c.Failure(); failure != nil {
		parts = append(parts, fmt.Sprintf("%s at N = %d", failure.Status, failure.Size))
	}
	if len(parts) == 0 {
		return "too small to tell"
	}
	return strings.Join(parts, ", ")
}

func curveSummary(c *growth.Curve) string {
	var where []string
	for _, parts := range [][]growth.Part{c.Passes, c.Functions} {
		if len(parts) > 0 {
			where = append(where, fmt.Sprintf("%s (%s)",
				shortName(parts[0].Name, sentenceWidth), ShareOf(parts[0].Percent, "the cost")))
		}
	}
	if len(where) == 0 {
		return curveOutcome(c)
	}
	summary := curveOutcome(c) + "; most of all in " + strings.Join(where, " and ")
	if len(c.Functions) > 0 && len(c.Functions[0].RanUnder) > 0 {
		callers := c.Functions[0].RanUnder
		summary += ", which ran under " + listNames(callers, len(callers)).plain(sentenceWidth)
	}
	return summary
}

// growthOverview is a table of all families, its heading first.
func growthOverview(s *growth.Scaling) [][]string {
	heading := []string{"Family", "Pipeline"}
	for _, side := range sidesOf(s.Family) {
		heading = append(heading, side.Label)
	}
	rows := [][]string{append(heading, "Grows most")}
	for _, g := range s.Families {
		row := []string{g.Name, g.Pipeline}
		for _, c := range g.Curves() {
			row = append(row, curveOutcome(c))
		}
		pass := ""
		if c := g.Latest(); c.Superlinear && len(c.Passes) > 0 {
			pass = c.Passes[0].Name
		}
		rows = append(rows, append(row, pass))
	}
	return rows
}

// sizeRows is a table of one family's sizes, its heading first.
func sizeRows(g growth.Family) [][]string {
	heading := []string{"N"}
	var sizes []growth.SizeCost
	for _, side := range sidesOf(g) {
		heading = append(heading, side.Label, "Exponent", "IR")
		if len(side.Points) > len(sizes) {
			sizes = side.Points
		}
	}
	twoSides := len(g.Curves()) == 2
	if twoSides {
		heading = append(heading, "Outputs")
	}
	rows := [][]string{heading}
	for i, point := range sizes {
		row := []string{strconv.Itoa(point.Size)}
		for _, c := range g.Curves() {
			row = append(row, sizeCells(c, i)...)
		}
		if twoSides {
			row = append(row, either(point.OutputChanged, "differ", "same"))
		}
		rows = append(rows, row)
	}
	return rows
}

func sizeCells(c *growth.Curve, i int) []string {
	if i >= len(c.Points) {
		return []string{Absent, Absent, Absent}
	}
	p := c.Points[i]
	if p.Status != measure.OK {
		return []string{string(p.Status), Absent, Absent}
	}
	ir := either(p.IRChanged, "changed", "unchanged")
	if p.IRChanged != nil && *p.IRBefore != *p.IRAfter {
		ir = fmt.Sprintf("%d → %d", *p.IRBefore, *p.IRAfter)
	}
	return []string{Millions(p.Cost), formatOr(p.Exponent, "%.2f", Absent), ir}
}
