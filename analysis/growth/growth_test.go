package growth

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tracker/analysis/compare"
	"tracker/measure"
)

// curveOf has start-up, and these net costs at sizes that double from 100. A negative one is a timeout.
func curveOf(startup int64, net ...int64) *measure.Curve {
	point := func(size int, net int64) measure.SizeResult {
		if net < 0 {
			return measure.SizeResult{Size: size, Measurement: measure.Measurement{Status: measure.Timeout}}
		}
		return measure.SizeResult{Size: size, Measurement: measure.Measurement{
			Status: measure.OK, Instructions: new(startup + net), OutputHash: new(""), IRChanged: new(true), IRBefore: new(int64(9)), IRAfter: new(int64(5)),
		}}
	}
	c := &measure.Curve{Side: &measure.Side{Sets: []*measure.ResultSet{{}}}, Empty: point(0, 0)}
	for i, cost := range net {
		c.Sizes = append(c.Sizes, point(100<<i, cost))
	}
	return c
}

func scalingOf(from, to *measure.Curve, accept ...compare.Acceptance) *Scaling {
	subject := measure.Growth{Name: "family", Curves: [2]*measure.Curve{from, to}}
	return New([]measure.Growth{subject}, measure.Instructions, DefaultExponentLimit, compare.Rules{Accept: accept})
}

func TestAnExponentDoesNotDependOnStartup(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, startup := rapid.Float64Range(0.5, 4).Draw(t, "exponent"), rapid.Int64Range(1, 1e9).Draw(t, "start-up")
		got := scalingOf(nil, curveOf(startup, 5e5, 1e7, int64(1e7*math.Pow(2, want)), -1)).To.Exponent
		if math.Abs(*got-want) > 1e-6 {
			t.Fatalf("got %v", *got)
		}
	})
}

func TestOnlyWorseGrowthIsAWorseFinding(t *testing.T) {
	linear, quadratic := curveOf(3e7, 1e7, 2e7, 4e7), curveOf(2e7, 1e7, 4e7, 16e7)
	for name, c := range map[string]struct {
		from, to *measure.Curve
		subject  compare.Subject
		worse    bool
	}{
		"turns quadratic":            {linear, quadratic, compare.OfGrowth, true},
		"turns linear":               {quadratic, linear, compare.OfGrowth, false},
		"stays quadratic":            {quadratic, curveOf(3e7, 2e7, 8e7, 32e7), "", false},
		"loses its linear part":      {curveOf(3e7, 11e7, 24e7, 56e7), quadratic, "", false},
		"is lost in start-up":        {curveOf(3e7, 0, 10, 20), curveOf(3e7, 10, 100, 9000), "", false},
		"starts to hang":             {linear, curveOf(3e7, 1e7, 2e7, -1), compare.OfFailure, true},
		"stops hanging":              {curveOf(3e7, -1), quadratic, compare.OfFailure, false},
		"hangs at the size that did": {curveOf(3e7, 1e7, -1), curveOf(3e7, 1e7, -1), "", false},
	} {
		found := scalingOf(c.from, c.to).Findings
		if c.subject == "" && len(found) > 0 || c.subject != "" && (len(found) != 1 || found[0].Subject != c.subject || found[0].Worse != c.worse) {
			t.Errorf("%s: found %+v", name, found)
		}
	}
	if f := scalingOf(linear, quadratic, compare.Acceptance{Reason: "Worth it", UpTo: new(400.0), Benchmark: "family"}).Findings[0]; f.Accepted == "" {
		t.Errorf("%+v was not accepted", f)
	}
}

func TestAPassThatGivesUpIsNoticed(t *testing.T) {
	c := curveOf(3e7, 1e7, 4e7, 2e7)
	c.Sizes[2].IRAfter = c.Sizes[2].IRBefore
	if s := scalingOf(c, nil); s.From.GaveUpAt == nil || *s.From.GaveUpAt != 400 || len(s.Warnings) != 1 {
		t.Errorf("got %+v, and %q", s.From, s.Warnings)
	}
}

