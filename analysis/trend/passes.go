package trend

import (
	"math"
	"slices"
)

const (
	// usualSteps is how many steps it takes to tell how far a pass usually moves.
	usualSteps = 8
	// medianSteps is the two-sided critical value for 0.1%, in medians of the steps' sizes and not in deviations.
	medianSteps = 3.29 * 1.4826
)

// PassChangePoints returns the indexes at which a pass starts or stops running, or its cost steps well beyond both
// a comparison's threshold and its own usual steps. The costs are exact, and all of the same files.
func PassChangePoints(costs []int64, threshold func(cost float64) float64) (found []int) {
	size := func(i int) float64 { return math.Abs(float64(costs[i] - costs[i-1])) }
	startsOrStops := func(i int) bool { return (costs[i] == 0) != (costs[i-1] == 0) }
	for i := 1; i < len(costs); i++ {
		if startsOrStops(i) || size(i) > searchFactor*threshold(float64(costs[i-1])) {
			found = append(found, i)
		}
	}
	if found == nil {
		return nil
	}
	var steps []float64
	for i := 1; i < len(costs); i++ {
		if costs[i] > 0 && costs[i-1] > 0 {
			steps = append(steps, size(i)/float64(costs[i-1]))
		}
	}
	if len(steps) < usualSteps {
		return found
	}
	slices.Sort(steps)
	usual := searchFactor * medianSteps * steps[len(steps)/2]
	return slices.DeleteFunc(found, func(i int) bool { return !startsOrStops(i) && size(i) <= usual*float64(costs[i-1]) })
}
