package symbols

import (
	"bytes"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tracker/measure"
)

func run(t *testing.T, command string) {
	t.Helper()
	args := strings.Fields(command)
	if out, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
}

// buildStripped returns a library, and a copy without its symbols.
func buildStripped(t *testing.T, flags string) (full, stripped string) {
	full, stripped = filepath.Join(t.TempDir(), "libshop.so"), filepath.Join(t.TempDir(), "libshop.so")
	run(t, "g++ -O2 -w -shared -fPIC -fno-toplevel-reorder -DVALUE=1 "+flags+" testdata/stripped.cpp -o "+full)
	run(t, "strip "+full+" -o "+stripped)
	return full, stripped
}

// described returns what each function that lost its name has become.
func described(t *testing.T, full, stripped string) map[string]measure.Symbol {
	with := Read(full, bytes.NewReader(contentOf(t, full)))
	without := Read(stripped, bytes.NewReader(contentOf(t, stripped)))
	symbols := map[string]measure.Symbol{}
	for _, p := range with.parts {
		want, got := with.At(p.start), without.At(p.start)
		if got.End != want.End || got.Entry != want.Entry || got.Code != want.Code && want.Name != "api_cold" {
			t.Errorf("%+v has become %+v", want, got)
		}
		if got.Unnamed() && got.Entry {
			symbols[want.Name] = got.Symbol
		}
		if name := without.NameAt(p.start); (name == "") != (got.Unnamed() || got.Stubs()) {
			t.Errorf("%+v has the name %q", got, name)
		}
	}
	return symbols
}

func TestUnnamedFunctionsAreDescribed(t *testing.T) {
	want := map[string]string{
		"middle": "called by api_first", "leaf": "2 calls below api_first", "shared": "called by api_first and others",
		"callback": "called by api_pointer", "setUp": "a static constructor", "orphan": "placed after api_last",
		"tail":                               "called by api_tail",
		"(anonymous namespace)::Shape::draw": "a virtual function of (anonymous namespace)::Shape",
		"belowVirtual":                       "called by a virtual function of (anonymous namespace)::Shape",
	}
	var first map[string]measure.Symbol
	for _, flags := range []string{"", "-DMOVE", "-fuse-ld=gold"} {
		full, stripped := buildStripped(t, "-ffunction-sections "+flags)
		got := described(t, full, stripped)
		for name, description := range want {
			if name == "orphan" && flags == "-fuse-ld=gold" {
				continue // each linker has its own order
			}
			if got[name].Name != "(no symbol) in libshop, "+description || got[name].UnnamedIn() != "libshop" {
				t.Errorf("%s: %s is %q, want %q", flags, name, got[name].Name, description)
			}
		}
		if first == nil {
			first = got
		} else if flags == "-DMOVE" && !maps.Equal(got, first) {
			t.Errorf("moving the code changed %v to %v", first, got)
		}
	}
}

func TestUnnamedFunctionsAreNotListedAsChanged(t *testing.T) {
	_, before := buildStripped(t, "")
	_, after := buildStripped(t, "-DVALUE=99")
	if changed, err := Changed([]string{before}, []string{after}); len(changed) > 0 || err != nil {
		t.Errorf("got %v, %v", changed, err)
	}
}
