package bench

import (
	"fmt"

	"tracker/bench/counter"
	"tracker/bench/counter/translate"
)

// DefaultCounter is the counter that is used when none is named.
const DefaultCounter = "translate"

// NewCounter returns the counter that --counter names. The caller closes it.
func NewCounter(name string) (counter.Counter, error) {
	if name != DefaultCounter {
		return nil, fmt.Errorf("unknown counter %q; use --counter %s", name, DefaultCounter)
	}
	c, err := translate.New()
	if err != nil {
		return nil, err
	}
	return c, nil
}
