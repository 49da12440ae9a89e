package symbols

import (
	"strings"
	"testing"
)

func FuzzNames(f *testing.F) {
	f.Add("_ZN4llvm7DSEPass3runEv.llvm.123.cold.1")
	f.Add("..part.0")
	f.Fuzz(func(t *testing.T, name string) {
		parent := string(parentName([]byte(name)))
		if !strings.HasPrefix(name, parent) || parent == "" && name != "" {
			t.Fatalf("the parent of %q is %q", name, parent)
		}
		if cold := []byte(name + ".cold.1"); name != "" && (string(parentName(cold)) != parent || !isSplitOff(cold)) {
			t.Errorf("%q is no fragment of %q", cold, parent)
		}
		if demangled(parent) == "" && strings.IndexFunc(parent, func(r rune) bool { return r != '_' }) == 0 {
			t.Errorf("%q has lost its name", parent)
		}
	})
}