func TestTheFunctionResponsibleIsTheOneThatGrowsAndNotTheLargest(t *testing.T) {
	c := curveOf(30e6, 110e6, 280e6)
	profile := func(linear, cubic uint64) (p measure.Profile) {
		for name, cost := range map[string]uint64{"start": 30e6, "linear": linear, "cubic": cubic} {
			p = append(p, measure.FunctionCost{Function: measure.Function{Symbol: measure.Symbol{Name: name}, Instructions: cost}})
		}
		return p
	}
	c.Empty.Profile, c.Sizes[0].Profile, c.Sizes[1].Profile = profile(0, 0), profile(100e6, 10e6), profile(200e6, 80e6)
	if got := scalingOf(nil, c).To.Functions; len(got) != 1 || got[0].Name != "cubic" || math.Round(*got[0].Exponent) != 3 {
		t.Errorf("got %+v", got)
	}
}

func TestACostBelowStartupGivesNoExponent(t *testing.T) {
	linear, overcharged := curveOf(3e7, 1e6, 2e6, 4e6, 8e6), curveOf(3e7, 1e6, 2e6, 4e6, 8e6)
	*overcharged.Empty.Instructions += 28e5
	for _, s := range []*Scaling{scalingOf(overcharged, linear), scalingOf(linear, overcharged)} {
		if s.From.Exponent != nil && s.To.Exponent != nil || len(s.Findings) > 0 || len(s.ForGate().Doubts) != 1 ||
			!strings.Contains(strings.Join(s.Warnings, ""), "less than start-up") {
			t.Errorf("got %+v", s)
		}
	}
}

func TestProfilesThatCannotBeComparedGiveAWarning(t *testing.T) {
	profiled := func(versions ...int) *measure.Curve {
		c := curveOf(1e6, 1e7, 2e7)
		for i, version := range versions {
			c.Sizes[i].Profile, c.Sizes[i].Naming = measure.Profile{}, measure.Naming{Version: version}
		}
		return c
	}
	for _, c := range []struct {
		from, to *measure.Curve
		want     string
	}{
		{nil, profiled(0, 1), "functions may be missing"},
		{profiled(0, 0), profiled(1, 1), "functions are not compared"},
		{profiled(1, 1), profiled(1, 1), ""},
	} {
		got := strings.Join(scalingOf(c.from, c.to).Warnings, " ")
		if !strings.Contains(got, c.want) || c.want == "" && strings.Contains(got, "functions") {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestGrowthCanFollowPeakMemory(t *testing.T) {
	subject := measure.Growth{Name: "f", Pipeline: "p"}
	for side, power := range []float64{1, 2} {
		c := &measure.Curve{Side: &measure.Side{Sets: []*measure.ResultSet{{}}}}
		c.Empty.Measurement = measure.Measurement{Status: measure.OK, Instructions: new(int64(1e7)), PeakMemory: new(int64(1e7))}
		for _, n := range []int{100, 200, 400} {
			c.Sizes = append(c.Sizes, measure.SizeResult{
				Size: n, Passes: []measure.PassCost{{Name: "DSE", Instructions: int64(n * 1e5 << side)}},
				Measurement: measure.Measurement{
					Status: measure.OK, Instructions: new(int64(1e7 + n*1e6)), PeakMemory: new(int64(1e7 + 1e4*math.Pow(float64(n), power))),
				},
			})
		}
		subject.Curves[side] = c
	}
	if s := New([]measure.Growth{subject}, measure.Instructions, DefaultExponentLimit, compare.Rules{}); len(s.Findings) > 0 {
		t.Errorf("in instructions: %+v", s.Findings)
	}
	ofCounts := compare.Rules{Accept: []compare.Acceptance{{Reason: "r", UpTo: new(1e9)}}}
	s := New([]measure.Growth{subject}, measure.PeakMemory, DefaultExponentLimit, ofCounts)
	if len(s.Findings) != 1 || math.Abs(*s.To.Exponent-2) > 1e-6 || s.To.Passes != nil || *s.To.Points[0].Instructions != 1e8 {
		t.Fatalf("got %+v and %+v", s.Findings, s.To)
	}
	if f := s.Findings[0]; !f.OfMemory() || !f.Worse || f.Accepted != "" || f.Cause != (compare.Cause{}) {
		t.Errorf("got %+v", f)
	}
}
