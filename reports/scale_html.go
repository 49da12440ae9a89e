package reports

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"tracker/analysis/compare"
	"tracker/analysis/growth"
	"tracker/reports/page"
)

var (
	//go:embed scale.html
	scaleSource string
	//go:embed scale.css
	scaleStyle string
)

// WriteScalingHTML renders the result of tracker scale as one page that needs no other file.
func WriteScalingHTML(w io.Writer, s *growth.Scaling) error {
	body := template.Must(template.New("scale").Funcs(TemplateFuncs).Funcs(template.FuncMap{
		"headlines": scalingHeadlines, "caption": scalingCaption, "sides": sidesOf,
		"describeToolchain": describeToolchain,
		"overview":          growthOverview, "sizeRows": sizeRows, "plot": newGrowthPlot, "outcome": curveOutcome,
		"curveTone": curveTone, "law": law, "cost": func(n int64) string { return Millions(&n) },
		"firstFunctions": firstOf[compare.Function], "firstParts": firstOf[growth.Part],
		"unit":      func() string { return strings.TrimSuffix(CostName(s.Metric), " executed") },
		"partNames": partNames, "functionNames": functionNames,
	}).Parse(scaleSource))
	var names []string
	for _, c := range s.Curves() {
		names = append(names, OneLine(c.Name))
	}
	return page.Page{
		Title: strings.Join(names, " → ") + " · growth", Style: template.CSS(scaleStyle),
	}.Write(w, body, s)
}

func curveTone(c *growth.Curve) tone {
	switch {
	case c.Failure() != nil, c.Exponential:
		return toneUp
	case c.Superlinear:
		return toneWarn
	}
	return toneFlat
}

// The edges of the plotting area, within a view box of 480 by 320.
const (
	plotLeft, plotRight = 56.0, 456.0
	plotTop, plotBottom = 24.0, 272.0
)

// A growthPlot is cost against size on logarithmic axes, in the view box's coordinates.
type growthPlot struct {
	Left, Right, Top, Bottom float64
	Sizes, Costs             []plotMark
	Lines                    []plotLine
	Linear                   string // the points of a line of slope 1
}

type plotMark struct {
	X, Y   float64
	Label  string
	Hollow bool
}

type plotLine struct {
	Class   string
	Points  string
	Dots    []plotMark
	Failure *plotMark
}

// A logAxis maps a range of values to a range of coordinates.
type logAxis struct{ low, high, from, to float64 }

func (a logAxis) at(value float64) float64 {
	part := 0.5
	if a.high > a.low {
		part = math.Log(value/a.low) / math.Log(a.high/a.low)
	}
	return math.Round(10*(a.from+part*(a.to-a.from))) / 10
}

func plottable(p growth.SizeCost) bool { return p.Cost != nil && *p.Cost > 0 }

// newGrowthPlot returns nil if there is no cost to show.
func newGrowthPlot(g growth.Family) *growthPlot {
	var sizes, costs []float64
	var first *growth.SizeCost
	for _, c := range g.Curves() {
		for _, p := range c.Points {
			sizes = append(sizes, float64(p.Size))
			if plottable(p) {
				costs = append(costs, float64(*p.Cost))
				if first == nil {
					first = &p
				}
			}
		}
	}
	if first == nil {
		return nil
	}
	sizes = slices.Compact(slices.Sorted(slices.Values(sizes)))
	largest := slices.Max(sizes)
	linearEnd := float64(*first.Cost) * largest / float64(first.Size)
	ticks := enclosingTicks(slices.Min(costs), max(slices.Max(costs), linearEnd))
	x := logAxis{sizes[0], largest, plotLeft + 16, plotRight - 16}
	y := logAxis{ticks[0], slices.Max(ticks), plotBottom, plotTop}

	plot := &growthPlot{Left: plotLeft, Right: plotRight, Top: plotTop, Bottom: plotBottom}
	plot.Linear = fmt.Sprint(x.at(float64(first.Size)), y.at(float64(*first.Cost)),
		x.at(largest), y.at(linearEnd))
	for _, size := range sizes {
		const labelWidth = 36
		if last := len(plot.Sizes) - 1; last < 0 || x.at(size)-plot.Sizes[last].X >= labelWidth {
			plot.Sizes = append(plot.Sizes, plotMark{X: x.at(size), Label: humanize.Commaf(size)})
		}
	}
	for _, tick := range ticks {
		label := strings.ReplaceAll(humanize.SIWithDigits(tick, 0, ""), " ", "")
		plot.Costs = append(plot.Costs, plotMark{Y: y.at(tick), Label: label})
	}
	for _, side := range sidesOf(g) {
		plot.Lines = append(plot.Lines, newPlotLine(side, x, y))
	}
	return plot
}

func newPlotLine(side labelledCurve, x, y logAxis) plotLine {
	line := plotLine{Class: strings.ToLower(side.Label)}
	for _, p := range side.Points {
		if plottable(p) {
			dot := plotMark{
				X: x.at(float64(p.Size)), Y: y.at(float64(*p.Cost)), Hollow: p.IRChanged != nil && !*p.IRChanged,
			}
			dot.Label = fmt.Sprintf("%s: %s at N = %d", side.Label, Millions(p.Cost), p.Size)
			line.Dots = append(line.Dots, dot)
			line.Points += fmt.Sprint(dot.X, dot.Y, " ")
		}
	}
	if failure := side.Failure(); failure != nil {
		line.Failure = &plotMark{X: x.at(float64(failure.Size)), Y: plotTop, Label: string(failure.Status)}
	}
	return line
}

// enclosingTicks returns two or more round values that enclose a range. low must be at least 1.
func enclosingTicks(low, high float64) (ticks []float64) {
	steps := []float64{1, 2, 5}
	if high/low > 300 {
		steps = steps[:1]
	}
	for decade := 1.0; ; decade *= 10 {
		for _, step := range steps {
			if step*decade <= low {
				ticks = nil
			}
			ticks = append(ticks, step*decade)
			if step*decade >= high && len(ticks) > 1 {
				return ticks
			}
		}
	}
}
