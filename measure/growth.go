package measure

// A Growth is the cost of one family of inputs under one pipeline, at rising sizes.
type Growth struct {
	Name, Shape string
	ControlOf   string // the family that this one is a control for, if any
	Pipeline    string
	OnlyOpt     bool      // though the family is of sources
	Curves      [2]*Curve // the old side and the new; nil for one that was not named
}

// A Curve is one side's measurements of a family. It ends with its first failure.
type Curve struct {
	Side  *Side
	Empty SizeResult // of an input with nothing to do
	Sizes []SizeResult
}

// A SizeResult is the measurement of one size.
type SizeResult struct {
	Size int
	Measurement
	// These are nil unless they were measured, and are still stored.
	Profile Profile
	Passes  []PassCost // only of the two largest sizes that finished
	// Callers are only of the largest size that finished, and only if much of its cost has no symbol.
	Callers map[string]CostByCaller

	Naming Naming // of Profile
}

// Finished returns the sizes that have a count.
func (c *Curve) Finished() []SizeResult {
	if last := len(c.Sizes) - 1; c.Sizes[last].Status != OK {
		return c.Sizes[:last]
	}
	return c.Sizes
}
