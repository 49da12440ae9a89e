package corpus

import "tracker/measure"

// DefaultLimits returns the limits by which a corpus is judged, unless the user sets others.
func DefaultLimits(name string) measure.Limits {
	limits := measure.DefaultLimits
	if name == Stress {
		// Each of its files is one function, in which no noise averages out.
		limits.Geomean, limits.Benchmark = 5, 5
	}
	return limits
}

// Describe returns what the analysis needs to know of c.
func (c *Corpus) Describe() measure.Corpus {
	return measure.Corpus{
		Clang: c.Clang, Warnings: c.Warnings, Frozen: c.Tree != "", Links: len(c.Links), Limits: DefaultLimits(c.Name),
	}
}
