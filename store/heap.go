package store

import "tracker/measure"

// A Heap is what one input's run held at its peak, or the reason that this is unknown.
type Heap = Diagnostic[*measure.HeapProfile]

func heapName(key measure.ProfileKey, input string) string {
	return "heap " + input + " " + key.Naming.String()
}

// Heap returns nil for an input whose heap was not recorded.
func (s *Store) Heap(key measure.ProfileKey, input string) (*Heap, error) {
	return decodeGob[Heap](s.ReadDetail(key.Key, heapName(key, input)))
}

func (s *Store) SaveHeap(key measure.ProfileKey, input string, heap Heap) error {
	return s.saveGob(key.Key, heapName(key, input), heap)
}

func (s *Store) loadHeaps(p *measure.Pair, keys [2]measure.ProfileKey) (err error) {
	if p.NamingConflict == "" {
		p.Heaps, err = loadExamined(p, keys, "the heap", p.ByPeakChange(), s.Heap)
	}
	return err
}
