package store

import (
	"sync"

	"golang.org/x/sync/errgroup"

	"tracker/measure"
)

// loadCallSpreads lets what the call stacks show on a few inputs be followed over the others.
func (s *Store) loadCallSpreads(p *measure.Pair, keys [2]measure.ProfileKey) error {
	if len(p.Stacks) == 0 || len(p.Stacks) == len(p.Compared()) {
		return nil
	}
	p.CallSpreads = map[string]map[string]measure.CallSpread{}
	var loading errgroup.Group
	var mutex sync.Mutex
	for benchmark, inputs := range p.ComparedByBenchmark() {
		loading.Go(func() error {
			spreads, err := s.callSpreads(keys, inputs)
			mutex.Lock()
			defer mutex.Unlock()
			p.CallSpreads[benchmark] = spreads
			return err
		})
	}
	return loading.Wait()
}

// callSpreads returns nil unless every input has its profile on both sides.
func (s *Store) callSpreads(keys [2]measure.ProfileKey, inputs []string) (map[string]measure.CallSpread, error) {
	spreads, added := map[string]measure.CallSpread{}, map[string]int64{}
	for _, input := range inputs {
		profiles, ok, err := s.ChangedProfiles(keys, input)
		if !ok {
			return nil, err
		}
		clear(added)
		for side, sign := range []int64{-1, 1} {
			for _, f := range profiles[side] {
				added[f.Name] += sign * int64(f.Calls)
			}
		}
		for name, calls := range added {
			spread := spreads[name]
			if calls > 0 {
				spread.More++
			} else if calls < 0 {
				spread.Fewer++
			}
			spreads[name] = spread
		}
	}
	return spreads, nil
}
