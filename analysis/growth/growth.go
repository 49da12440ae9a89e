// Package growth finds how cost grows with the size of an input. It does no I/O.
package growth

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"tracker/analysis/compare"
	"tracker/measure"
)

const (
	// Superlinear is the exponent above which growth counts as faster than
	// linear. N log N stays under it from N = 150.
	Superlinear = 1.2
	// DefaultExponentLimit is the rise of an exponent that matters.
	DefaultExponentLimit = 0.25
	// MinNetCost is the least cost that has an exponent, in instructions or bytes. It is about the cost
	// of the one-time initialization that the empty input does not trigger.
	MinNetCost = 200e3
)

// A Scaling says how cost grows with the size of some inputs.
type Scaling struct {
	// Family repeats the first of Families, for the common case of a single one.
	Family
	Counter       string            `json:"counter"`
	Metric        string            `json:"stat"` // what a cost is: instructions or peak memory
	ExponentLimit float64           `json:"limit_exponent"`
	Findings      []compare.Finding `json:"findings"`
	Warnings      []string          `json:"warnings"`
	Families      []Family          `json:"families"`
}

// A Family is one family or generator under one pipeline. A side that was not named is nil.
type Family struct {
	Name      string `json:"name"`
	Shape     string `json:"shape"`
	ControlOf string `json:"control_of,omitempty"`
	Pipeline  string `json:"pipeline"`
	From      *Curve `json:"from"`
	To        *Curve `json:"to"`
	// Difference is nil unless some size finished on both sides.
	Difference *Difference `json:"difference"`
}

// Curves returns the sides that were named, the old one first.
func (g Family) Curves() []*Curve {
	return slices.DeleteFunc([]*Curve{g.From, g.To}, func(c *Curve) bool { return c == nil })
}

// Latest returns the new side, or else the only one.
func (g Family) Latest() *Curve { return cmp.Or(g.To, g.From) }

// A Curve is one side's cost at rising sizes, up to its first failure.
type Curve struct {
	compare.Toolchain
	Startup *int64     `json:"startup"`
	Points  []SizeCost `json:"points"`
	// Exponent is that of the largest size that finished.
	Exponent    *float64 `json:"exponent"`
	Superlinear bool     `json:"superlinear"`
	// Exponential reports whether the largest sizes show that the cost grows as Base^N. Base is nil otherwise.
	Exponential bool     `json:"exponential"`
	Base        *float64 `json:"base"`
	// GaveUpAt is the size from which the pipeline no longer does what it did to smaller inputs.
	GaveUpAt *int `json:"gave_up_at"`
	// Passes and Functions are those most responsible for the growth, first to last.
	Passes    []Part `json:"passes"`
	Functions []Part `json:"functions"`
}

// Failure returns the point that ended the curve, or nil.
func (c *Curve) Failure() *SizeCost {
	if last := &c.Points[len(c.Points)-1]; last.Status != measure.OK {
		return last
	}
	return nil
}

// A SizeCost is one size on one side.
type SizeCost struct {
	Size    int            `json:"size"`
	Status  measure.Status `json:"status"`
	Message string         `json:"message,omitempty"`
	// These two are net of start-up. Cost is in the scaling's metric.
	Cost         *int64 `json:"cost"`
	Instructions *int64 `json:"instructions"`
	// Exponent is the slope from the size before, on logarithmic axes.
	Exponent  *float64 `json:"exponent"`
	IRChanged *bool    `json:"ir_changed"`
	IRBefore  *int64   `json:"ir_instructions_before"`
	IRAfter   *int64   `json:"ir_instructions_after"`
	// OutputChanged compares the two sides. It is nil where only the spelling may differ.
	OutputChanged *bool `json:"output_changed"`
}

// A Difference compares the sides at the largest size that finished on both.
type Difference struct {
	Size int `json:"size"`
	compare.Change
	FromExponent  *float64 `json:"from_exponent"`
	ToExponent    *float64 `json:"to_exponent"`
	FromBase      *float64 `json:"from_base"` // nil unless the sizes up to this one show exponential growth
	ToBase        *float64 `json:"to_base"`
	OutputChanged *bool    `json:"output_changed"`
	// These list what changed significantly, and functions that are called far more or less often.
	Passes    []compare.Pass     `json:"passes"`
	Functions []compare.Function `json:"functions"`
}

