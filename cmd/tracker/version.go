package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by the Makefile, through the linker.
var release string

func version() string {
	stamped := "unknown"
	if info, ok := debug.ReadBuildInfo(); ok {
		stamped = cmp.Or(info.Main.Version, stamped)
	}
	return fmt.Sprintf("%s (%s, %s/%s)", cmp.Or(release, stamped), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
