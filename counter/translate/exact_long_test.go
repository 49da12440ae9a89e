//go:build long

package translate

import "testing"

func TestFixedExecutableStartedThroughItsLoader(t *testing.T) {
	t.Parallel()
	checkExact(t, "/lib64/ld-linux-x86-64.so.2", compile(t, "control.c", "-no-pie"))
}
