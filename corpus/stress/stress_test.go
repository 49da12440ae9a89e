package stress

import (
	"strings"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestEveryFamilyVerifiesFromTheSmallestSize(t *testing.T) {
	oldest, newest := llvmtest.Releases(t)
	for _, family := range Families() {
		for _, n := range []int{1, family.Sizes[0]} {
			for _, release := range []llvmtest.Release{oldest, newest} {
				llvmtest.Run(t, family.IR(n), release.Opt, "-passes=verify", "-disable-output")
			}
		}
	}
}

func instructions(f Family, n int) int { return strings.Count(f.IR(n), "\n\t") }

// An exponent in N means little unless the input is linear in N.
func TestSizeIsLinearInNAndTheSameInAControl(t *testing.T) {
	for _, family := range Families() {
		small, medium, large := instructions(family, 10), instructions(family, 20), instructions(family, 30)
		if medium <= small || medium-small != large-medium {
			t.Errorf("%s has %d, %d and %d instructions", family.Name, small, medium, large)
		}
		selected, err := Select([]string{family.Name})
		llvmtest.Must(t, err)
		for _, control := range selected[1:] {
			if instructions(control, 30) != large || control.IR(30) == family.IR(30) {
				t.Errorf("%s is no control for %s", control.Name, family.Name)
			}
		}
	}
}

func TestAnUnknownFamilyListsTheKnownOnes(t *testing.T) {
	if _, err := Select([]string{"dse"}); err == nil || !strings.Contains(err.Error(), "dse-chain") {
		t.Errorf("got %v", err)
	}
}
