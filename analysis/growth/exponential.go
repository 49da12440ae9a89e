package growth

import (
	"math"
	"slices"
)

// Enough terms of a polynomial fit any few points, and so may a threshold. These
// limits leave only the curves that an exponential explains far more simply.
const (
	// Steep is the exponent that an exponential must exceed. No sum of powers up to N^5 does.
	Steep = 5.0
	// Three sizes determine a + c·base^N, and the fourth tests it.
	sizesForBase = 4
	// Likewise, two determine a power.
	sizesForPower = 3
	// minSpan is the least ratio of the largest cost in a window to the smallest. Small steps mislead.
	minSpan = 5.0
	// An exponential's exponent rises as N^1, and a power's as N^0.
	minExponentialRise, maxPowerRise = 0.6, 0.3
	// The rate of a power falls as 1/N. An exponential's stays, or rises a little while it outgrows the linear work.
	maxRateFall, maxRateRatio = 0.2, 1.25
	// maxMisfit is how far a fit may miss, as a fraction of the cost.
	maxMisfit = 0.2
)

// A sample is a size and its net cost.
type sample struct{ size, cost float64 }

// samplesOf returns the sizes at the end of a curve that finished, and cost enough to have an exponent.
func samplesOf(points []SizeCost) (samples []sample) {
	for _, p := range points {
		if p.Cost != nil && *p.Cost < MinNetCost {
			samples = nil
		} else if p.Cost != nil {
			samples = append(samples, sample{float64(p.Size), float64(*p.Cost)})
		}
	}
	return samples
}

// window returns the largest sizes that are far enough apart to show a base, or nil.
func window(samples []sample) []sample {
	last := len(samples) - 1
	for stride := 1; stride*(sizesForBase-1) <= last; stride++ {
		var w []sample
		for i := last - stride*(sizesForBase-1); i <= last; i += stride {
			w = append(w, samples[i])
		}
		if w[len(w)-1].cost >= minSpan*w[0].cost {
			return w
		}
	}
	return nil
}

// baseOf returns the factor by which cost grows when N grows by one, or nil unless it is shown to be exponential.
func baseOf(points []SizeCost) *float64 {
	samples := samplesOf(points)
	w := window(samples)
	if w == nil || undercutsStartup(points) {
		return nil
	}
	// The comparisons are written so that NaN fails them.
	isSteep := slope(w[0], w[1]) > Superlinear && slope(w[2], w[3]) > Steep
	steepens := exponentRise(w[:3]) >= minExponentialRise && exponentRise(w[1:]) >= minExponentialRise
	ratio := rate(w[1:]) / rate(w[:3])
	keepsItsRate := ratio >= math.Pow(w[1].size/w[2].size, maxRateFall) && ratio <= maxRateRatio
	if r := rate(w); isSteep && steepens && keepsItsRate && r > 0 && fitsTheRest(samples, w, r) {
		return new(math.Exp(r))
	}
	return nil
}

// fitsTheRest checks a window's fit against the sizes that it skipped, and the one before it.
// It also refuses a fit whose other work is well below zero, as that of a threshold tends to be.
func fitsTheRest(samples, w []sample, r float64) bool {
	unit := slices.Clone(w)
	for i := range unit {
		unit[i].cost = math.Exp(r * (w[i].size - w[3].size))
	}
	c := dividedDifference(w[1:]) / dividedDifference(unit[1:])
	other := []sample{{w[0].size, w[0].cost - c*unit[0].cost}, {w[1].size, w[1].cost - c*unit[1].cost}}
	for _, s := range samples[max(0, slices.Index(samples, w[0])-1):] {
		linear := other[0].cost + dividedDifference(other)*(s.size-w[0].size)
		misfit := linear + c*math.Exp(r*(s.size-w[3].size)) - s.cost
		if math.Abs(misfit) > maxMisfit*s.cost || linear < -maxMisfit*s.cost {
			return false
		}
	}
	return true
}

func slope(a, b sample) float64 { return math.Log(b.cost/a.cost) / math.Log(b.size/a.size) }

// middle is the size at which an exponential has the slope that it has between a and b.
func middle(a, b sample) float64 { return (b.size - a.size) / math.Log(b.size/a.size) }

// exponentRise returns the power of N by which the exponent rises over three samples.
func exponentRise(s []sample) float64 {
	return math.Log(slope(s[1], s[2])/slope(s[0], s[1])) / math.Log(middle(s[1], s[2])/middle(s[0], s[1]))
}

// rate returns the r with which c·e^(rN) fits the samples exactly, or NaN if no r above zero does.
// With three samples the fit also has a constant term, and with four a linear one too.
func rate(samples []sample) float64 {
	// Divided differences cancel those terms, and their ratio cancels c.
	ratioOf := func(s []sample) float64 { return dividedDifference(s[1:]) / dividedDifference(s[:len(s)-1]) }
	if dividedDifference(samples[1:]) <= 0 {
		return math.NaN()
	}
	first, span := samples[0].size, samples[len(samples)-1].size-samples[0].size
	model := slices.Clone(samples)
	ratioAt := func(r float64) float64 {
		for i := range model {
			model[i].cost = math.Exp(r * (model[i].size - first))
		}
		return ratioOf(model)
	}
	// No count spans a factor of e^50.
	want, low, high := ratioOf(samples), 0.01/span, 50/span
	if !(ratioAt(low) <= want && want <= ratioAt(high)) {
		return math.NaN()
	}
	for range 50 {
		if r := (low + high) / 2; ratioAt(r) < want {
			low = r
		} else {
			high = r
		}
	}
	return low
}

func dividedDifference(s []sample) float64 {
	last := len(s) - 1
	if last == 0 {
		return s[0].cost
	}
	return (dividedDifference(s[1:]) - dividedDifference(s[:last])) / (s[last].size - s[0].size)
}

// isPower reports whether the exponent is steady over the three largest sizes.
func isPower(s []sample) bool {
	return len(s) >= sizesForPower && math.Abs(exponentRise(s[len(s)-sizesForPower:])) < maxPowerRise
}

// isPowerWithout reports whether a curve is shown to be a power that lacks another curve's exponential part.
// It may only hide that part, if it is the other curve plus a power. Both have the same sizes.
func isPowerWithout(power, exponential []SizeCost) bool {
	p, e := samplesOf(power), samplesOf(exponential)
	if !isPower(p) {
		return false
	}
	p, e = p[len(p)-sizesForPower:], e[len(e)-sizesForPower:]
	for i := range p {
		p[i].cost -= e[i].cost
		if p[i].cost <= 0 {
			return true
		}
	}
	// The exponent of a sum of powers never falls.
	return slope(p[1], p[2]) < slope(p[0], p[1])-DefaultExponentLimit
}