// New computes the exponents, and makes a finding of each change that exceeds the limit.
func New(measured []measure.Growth, metric measure.Metric, exponentLimit float64, rules compare.Rules) *Scaling {
	s := &Scaling{Metric: metric.Name, ExponentLimit: exponentLimit, Findings: []compare.Finding{}, Warnings: []string{}}
	for _, subject := range measured {
		g := Family{Name: subject.Name, Shape: subject.Shape, ControlOf: subject.ControlOf, Pipeline: subject.Pipeline}
		g.From, g.To = newCurve(subject.Curves[0], metric), newCurve(subject.Curves[1], metric)
		if g.From != nil && g.To != nil {
			g.compareSides(subject.Curves, metric)
			s.Findings = append(s.Findings, g.findings(exponentLimit, metric)...)
		}
		s.Families = append(s.Families, g)
		s.Warnings = append(s.Warnings, g.warnings()...)
		if hasCauses(metric) {
			s.Warnings = append(s.Warnings, namingWarnings(subject)...)
		}
		if subject.OnlyOpt {
			s.Warnings = append(s.Warnings, fmt.Sprintf("%s: %s measures opt alone. For the front end and "+
				"the back end too, give --pipeline clang.", g.Name, g.Pipeline))
		}
	}
	s.Family = s.Families[0]
	s.Counter = cmp.Or(measured[0].Curves[:]...).Side.Sets[0].Counter
	rules.MarkAccepted(s.Findings)
	slices.SortStableFunc(s.Findings, compare.WorseFirst)
	if s.From != nil && s.To != nil {
		s.Warnings = append(s.Warnings, compare.ToolchainWarnings(s.From.Toolchain, s.To.Toolchain, false)...)
	}
	return s
}

// ForGate returns the part of a scaling that counts at the gate.
func (s *Scaling) ForGate() compare.Addendum {
	more := compare.Addendum{Findings: s.Findings, Warnings: s.Warnings}
	for _, g := range s.Families {
		if g.To.Exponent == nil && (g.To.Failure() != nil || g.To.Startup == nil) {
			more.Doubts = append(more.Doubts,
				fmt.Sprintf("the growth of %s could not be measured on the new side; tracker scale shows why", g.Name))
		} else if g.undercutsStartup() {
			more.Doubts = append(more.Doubts,
				fmt.Sprintf("the growth of %s is unknown, because a size costs less than start-up", g.Name))
		}
	}
	return more
}

// Unusable returns an error if the tools rejected every input. A hang or a crash is a result.
func (s *Scaling) Unusable() error {
	for _, g := range s.Families {
		if slices.ContainsFunc(g.Curves(), func(c *Curve) bool { return c.Points[0].Status != measure.Error }) {
			return nil
		}
	}
	return fmt.Errorf("the pipeline %s refuses even the smallest input, for the reason in the report; "+
		"if a generator prints C or C++, say so with --language", s.Pipeline)
}

// hasCauses is false for a metric that the instructions of passes and functions do not explain.
func hasCauses(metric measure.Metric) bool { return metric.Is(measure.Instructions) }

func newCurve(measured *measure.Curve, metric measure.Metric) *Curve {
	if measured == nil {
		return nil
	}
	c := &Curve{Toolchain: compare.Describe(measured.Side), Startup: metric.Of(measured.Empty.Measurement)}
	for i, m := range measured.Sizes {
		p := SizeCost{
			Size: m.Size, Status: m.Status, Message: m.Message,
			IRChanged: m.IRChanged, IRBefore: m.IRBefore, IRAfter: m.IRAfter,
		}
		if m.Status == measure.OK && c.Startup != nil {
			p.Cost = new(*metric.Of(m.Measurement) - *c.Startup)
			p.Instructions = new(*m.Instructions - *measured.Empty.Instructions)
		}
		if i > 0 && c.GaveUpAt == nil && p.doesLessThan(c.Points[i-1]) {
			c.GaveUpAt = &m.Size
		}
		c.Points = append(c.Points, p)
	}
	if c.Startup != nil && !undercutsStartup(c.Points) {
		for i := 1; i < len(measured.Finished()); i++ {
			before, p := c.Points[i-1], &c.Points[i]
			p.Exponent = exponent(before.Size, p.Size, *before.Cost, *p.Cost, MinNetCost)
			c.Exponent = p.Exponent
		}
	}
	c.Superlinear = c.Exponent != nil && *c.Exponent > Superlinear
	c.Base = baseOf(c.Points)
	c.Exponential = c.Base != nil
	if hasCauses(metric) {
		c.Passes, c.Functions = contributors(measured, c.Superlinear, c.Exponential)
	}
	return c
}

