//go:build linux && amd64

package translate

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"tracker/counter"
)

const markedV3 = "-Wl,-z,x86-64-v3"

func TestIdentities(t *testing.T) {
	for m, want := range map[cpuModel]string{v2: "translate/x86-64-v2/1", v3: "translate-v3/x86-64-v3/1"} {
		if got := translatingAs(t, m, eager).Identity(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAV3ProgramCountsAsSingleStepped(t *testing.T) {
	t.Parallel()
	library := compile(t, "twice.c", "-shared", "-fPIC", "-march=x86-64-v3")
	program := compile(t, "vectors.c", library, "-march=x86-64-v3", markedV3, "-Wl,-z,lazy")
	checkExactAs(t, v3, program)
	const want = "avx2=1,1 avx512=0 states=7,7 fits=1\n"
	if got := count(t, translatingAs(t, v3, eager), program, "describe"); got.output != want {
		t.Errorf("got %+v, want %s", got, want)
	}
}

func TestFilesThatNeedMoreThanTheModelAreRefused(t *testing.T) {
	program := compile(t, "control.c", markedV3)
	library := compile(t, "plugin.c", "-shared", "-fPIC", "-DROUNDS=1", markedV3)
	for _, test := range []struct {
		args      []string
		marked    string
		untouched bool
	}{
		{[]string{program}, program, true},
		{[]string{compile(t, "control.c", "-Wl,--no-as-needed", library)}, library, true},
		{[]string{compile(t, "plugins.c"), library}, library, false},
		{[]string{"/bin/sh", "-c", "exec " + program}, program, false},
	} {
		_, err := tryCount(t, translating(t, eager), test.args...)
		refusal, ok := errors.AsType[*counter.Refusal](err)
		if !ok || !strings.Contains(refusal.Reason, test.marked+" needs an x86-64-v3 CPU") ||
			refusal.Remedy != "use --counter translate-v3" || refusal.Untouched != test.untouched {
			t.Errorf("%v: got %#v", test.args, err)
		}
		count(t, translatingAs(t, v3, eager), test.args...)
	}
	_, err := tryCount(t, translatingAs(t, v3, eager), compile(t, "control.c", "-Wl,-z,x86-64-v4"))
	refusal, ok := errors.AsType[*counter.Refusal](err)
	if !ok || !strings.Contains(refusal.Reason, "x86-64-v4") || refusal.Instead != "" {
		t.Errorf("got %#v", err)
	}
}

func TestDamagedNotesAreHarmless(t *testing.T) {
	image := must(os.ReadFile(compile(t, "control.c", markedV3, "-fcf-protection", "-Wl,-z,ibt")))
	if got := neededISALevel(bytes.NewReader(image)); got != 3 {
		t.Fatalf("got level %d", got)
	}
	for i := range pageSize {
		image[i] ^= 0xff
		neededISALevel(bytes.NewReader(image))
		image[i] ^= 0xff
		neededISALevel(bytes.NewReader(image[:i]))
	}
}
