// Package effects feeds stored profiles to package layout, which says how much of a change is layout's doing.
package effects

import (
	"sync"

	"tracker/analysis/layout"
	"tracker/measure"
	"tracker/store"
)

// LoadResults is that of the store, with the effects of layout on each pair, and on each step of a range.
func LoadResults(data *store.Store, results *measure.Results, rounds store.RoundsQuery) error {
	err := data.LoadResults(results, rounds, func(p *measure.Pair) error {
		sensitivity, err := data.SensitivityID(p)
		if err != nil {
			return err
		}
		return addAll(data, p, sensitivity)
	})
	if err != nil {
		return err
	}
	for _, p := range results.Pairs {
		if err := addPasses(data, p); err != nil {
			return err
		}
	}
	if !results.Each {
		return nil
	}
	var previous *measure.Side
	for _, side := range results.Sides {
		for _, set := range side.Sets {
			if previous == nil {
				continue
			}
			p := &measure.Pair{From: previous.Set(set.Pipeline.Name), To: set}
			if _, err := loadStep(data, p, false); err != nil {
				return err
			}
			set.StepEffects = p.Effects
		}
		if side.Problem == nil {
			previous = side
		}
	}
	return nil
}

// Load gives a pair its profiles, and the effects on its sums and its files.
func Load(data *store.Store, p *measure.Pair) error {
	sensitivity, err := data.SensitivityID(p)
	if sensitivity == 0 {
		return err
	}
	if err := data.LoadProfiles(p); err != nil {
		return err
	}
	return addAll(data, p, sensitivity)
}

func addAll(data *store.Store, p *measure.Pair, sensitivity int64) error {
	if err := addSums(data, p, sensitivity); err != nil || p.Effects == nil {
		return err
	}
	return addFiles(data, p)
}

// addSums needs the profiles of every benchmark, over just the files that are summed.
func addSums(data *store.Store, p *measure.Pair, sensitivity int64) (err error) {
	p.Sensitivity, err = data.Sensitivity(sensitivity)
	if p.Sensitivity == nil {
		return err
	}
	compared := p.DiagnosedByBenchmark()
	if len(compared) == 0 || len(p.Profiles) < len(compared) {
		return nil
	}
	var sums []layout.Sum
	for _, name := range measure.BenchmarkNames(p.From.Inputs) {
		sum := layout.Sum{Profiles: p.Profiles[name]}
		for _, hash := range compared[name] {
			if measure.LostDefinitions(p.From.ByInput[hash], p.To.ByInput[hash]) {
				return nil
			}
			sum.Costs = append(sum.Costs, float64(*p.To.ByInput[hash].Instructions))
		}
		sums = append(sums, sum)
	}
	p.Effects = layout.Effects(p.Sensitivity, sums...)
	return nil
}

// addFiles leaves out a file whose profiles gc has evicted, and all files if too little is matched.
func addFiles(data *store.Store, p *measure.Pair) error {
	if p.Effects.Geomean() == measure.NoEffect {
		return nil
	}
	p.FileEffects = map[string]measure.LayoutEffect{}
	var mutex sync.Mutex
	return data.VisitFileChanges(p, func(input string, changed [2]measure.Profile) {
		cost := float64(*p.To.ByInput[input].Instructions)
		effect := layout.Effect(p.Sensitivity, layout.Sum{Profiles: changed, Costs: []float64{cost}})
		mutex.Lock()
		defer mutex.Unlock()
		p.FileEffects[input] = effect
	})
}
