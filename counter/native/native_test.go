package native

import (
	"runtime"
	"testing"

	"tracker/counter"
)

func sample(t *testing.T, script string) Sample {
	s, err := Run(t.Context(), counter.Command{Path: "/bin/sh", Args: []string{"sh", "-c", script}})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestPeakMemoryIsTheLargestChildsNotTheCallers(t *testing.T) {
	const mib = 1 << 20
	ballast := make([]byte, 200*mib)
	for i := 0; i < len(ballast); i += 4096 {
		ballast[i] = 1
	}
	small, large := sample(t, "exit 3"), sample(t, "dd if=/dev/zero of=/dev/null bs=64M count=1; true")
	runtime.KeepAlive(ballast)
	if small.ExitCode != 3 || small.MaxRSS == 0 || small.MaxRSS > 32*mib || large.MaxRSS < 64*mib || large.MaxRSS > 128*mib {
		t.Errorf("a shell: %+v; with a child that fills 64 MiB: %+v", small, large)
	}
	if large.WallTime <= 0 || large.TaskClock <= 0 {
		t.Errorf("no time passed: %+v", large)
	}
}
