package bench

// A PastStep is how far the instructions moved from one commit to its child, in percent.
type PastStep struct {
	Geomean    float64
	Benchmarks map[string]float64
}

// record adds a side that is complete, or that failed to build, to the history.
func (b *Bench) record(request Request, side *Side) error { return nil }

// pastSteps returns recent steps of the series that the sides' i-th pipeline belongs to.
func (b *Bench) pastSteps(from, to *Side, i int) ([]PastStep, error) { return nil, nil }
