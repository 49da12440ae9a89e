package proc

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestOnlyAsManyOfTheLargestToolsAreStoppedAsMustBe(t *testing.T) {
	SetMemoryLimit(100 << 20)
	defer SetMemoryLimit(0)
	samples := map[string]sample{
		"small": {memory: 10 << 20}, "middling": {memory: 60 << 20}, "large": {memory: 70 << 20}, "huge": {memory: 200 << 20},
	}
	g, stopped := limiter{runs: map[string]*limitedRun{}}, map[string]string{}
	for folder := range samples {
		g.runs[folder] = &limitedRun{limit: time.Hour, stop: func(cause error) { stopped[folder] = cause.Error() }}
	}
	g.enforce(samples, time.Now())
	if !slices.Equal(slices.Sorted(maps.Keys(stopped)), []string{"huge", "large"}) ||
		!strings.Contains(stopped["huge"], "more than 100 MiB") || !strings.Contains(stopped["large"], "fewer --jobs") {
		t.Errorf("stopped %q", stopped)
	}
}

func TestOnlyTimeThatAToolGotIsCharged(t *testing.T) {
	const ms = time.Millisecond
	for _, test := range []struct {
		name         string
		elapsed, cpu time.Duration
		awake        bool
		want         time.Duration
	}{
		{"running", 100 * ms, 100 * ms, true, 100 * ms},
		{"on an overloaded machine", 100 * ms, 10 * ms, true, 10 * ms},
		{"stopped", 100 * ms, 0, true, 0},
		{"on several threads", 100 * ms, 400 * ms, true, 100 * ms},
		{"blocked", 100 * ms, 0, false, 100 * ms},
		{"blocked while the tracker was stopped", time.Hour, 0, false, maxGap},
		{"on a machine that was paused, and charged it for that", time.Hour, time.Hour, true, maxGap},
	} {
		start := time.Unix(0, 0)
		r := limitedRun{sampled: start}
		r.charge(sample{cpu: test.cpu, awake: test.awake}, start.Add(test.elapsed))
		if r.Time != test.want {
			t.Errorf("%s: charged %v, want %v", test.name, r.Time, test.want)
		}
	}
}
