//go:build long

package pipeline

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAChangeOfFlagsCostsWhatItDoesThePlainTool(t *testing.T) {
	t.Parallel()
	for seed, s := range samples {
		w, random := newTwin(t, s), rand.New(rand.NewPCG(uint64(seed), 2))
		var flags [3][]string
		for i := range flags {
			flags[i] = slices.DeleteFunc(s.draw(random), func(flag string) bool { return flag == "-E" })
		}
		netCosts := func(run func(string, []string, Meter) []byte) (costs [3]float64) {
			meter, latest := counting(t)
			for i := range flags {
				run(s.text, flags[i], meter)
				costs[i] = float64(*latest)
				run("\n", flags[i], meter)
				costs[i] -= float64(*latest)
			}
			return costs
		}
		tracked, plain := netCosts(w.tracked), netCosts(w.plainly)
		for i := 1; i < len(flags); i++ {
			got, want := tracked[i]/tracked[0], plain[i]/plain[0]
			t.Logf("%s, %s against %s: %.4f, and plainly %.4f", s.name, flags[i], flags[0], got, want)
			if math.Abs(got/want-1) > 0.02 {
				t.Fail()
			}
		}
	}
}
