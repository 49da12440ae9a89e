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
