package trend

import (
	"slices"
	"testing"
)

func TestPassChangePoints(t *testing.T) {
	onePercent := func(cost float64) float64 { return cost / 100 }
	for name, c := range map[string]struct {
		costs []int64
		want  []int
	}{
		"steady":           {[]int64{1000, 1005, 998, 1003}, nil},
		"a step":           {[]int64{1000, 1005, 1100, 1103}, []int{2}},
		"starts and stops": {[]int64{0, 0, 1, 1, 0}, []int{2, 4}},
		"noisy":            {[]int64{1000, 1030, 990, 1020, 1000, 1040, 1010, 980, 1015, 1500}, []int{9}},
	} {
		if got := PassChangePoints(c.costs, onePercent); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
