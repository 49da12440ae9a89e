package store

import (
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"tracker/measure"
)

// VisitFileChanges calls visit, from several goroutines, for each compared input that has its profile on both sides.
// It passes the functions whose cost differs, which are valid until visit returns. Since reading every profile takes
// long, it gives the pair its CallSpreads on the way.
func (s *Store) VisitFileChanges(p *measure.Pair, visit func(input string, changed [2]measure.Profile)) error {
	type file struct{ benchmark, input string }
	var files []file
	p.CallSpreads = map[string]map[string]measure.CallSpread{}
	for benchmark, inputs := range p.DiagnosedByBenchmark() {
		p.CallSpreads[benchmark] = map[string]measure.CallSpread{}
		for _, input := range inputs {
			files = append(files, file{benchmark, input})
		}
	}
	var next atomic.Int64
	var mutex sync.Mutex
	var reading errgroup.Group
	const mostReaders = 8
	for range min(runtime.GOMAXPROCS(0), mostReaders) {
		reading.Go(func() error {
			reader := changeReader{added: map[string]int64{}}
			for i := next.Add(1) - 1; i < int64(len(files)); i = next.Add(1) - 1 {
				found, err := reader.read(s, p.ProfileKeys, files[i].input)
				if err != nil {
					return err
				}
				if found {
					visit(files[i].input, reader.changed)
				}
				mutex.Lock()
				if spreads := p.CallSpreads[files[i].benchmark]; found && spreads != nil {
					reader.addTo(spreads)
				} else {
					p.CallSpreads[files[i].benchmark] = nil
				}
				mutex.Unlock()
			}
			return nil
		})
	}
	return reading.Wait()
}

// A changeReader compares the two profiles of one input after another, in the same memory.
type changeReader struct {
	sides   [2]profileReader
	changed [2]measure.Profile
	added   map[string]int64 // calls, by a function's name
}

func (r *changeReader) read(s *Store, keys [2]measure.ProfileKey, input string) (found bool, err error) {
	var rows [2][]profileRow
	for side, key := range keys {
		rows[side], err = r.sides[side].read(s, key, input, 0)
		if len(rows[side]) == 0 {
			return false, err
		}
	}
	rows[0], rows[1] = dropEqualRows(rows[0], rows[1])
	clear(r.added)
	for side, sign := range []int64{-1, 1} {
		if r.changed[side], err = s.toProfile(r.changed[side], rows[side]); err != nil {
			return false, err
		}
		others := rows[1-side]
		for i, row := range rows[side] {
			for len(others) > 0 && others[0].symbol < row.symbol {
				others = others[1:]
			}
			if len(others) == 0 || others[0].symbol != row.symbol || others[0].calls != row.calls {
				r.added[r.changed[side][i].Name] += sign * int64(row.calls)
			}
		}
	}
	return true, nil
}

func (r *changeReader) addTo(spreads map[string]measure.CallSpread) {
	for name, calls := range r.added {
		spread := spreads[name]
		switch {
		case calls > 0:
			spread.More++
		case calls < 0:
			spread.Fewer++
		default:
			continue
		}
		spreads[name] = spread
	}
}

// loadCallSpreads lets what the call stacks show on a few inputs be followed over the others.
func (s *Store) loadCallSpreads(p *measure.Pair) error {
	if len(p.Stacks) == 0 || len(p.Stacks) == len(p.Diagnosed()) {
		p.CallSpreads = nil
		return nil
	}
	if p.CallSpreads != nil {
		return nil
	}
	return s.VisitFileChanges(p, func(string, [2]measure.Profile) {})
}
