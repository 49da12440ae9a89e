package reduce

import (
	"slices"
	"strings"
	"testing"

	"tracker/measure"
)

func TestOnlyThePreprocessorsFlagsAreDropped(t *testing.T) {
	args := "-DA=1 -D B -I inc -Iinc -O2 -isystem sys -nostdinc -g -Xclang -include -Xclang a.h --sysroot=/s " +
		"-mllvm -Debug -Xclang -disable-O0-optnone -include b.h -nostdlibinc -x c++ -std=c++20"
	want := "-O2 -g -mllvm -Debug -Xclang -disable-O0-optnone"
	if got := strings.Join(without(strings.Fields(args), preprocessorFlag, languageFlag), " "); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAnotherFormMustHaveTheSameExtraInstructions(t *testing.T) {
	source := costing(1000e6, 1300e6)
	test, _ := newTest(source, measure.Instructions, 0, DefaultExtra)
	for to, want := range map[int64]bool{200e6: false, 380e6: true, 900e6: false} {
		if got := test.survives(source, costing(100e6, to)); got != want {
			t.Errorf("with %d instructions, got %v", to, got)
		}
	}
}

func TestASourceCannotShrinkToWorkThatIsDoneOnce(t *testing.T) {
	source := costing(1000e6, 1300e6)
	test, _ := newTest(source, measure.Instructions, 0, DefaultExtra)
	test.outweigh(40e6, source)
	if test.holds(costing(2e6, 9e6)) || !test.holds(costing(50e6, 100e6)) {
		t.Errorf("it needs %d more instructions", test.extra)
	}
}

func TestWarningsThatMarkDrift(t *testing.T) {
	stderr := "a.c:1:1: warning: unused function 'f' [-Wunused-function]\n" +
		"a.c:2:9: warning: non-void function does not return a value [-Wreturn-type]\n" +
		"    2 | int g() {}\na.c:3:1: warning: type specifier missing [-Wimplicit-int,-Wpedantic]\n"
	if got := warningsIn(stderr); !slices.Equal(got, []string{"-Wreturn-type", "-Wimplicit-int"}) {
		t.Errorf("got %q", got)
	}
}
