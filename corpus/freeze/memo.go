package freeze

import "sync"

// A memo computes each key's value once, even for concurrent callers.
type memo[Value any] struct{ results sync.Map }

func (m *memo[Value]) get(key string, compute func() (Value, error)) (Value, error) {
	result, _ := m.results.LoadOrStore(key, sync.OnceValues(compute))
	return result.(func() (Value, error))()
}
