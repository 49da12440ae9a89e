package growth

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/measure"
)

// A law gives the net cost of a size, in millions.
type law func(n float64) float64

var evenSizes = []int{6, 8, 10, 12}

func (cost law) at(sizes ...int) *measure.Curve {
	var net []int64
	for _, size := range sizes {
		net = append(net, int64(1e6*cost(float64(size))))
	}
	c := curveOf(3e7, net...)
	for i, size := range sizes {
		c.Sizes[i].Size = size
	}
	return c
}

func powerLaw(c, exponent float64) law {
	return func(n float64) float64 { return c * math.Pow(n, exponent) }
}

func exponentialLaw(c, base float64) law {
	return func(n float64) float64 { return c * math.Pow(base, n) }
}

func (cost law) plus(other law) law { return func(n float64) float64 { return cost(n) + other(n) } }

// dice draw random curves, the same ones each time.
type dice struct{ *rand.Rand }

func newDice() dice { return dice{rand.New(rand.NewPCG(1, 2))} }

// between is uniform on a logarithmic axis.
func (d dice) between(low, high float64) float64 { return low * math.Pow(high/low, d.Float64()) }

// sizes are four to six, which double or are evenly spaced.
func (d dice) sizes() (sizes []int, smallest, largest float64) {
	first, doubles := int(d.between(2, 500)), d.IntN(3) == 0
	step := max(1, int(float64(first)*d.between(0.1, 1)))
	for i := range 4 + d.IntN(3) {
		if doubles {
			sizes = append(sizes, first<<i)
		} else {
			sizes = append(sizes, first+i*step)
		}
	}
	return sizes, float64(first), float64(sizes[len(sizes)-1])
}

// polynomial costs about a million million at the largest size.
func (d dice) polynomial(degree int, largest float64) law {
	sum := powerLaw(1e6/math.Pow(largest, float64(degree)), float64(degree))
	for i := range degree {
		if d.IntN(3) > 0 {
			sum = sum.plus(powerLaw(d.between(1e3, 1e6)/math.Pow(largest, float64(i)), float64(i)))
		}
	}
	return sum
}

func TestMeasuredInliningOfTwoCallsAtEachLevelIsExponential(t *testing.T) {
	// From clang 19 with -O3 -g.
	measured := law(func(n float64) float64 {
		return map[float64]float64{
			2: 5.11, 4: 10.25, 6: 18.07, 7: 24.87, 8: 36.33, 9: 56.92, 10: 96.07, 11: 172, 12: 323,
		}[n]
	})
	for _, sizes := range [][]int{evenSizes, {9, 10, 11, 12}, {2, 4, 6, 8, 10, 12}, {7, 9, 10, 12}} {
		s := scalingOf(nil, measured.at(sizes...))
		if !s.To.Exponential || !s.To.Superlinear || math.Abs(*s.To.Base-2) > 0.05 || len(s.Warnings) > 0 {
			t.Errorf("%v: got %+v and %q", sizes, s.To, s.Warnings)
		}
	}
	for _, sizes := range [][]int{{10, 12}, {8, 10, 12}} {
		s := scalingOf(nil, measured.at(sizes...))
		if s.To.Exponential || s.To.Base != nil || len(s.Warnings) != 1 ||
			!strings.Contains(s.Warnings[0], "four or more") {
			t.Errorf("%v: got %+v and %q", sizes, s.To, s.Warnings)
		}
	}
}

func TestABaseDoesNotDependOnLinearWork(t *testing.T) {
	d := newDice()
	for range 1000 {
		// The exponent is 7 to 12 at the largest size, and the exponential is over half the cost at the smallest.
		step := int(d.between(1, 200))
		first := step * (2 + d.IntN(3))
		sizes := []int{first, first + step, first + 2*step, first + 3*step}
		rate := d.between(7, 12) / float64(sizes[3])
		pure := exponentialLaw(d.between(1, 100), math.Exp(rate))
		linear := powerLaw(d.Float64()*pure(float64(first))/float64(first)/2, 1)
		got := scalingOf(nil, pure.plus(linear).at(sizes...)).To.Base
		if got == nil || math.Abs(math.Log(*got)/rate-1) > 1e-3 {
			t.Fatalf("%v with the base %v: got %s", sizes, math.Exp(rate), Law(nil, got))
		}
	}
}

func TestPowersAreNeverExponential(t *testing.T) {
	d := newDice()
	for range 2000 {
		sizes, _, largest := d.sizes()
		polynomial, exponent := d.polynomial(1+d.IntN(5), largest), d.between(1, 10)
		lower := d.polynomial(1+d.IntN(4), largest)
		for name, cost := range map[string]law{
			"a polynomial":         polynomial,
			"a high power":         powerLaw(1e6/math.Pow(largest, exponent), exponent),
			"a polynomial · log N": func(n float64) float64 { return lower(n) * math.Log(n) },
		} {
			if c := scalingOf(nil, cost.at(sizes...)).To; c.Exponential {
				t.Fatalf("%s at %v: got %+v", name, sizes, c)
			}
		}
	}
}

