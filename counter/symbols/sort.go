package symbols

// sortByKey is a stable radix sort. A large library has too many functions for a comparison sort.
func sortByKey[T any](items []T, key func(*T) uint64) []T {
	type keyed struct {
		key   uint64
		index int
	}
	from, to := make([]keyed, len(items)), make([]keyed, len(items))
	var differing uint64
	for i := range items {
		from[i] = keyed{key(&items[i]), i}
		differing |= from[i].key ^ from[0].key
	}
	const digitBits, digits = 10, 1 << 10
	for shift := 0; differing>>shift != 0; shift += digitBits {
		var next [digits + 1]int
		for _, k := range from {
			next[k.key>>shift%digits+1]++
		}
		for digit := range digits {
			next[digit+1] += next[digit]
		}
		for _, k := range from {
			at := &next[k.key>>shift%digits]
			to[*at] = k
			*at++
		}
		from, to = to, from
	}
	sorted := make([]T, len(items))
	for i, k := range from {
		sorted[i] = items[k.index]
	}
	return sorted
}
