package compare

import (
	"math"

	"tracker/measure"
)

// These are the floors of a change net of layout, as commonFloor and fileFloor are of an exact one. fixedFloor
// holds for both, since it is mostly of what few layouts do, such as make malloc merge its free chunks once more.
const (
	netCommonFloor = 0.002
	netFileFloor   = 0.008
)

// One file's noise has a long tail, which a sum averages out. These are in percent too.
const (
	loneFileFloor = 0.035 // in place of netFileFloor
	fileTail      = 3     // how far it may move in the rare layout that makes a large hash table cluster
)

// A Net is a change net of layout, with its own threshold, both in percent.
// Where the profiles cannot tell layout's part, both are those of the exact change.
type Net struct {
	Percent float64 `json:"percent"`
	Noise   float64 `json:"noise_percent"`
	// Doubt is the part of Percent that a rare layout might still explain. Noise covers it.
	Doubt float64 `json:"-"`
}

// Significant reports whether the change exceeds its threshold.
func (n Net) Significant() bool { return math.Abs(n.Percent) > n.Noise }

// Or returns a net change's percentage, or exact if there is no net change.
func (n *Net) Or(exact *float64) *float64 {
	if n == nil {
		return exact
	}
	return &n.Percent
}

// IsNet reports that layout explains some of the change, so that its net and its exact figure differ.
func (c Change) IsNet() bool { return c.Net != nil && c.Net.Percent != *c.Percent }

// Judged returns the change with the percentage and the noise on which its significance rests.
func (c Change) Judged() Change {
	if c.Net != nil {
		c.Percent, c.Noise = &c.Net.Percent, &c.Net.Noise
	}
	return c
}

// A Threshold holds the standard deviations of one figure, in percent, and its table's critical value.
type Threshold struct {
	z, exact, netFloor float64
	tail               float64 // how far a rare layout may move it, if that is past the exact threshold
}

func newThreshold(rows int, stddev float64, w weights) Threshold {
	return Threshold{z: zScore(rows), exact: stddev, netFloor: w.stddev(netCommonFloor, netFileFloor, fixedFloor)}
}

// Exact is the threshold of the exact change.
func (t Threshold) Exact() float64 { return t.z * t.exact }

// Net takes an effect out of a change in percent. The less the effect accounts for, the nearer
// the threshold is to the exact one.
func (t Threshold) Net(percent float64, effect measure.LayoutEffect) Net {
	if !t.Trusts(effect) {
		return Net{Percent: percent, Noise: t.Exact()}
	}
	if effect.Explained != 0 {
		percent = 100 * (effect.Net(1+percent/100) - 1)
	}
	return Net{Percent: percent, Noise: t.netNoise(effect), Doubt: 100 * float64(effect.Rare)}
}

// Trusts is false for an effect that leaves as much open as the exact change does, or that
// puts more down to layout than layout can do to the whole figure.
func (t Threshold) Trusts(effect measure.LayoutEffect) bool {
	most := max(t.Exact(), t.tail)
	return t.netNoise(effect) < most && math.Abs(100*float64(effect.Explained)) <= most
}

func (t Threshold) netNoise(effect measure.LayoutEffect) float64 {
	variance := square(t.netFloor) + square(100*float64(effect.Changed)) + square(float64(effect.Unknown)*t.exact)
	noise := t.z*math.Sqrt(variance) + math.Abs(100*float64(effect.Unmeasured))
	// An excess is either a rare layout, such as a string at the end of a page, or a real change of which part was
	// excused. The floor allows for the few that any two builds have.
	noise = min(noise, t.Exact())
	return max(noise, noise/2+100*float64(effect.Excess))
}

// setNet judges a change in instructions by what is left of it net of layout.
func (c *Change) setNet(metric measure.Metric, t Threshold, effect measure.LayoutEffect) {
	if metric.Is(measure.Instructions) && c.Percent != nil {
		c.Net = new(t.Net(*c.Percent, effect))
		c.Significant = c.Net.Significant()
	}
}

// netAmount is the change in instructions, net of layout if that is known.
func (c Change) netAmount() float64 {
	if !c.IsNet() {
		return float64(*c.To - *c.From)
	}
	return c.Net.Percent / 100 * float64(*c.From)
}