// undercutsStartup reports whether a size costs clearly less than start-up. Too
// much is then taken from every size, which makes any growth look steeper.
func undercutsStartup(points []SizeCost) bool {
	return slices.ContainsFunc(points, func(p SizeCost) bool {
		return p.Cost != nil && *p.Cost < -MinNetCost
	})
}

func exponent(smallSize, largeSize int, small, large, minCost int64) *float64 {
	if min(small, large) < minCost {
		return nil
	}
	return new(math.Log(float64(large)/float64(small)) / math.Log(float64(largeSize)/float64(smallSize)))
}

// doesLessThan also looks at the number of instructions, because a pass that
// gives up on the code may still add attributes.
func (p SizeCost) doesLessThan(smaller SizeCost) bool {
	if p.IRChanged == nil || smaller.IRChanged == nil {
		return false
	}
	return *smaller.IRChanged && !*p.IRChanged || *smaller.IRAfter != *smaller.IRBefore && *p.IRAfter == *p.IRBefore
}

func (g *Family) compareSides(measured [2]*measure.Curve, metric measure.Metric) {
	shared := min(len(measured[0].Finished()), len(measured[1].Finished()))
	for i := range shared {
		from, to := measured[0].Sizes[i], measured[1].Sizes[i]
		changed := measure.OutputChanged(from.Measurement, to.Measurement)
		if changed == nil {
			continue
		}
		// Each release prints IR its own way, so across releases only a change of opcodes counts.
		twoReleases := measure.Release(g.From.Version) != measure.Release(g.To.Version)
		if *changed && twoReleases && from.IRAfter != nil && maps.Equal(from.Opcodes, to.Opcodes) {
			continue
		}
		g.From.Points[i].OutputChanged, g.To.Points[i].OutputChanged = changed, changed
	}
	if shared == 0 {
		return
	}
	from, to := g.From.Points[shared-1], g.To.Points[shared-1]
	g.Difference = &Difference{
		Size: to.Size, Change: compare.NewChange(from.Cost, to.Cost),
		FromExponent: from.Exponent, ToExponent: to.Exponent, OutputChanged: to.OutputChanged,
		FromBase: baseOf(g.From.Points[:shared]), ToBase: baseOf(g.To.Points[:shared]),
	}
	if hasCauses(metric) {
		g.Difference.explain(measured[0].Sizes[shared-1], measured[1].Sizes[shared-1])
	}
}

func (g Family) findings(limit float64, metric measure.Metric) (all []compare.Finding) {
	last := min(len(g.From.Points), len(g.To.Points)) - 1
	old, next := g.From.Points[last], g.To.Points[last]
	if f, found := compare.Failure(old.Status, next.Status, old.Message, next.Message); found {
		f.Pipeline, f.Benchmark, f.File = g.Pipeline, g.Name, fmt.Sprintf("%s at N = %d", g.Name, next.Size)
		all = append(all, f)
	}
	d := g.Difference
	if d == nil || d.From == nil || d.To == nil || g.undercutsStartup() {
		return all
	}
	worse, changed := g.growthChanged(limit)
	if !changed {
		return all
	}
	from, to := Law(d.FromExponent, d.FromBase), Law(d.ToExponent, d.ToBase)
	grows := "grows as "
	if d.ToBase != nil {
		grows = "grows exponentially, as "
	}
	if d.FromBase != nil && d.ToBase == nil {
		from = "exponential, " + from
	}
	message := fmt.Sprintf("%s %s (it was %s), and costs %.3g times as much at N = %d",
		g.Name, grows+to, from, float64(*d.To)/float64(*d.From), d.Size)
	if d.FromExponent == nil {
		message = fmt.Sprintf("%s %s, and cost too little for an exponent before", g.Name, grows+to)
	} else if d.ToExponent == nil {
		message = fmt.Sprintf("%s costs too little for an exponent (it was %s)", g.Name, from)
	}
	if metric.Is(measure.PeakMemory) {
		message = "in peak memory, " + message
	}
	if d.OutputChanged != nil && *d.OutputChanged {
		message += ", with a different output"
	}
	return append(all, compare.Finding{
		Subject: compare.OfGrowth, Metric: metric.Name, Worse: worse, Pipeline: g.Pipeline, Benchmark: g.Name,
		Percent: d.Percent, Cause: compare.CauseOf(d.Change, d.Passes, d.Functions), Message: message,
	})
}