func TestPlainThresholdsAndCliffsAreNeverExponential(t *testing.T) {
	for _, sizes := range [][]int{evenSizes, {10, 20, 30, 40, 50}, {100, 200, 400, 800}} {
		for _, edge := range sizes[:len(sizes)-1] {
			for _, factor := range []float64{1.5, 2, 3, 5, 10, 100, 1000} {
				for exponent := 1.0; exponent <= 4; exponent++ {
					power, edge := powerLaw(1/math.Pow(float64(sizes[0]), exponent), exponent), float64(edge)
					past := func(n float64) float64 { return min(1, max(0, n-edge)) }
					for name, cost := range map[string]law{
						"a cliff":     func(n float64) float64 { return power(n) * (1 + past(n)*(factor-1)) },
						"a step":      func(n float64) float64 { return power(n) + past(n)*factor*power(edge) },
						"a new power": func(n float64) float64 { return n + past(n)*factor*n*power(n) },
						"a threshold": func(n float64) float64 { return n + factor*edge*power(max(0, n-edge)) },
					} {
						if scalingOf(nil, cost.at(sizes...)).To.Exponential {
							t.Errorf("%s of %v past %v, with N^%v, at %v", name, factor, edge, exponent, sizes)
						}
					}
				}
			}
		}
	}
}

// Some such curves pass through the very points of an exponential, and no test could tell them from it.
func TestRandomThresholdsAndCliffsAreSeldomExponential(t *testing.T) {
	const draws = 5000
	d := newDice()
	var cliffs, thresholds int
	for range draws {
		sizes, smallest, largest := d.sizes()
		below, edge := d.polynomial(1+d.IntN(4), largest), smallest+(largest-smallest)*d.Float64()
		factor, exponent := d.between(1.2, 1000), float64(1+d.IntN(4))
		cliff := law(func(n float64) float64 {
			if n > edge {
				return factor * below(n)
			}
			return below(n)
		})
		threshold := below.plus(func(n float64) float64 {
			return 1e6 * factor * math.Pow(max(0, n-edge)/(largest-edge), exponent)
		})
		if scalingOf(nil, cliff.at(sizes...)).To.Exponential {
			cliffs++
		}
		if scalingOf(nil, threshold.at(sizes...)).To.Exponential {
			thresholds++
		}
	}
	t.Logf("%d cliffs and %d thresholds in %d of each", cliffs, thresholds, draws)
	if cliffs > draws/1000 || thresholds > draws/80 {
		t.Fail()
	}
}

func TestFindingsOfExponentialGrowth(t *testing.T) {
	linear := powerLaw(2, 1)
	doubles := linear.plus(exponentialLaw(0.08, 2))
	for name, c := range map[string]struct {
		better, worse law
		message       string // of the change for the worse; empty if there is no finding
	}{
		"a power turns exponential": {linear, doubles, "grows exponentially, as 2.00^N (it was N^1.00)"},
		"though it costs less yet":  {powerLaw(0.25, 3), doubles, "grows exponentially, as 2.00^N (it was N^3.00)"},
		"the base rises":            {doubles, linear.plus(exponentialLaw(0.08, 2.2)), "as 2.20^N (it was 2.00^N)"},
		"from a lower start":        {exponentialLaw(1, 2), exponentialLaw(0.001, 3), "as 3.00^N (it was 2.00^N)"},
		"only the factor rises":     {doubles, linear.plus(exponentialLaw(0.8, 2)), ""},
		"only linear work goes":     {doubles, exponentialLaw(0.08, 2), ""},
		"the work that hid it goes": {doubles.plus(powerLaw(500, 1)), doubles, ""},
		"it just starts to show":    {doubles.plus(powerLaw(2, 1)), doubles.plus(powerLaw(1, 1)), ""},
	} {
		better, worse := c.better.at(evenSizes...), c.worse.at(evenSizes...)
		up, down := scalingOf(better, worse).ForGate().Findings, scalingOf(worse, better).Findings
		if c.message == "" && len(up)+len(down) > 0 || c.message != "" && (len(up) != 1 || len(down) != 1 ||
			up[0].Subject != compare.OfGrowth || !up[0].Worse || down[0].Worse ||
			!strings.Contains(up[0].Message, c.message)) {
			t.Errorf("%s: found %+v, and in reverse %+v", name, up, down)
		}
	}
}

func TestSidesAreComparedOnlyOnTheSizesThatBothFinished(t *testing.T) {
	doubles := exponentialLaw(0.08, 2)
	hangs := doubles.at(evenSizes...)
	hangs.Sizes[3].Measurement = measure.Measurement{Status: measure.Timeout}
	s := scalingOf(hangs, doubles.at(evenSizes...))
	if !s.To.Exponential || s.Difference.ToBase != nil || len(s.Findings) != 1 || s.Findings[0].Worse {
		t.Errorf("got %+v and %+v", s.Difference, s.Findings)
	}
}

func TestABaseNearOneKeepsItsDigits(t *testing.T) {
	for base, want := range map[float64]string{2: "2.00^N", 1.5: "1.50^N", 1.0231: "1.023^N", 1.00069: "1.00069^N"} {
		if got := Law(new(7.0), &base); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
