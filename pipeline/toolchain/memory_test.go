package toolchain

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestOnlyAsManyOfTheLargestToolsAreStoppedAsMustBe(t *testing.T) {
	SetLimits(Limits{Memory: 100 << 20})
	defer SetLimits(Limits{})
	held := map[string]int64{"small": 10 << 20, "middling": 60 << 20, "large": 70 << 20, "huge": 200 << 20, "a build": 900 << 20}
	g, stopped := memoryGuard{jobs: map[string]context.CancelCauseFunc{}}, map[string]string{}
	for _, job := range []string{"small", "middling", "large", "huge"} {
		g.jobs[job] = func(cause error) { stopped[job] = cause.Error() }
	}
	g.enforce(held)
	if !slices.Equal(slices.Sorted(maps.Keys(stopped)), []string{"huge", "large"}) ||
		!strings.Contains(stopped["huge"], "more than 100 MiB") || !strings.Contains(stopped["large"], "fewer --jobs") {
		t.Errorf("stopped %q", stopped)
	}
}