func (g Family) undercutsStartup() bool {
	return slices.ContainsFunc(g.Curves(), func(c *Curve) bool { return undercutsStartup(c.Points) })
}

// growthChanged compares the sides' growth at the size of g.Difference.
func (g Family) growthChanged(limit float64) (worse, changed bool) {
	d := g.Difference
	shared := 1 + slices.IndexFunc(g.To.Points, func(p SizeCost) bool { return p.Size == d.Size })
	fromPoints, toPoints := g.From.Points[:shared], g.To.Points[:shared]
	costsMore := *d.To > *d.From
	if d.FromBase != nil && d.ToBase != nil {
		from, to := math.Log(*d.FromBase), math.Log(*d.ToBase)
		// The exponent of base^N is N ln(base), so the limit applies to that.
		rise := (to - from) * float64(d.Size)
		// Other work moves a base too, but not this far.
		isClear := max(from, to) > maxRateRatio*min(from, to)
		return rise > 0, math.Abs(rise) > limit && (isClear || (rise > 0) == costsMore)
	}
	from, to := orLinear(d.FromExponent), orLinear(d.ToExponent)
	switch rise := to - from; {
	// A cheaper linear part also raises an exponent, and is no regression.
	case math.Abs(rise) > limit && (rise > 0) == costsMore && max(from, to) > Superlinear:
		return rise > 0, true
	case d.ToBase != nil:
		return true, isPowerWithout(fromPoints, toPoints)
	case d.FromBase != nil:
		return false, isPowerWithout(toPoints, fromPoints)
	}
	return false, false
}

// Law spells growth as 2.00^N if it has a base, or else as N^1.50. It is "" with neither.
func Law(exponent, base *float64) string {
	switch {
	case base != nil:
		// Large sizes have bases such as 1.0023, and need the digits after the zeros.
		decimals := max(2, 1-int(math.Floor(math.Log10(*base-1))))
		return fmt.Sprintf("%.*f^N", decimals, *base)
	case exponent != nil:
		return fmt.Sprintf("N^%.2f", *exponent)
	}
	return ""
}

// orLinear takes a cost that is too small for an exponent to be linear.
func orLinear(exponent *float64) float64 {
	if exponent == nil {
		return 1
	}
	return *exponent
}

func (g Family) warnings() (all []string) {
	for _, c := range g.Curves() {
		if c.GaveUpAt != nil {
			all = append(all, fmt.Sprintf("%s: on %s, %s stops doing its work at N = %d, "+
				"and a pass that gives up looks fast.", g.Name, c.Name, g.Pipeline, *c.GaveUpAt))
		}
		if c.Startup == nil && c.Points[0].Status == measure.OK {
			all = append(all, fmt.Sprintf("%s: on %s, %s fails on one empty function, "+
				"so start-up is unknown and no cost is given.", g.Name, c.Name, g.Pipeline))
		} else if undercutsStartup(c.Points) {
			all = append(all, fmt.Sprintf("%s: on %s, a size costs less than start-up, so the net costs are too low "+
				"to tell the growth; give larger --sizes.", g.Name, c.Name))
		} else if c.Exponent == nil && c.Failure() == nil {
			all = append(all, fmt.Sprintf("%s: on %s, the cost is too close to start-up for an exponent; "+
				"give larger --sizes.", g.Name, c.Name))
		}
		if !c.Exponential && orLinear(c.Exponent) > Steep && !isPower(samplesOf(c.Points)) {
			all = append(all, fmt.Sprintf("%s: on %s, these sizes do not tell whether %s is a power, a cliff "+
				"or exponential growth; give four or more evenly spaced --sizes where the cost rises steeply.",
				g.Name, c.Name, Law(c.Exponent, nil)))
		}
	}
	return all
}
