package toolchain

import (
	"tracker/internal/git"
	"tracker/internal/proc"
)

// These have moved to proc and git.
type (
	OutOfMemory = proc.OutOfMemory
	OutOfTime   = proc.OutOfTime
	Usage       = proc.Usage
	TrackedFile = git.Entry
	Change      = git.Change
)

// So have these.
var (
	MemoryLimit = proc.MemoryLimit
	Refs        = git.Refs
)
