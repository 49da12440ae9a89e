package effects

import (
	"tracker/analysis/layout"
	"tracker/measure"
	"tracker/store"
)

// addPasses needs the profile of every traced run, and the call stacks of some of those files.
// It leaves a single file's passes exact, as explain gives them.
func addPasses(data *store.Store, p *measure.Pair) (err error) {
	var traced layout.Sum
	var hashes []string
	var examined []layout.Examined
	for _, in := range p.Diagnosed() {
		passes, ok := p.Passes[in.Hash]
		if !ok {
			continue
		}
		hashes, traced.Costs = append(hashes, in.Hash), append(traced.Costs, p.To.Cost(in))
		if trees, ok := p.Stacks[in.Hash]; ok {
			examined = append(examined, layout.Examined{Tree: trees[0], Passes: passes[0]})
		}
	}
	if p.FileEffects == nil || len(hashes) < 2 || examined == nil {
		return nil
	}
	for side, key := range p.ProfileKeys {
		traced.Profiles[side], err = data.Profile(key, hashes, measure.TracedRun)
		if traced.Profiles[side] == nil {
			return err
		}
	}
	p.PassEffects = layout.PassEffects(p.Sensitivity, traced, examined)
	return nil
}
