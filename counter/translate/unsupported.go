//go:build !linux || !amd64

package translate

import (
	"errors"

	"tracker/counter"
)

var errPlatform = errors.New("the translate counter needs Linux on x86-64")

// Counter cannot be made on this platform.
type Counter struct{ counter.Counter }

// New fails on this platform.
func New() (*Counter, error) { return nil, errPlatform }

// NewV3 fails on this platform.
func NewV3() (*Counter, error) { return nil, errPlatform }

// Stepper is never reached on this platform.
func (c *Counter) Stepper() *Counter { return c }
