package effects

import (
	"slices"

	"tracker/analysis/layout"
	"tracker/measure"
	"tracker/store"
)

// Fit stores the sensitivity that a key's shifted layout runs show, if there are enough of them.
func Fit(data *store.Store, set *measure.ResultSet) error {
	counts, err := data.LayoutCounts(set.Key)
	if err != nil {
		return err
	}
	var fit layout.Fit
	present := 0
	for _, count := range slices.DeleteFunc(counts, func(c store.LayoutCount) bool { return !c.Shifted }) {
		var profiles [2]measure.Profile
		for i, number := range []int{0, count.Layout} {
			if profiles[i], err = data.Profile(set.ProfileKey(), []string{count.Input}, number); err != nil {
				return err
			}
		}
		if profiles[0] == nil || profiles[1] == nil {
			continue
		}
		if count.Layout != present {
			present = count.Layout
			fit.StartLayout()
		}
		fit.Add(profiles)
	}
	if sensitivity := fit.Result(); sensitivity != nil {
		return data.SaveSensitivity(set, sensitivity)
	}
	return nil
}

// leastCoverage is the share of a build's cost that another build's layout runs must have measured, to serve for it.
const leastCoverage = 0.95

// NeedsLayouts reports whether a set has no sensitivity to borrow, or only one that its code has moved away from.
func NeedsLayouts(data *store.Store, set *measure.ResultSet) (bool, error) {
	p := &measure.Pair{From: set, To: set}
	id, err := data.SensitivityID(p)
	if id == 0 {
		return true, err
	}
	sensitivity, err := data.Sensitivity(id)
	if err != nil {
		return false, err
	}
	var profiles []measure.Profile
	for _, inputs := range p.ComparedByBenchmark() {
		profile, err := data.Profile(set.ProfileKey(), inputs, 0)
		if err != nil {
			return false, err
		}
		profiles = append(profiles, profile)
	}
	return layout.Coverage(sensitivity, profiles...) < leastCoverage, nil
}
