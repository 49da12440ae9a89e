package freeze

import "sync"

// A memo computes each key's value once, however many ask at the same time.
type memo[Value any] struct {
	lock    sync.Mutex
	results map[string]func() (Value, error)
}

func (m *memo[Value]) get(key string, compute func() (Value, error)) (Value, error) {
	m.lock.Lock()
	result, known := m.results[key]
	if !known {
		if m.results == nil {
			m.results = map[string]func() (Value, error){}
		}
		result = sync.OnceValues(compute)
		m.results[key] = result
	}
	m.lock.Unlock()
	return result()
}
