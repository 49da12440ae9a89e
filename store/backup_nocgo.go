//go:build !cgo

package store

import "errors"

// Without cgo, go-sqlite3 opens no database. This lets go vet check the code for other CPUs.
func (s *Store) fillCopy() error { return errors.ErrUnsupported }
