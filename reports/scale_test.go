package reports

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tracker/analysis/compare"
	"tracker/analysis/growth"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

const markupName = "<script>alert(1)</script>\x1b[2J"

// hangingScaling is quadratic on the old side, and hangs at the second size on the new.
func hangingScaling() *growth.Scaling {
	finished := func(size int, cost int64) growth.SizeCost {
		return growth.SizeCost{Size: size, Status: measure.OK, Cost: &cost, IRChanged: new(false), IRBefore: new(int64(9)), IRAfter: new(int64(9))}
	}
	g := growth.Family{
		Name: "generator", Shape: markupName, Pipeline: markupName,
		From: &growth.Curve{
			Toolchain: compare.Toolchain{Name: markupName}, Points: []growth.SizeCost{finished(10, 1e6), finished(20, 4e6)},
			Exponent: new(2.0), Superlinear: true, Functions: []growth.Part{{Name: markupName, Instructions: 3e6, Percent: 75}},
		},
		To: &growth.Curve{Points: []growth.SizeCost{finished(10, 1e6), {Size: 20, Status: measure.Timeout, Message: markupName}}},
	}
	return &growth.Scaling{Family: g, Families: []growth.Family{g}}
}

func TestGrowthAsTextShowsAHangAndObeysNoName(t *testing.T) {
	var text strings.Builder
	llvmtest.Must(t, Text.WriteScaling(&text, hangingScaling()))
	if got := text.String(); strings.Contains(got, "\x1b") || !strings.Contains(got, "Old: N^2.00") || !strings.Contains(got, "New: timeout at N = 20") {
		t.Errorf("got:\n%s", got)
	}
}

func (r reader) seesEachPointOfGrowthAndTheHang() {
	r.open("/scale")
	r.shows(".figures b", "N^2.00", "timeout at N = 20")
	r.shows("details[open] code", Sanitize(markupName))
	r.showsSoMany("circle.hollow", 3)
	r.shows(".curve text", "timeout")
}

func TestEveryPointLiesInsideThePlot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		curve, size := new(growth.Curve), 0
		for _, cost := range rapid.SliceOfN(rapid.Int64Range(-5, 1e13), 1, 6).Draw(t, "costs") {
			size += rapid.IntRange(1, 1e6).Draw(t, "step")
			curve.Points = append(curve.Points, growth.SizeCost{Size: size, Status: measure.OK, Cost: &cost})
		}
		plot := newGrowthPlot(growth.Family{To: curve})
		if plot == nil {
			return
		}
		for _, dot := range plot.Lines[0].Dots {
			if math.IsNaN(dot.X+dot.Y) || dot.X < plotLeft || dot.X > plotRight || dot.Y < plotTop || dot.Y > plotBottom {
				t.Fatalf("%+v is outside", dot)
			}
		}
	})
}

func TestExponentialGrowthIsNamedInTextAndOnThePage(t *testing.T) {
	s := hangingScaling()
	c := s.From
	c.Exponential, c.Base, c.Functions[0].Base = true, new(1.0116), new(1.012)
	s.From, s.To = nil, c
	s.Families[0] = s.Family
	var text, html strings.Builder
	llvmtest.Must(t, Text.WriteScaling(&text, s))
	llvmtest.Must(t, WriteScalingHTML(&html, s))
	for _, got := range []string{text.String(), html.String()} {
		for _, want := range []string{"Exponential on ", "about 2x each time N grows by 60", "exponential, 1.012^N"} {
			if !strings.Contains(got, want) || strings.Contains(got, "N^2.00") {
				t.Errorf("want %q, and no power, in:\n%s", want, got)
			}
		}
	}
}
