package bench

import (
	"errors"
	"fmt"
	"strings"

	"tracker/bench/counter"
	"tracker/bench/counter/perf"
	"tracker/bench/counter/translate"
	"tracker/bench/counter/valgrind"
)

// CounterNames are the values of --counter, the best first.
var CounterNames = []string{translate.Name, translate.NameV3, perf.Name, valgrind.Name}

// NewCounter returns the counter of that name, or with no name the best that
// this machine has. The caller closes it.
func NewCounter(name string) (counter.Counter, error) {
	switch name {
	case translate.Name:
		return translate.New()
	case translate.NameV3:
		return translate.NewV3()
	case perf.Name:
		return perf.New()
	case valgrind.Name:
		return valgrind.New()
	case "":
		var reasons []error
		for _, name := range CounterNames {
			c, err := NewCounter(name)
			if err == nil {
				return c, nil
			}
			reasons = append(reasons, err)
		}
		return nil, fmt.Errorf("no counter works here: %w", errors.Join(reasons...))
	}
	return nil, fmt.Errorf("unknown counter %q; choose from %s", name, strings.Join(CounterNames, ", "))
}
