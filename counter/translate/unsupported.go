//go:build !linux || !amd64

package translate

import (
	"errors"

	"tracker/counter"
)

var errPlatform = errors.New("the translate counter needs Linux on x86-64")

// A Counter cannot be made on this platform.
type Counter struct{ counter.Counter }

func New() (*Counter, error)         { return nil, errPlatform }
func NewV3() (*Counter, error)       { return nil, errPlatform }
func (c *Counter) Stepper() *Counter { return c }
