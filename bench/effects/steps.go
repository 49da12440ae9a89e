package effects

import (
	"math"

	"tracker/measure"
	"tracker/store"
)

// A step wants layout runs of its own if this much of its cost, or of its change, is in functions that had none.
const (
	mostUnknown    = 0.05
	mostUnmeasured = 0.00005
)

// RecordSteps stores the effects on the steps to and from a point, since a history is too long to work them out
// whenever it is shown. It reports whether layout runs of the point would tell more.
func RecordSteps(data *store.Store, point measure.PointKey, set *measure.ResultSet) (wantsLayouts bool, err error) {
	if id, err := data.SensitivityID(&measure.Pair{From: set, To: set}); id == 0 {
		return true, err
	}
	neighbors, err := data.Neighbors(point)
	if err != nil {
		return false, err
	}
	for _, neighbor := range neighbors {
		other := &measure.ResultSet{Key: neighbor.Key, Toolchain: set.Toolchain, Inputs: set.Inputs}
		if other.ByInput, err = data.Measurements(other.Key); err != nil {
			return false, err
		}
		p := &measure.Pair{From: other, To: set}
		if neighbor.Later {
			p.From, p.To = set, other
		}
		fresh, err := loadStep(data, p, true)
		if fresh != 0 {
			err = data.SaveStepEffects(p, fresh)
		}
		if err != nil {
			return false, err
		}
		if p.Effects != nil {
			geomean := p.Effects.Geomean()
			wantsLayouts = wantsLayouts || geomean.Unknown > mostUnknown ||
				math.Abs(float64(geomean.Unmeasured)) > mostUnmeasured
		}
	}
	return wantsLayouts, nil
}

// loadStep gives a pair the effects on its sums. Stored ones stand, unless current asks for those of the pair's
// present sensitivity. If it has worked them out, it returns that sensitivity's ID.
func loadStep(data *store.Store, p *measure.Pair, current bool) (fresh int64, err error) {
	sensitivity, err := data.SensitivityID(p)
	if sensitivity == 0 {
		return 0, err
	}
	stored, by, err := data.StepEffects(p)
	if err != nil || stored != nil && (by == sensitivity || !current) {
		p.Effects = stored
		return 0, err
	}
	if err := data.LoadProfiles(p); err != nil {
		return 0, err
	}
	if err := addSums(data, p, sensitivity); err != nil || p.Effects == nil {
		return 0, err
	}
	return sensitivity, nil
}
