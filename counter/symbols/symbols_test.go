package symbols

import (
	"bytes"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tracker/counter/x86"
	"tracker/measure"
)

func build(t testing.TB, flags string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "shop-1.2")
	args := append(strings.Fields("-O2 -w -DLIMIT=5 -DALARM=1 "+flags), "-o", program, "testdata/program.cpp")
	if out, err := exec.Command("g++", args...).CombinedOutput(); err != nil {
		t.Fatalf("g++ %s: %v\n%s", flags, err, out)
	}
	return program
}

func contentOf(t testing.TB, path string) []byte {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

type shape struct{ extents, entries int }

// survey walks through a file from extent to extent.
func survey(t *testing.T, path string, content []byte) map[measure.Symbol]shape {
	f, shapes := Read(path, bytes.NewReader(content)), map[measure.Symbol]shape{}
	for at := uint64(0); at != math.MaxUint64; {
		extent := f.At(at)
		if extent.End <= at || extent.Name == "" {
			t.Fatalf("at %#x: %+v", at, extent)
		}
		s := shapes[extent.Symbol]
		s.extents++
		if extent.Entry {
			s.entries++
		}
		shapes[extent.Symbol], at = s, extent.End
	}
	return shapes
}

func TestNames(t *testing.T) {
	program, byName := build(t, ""), map[string][]shape{}
	for symbol, s := range survey(t, program, contentOf(t, program)) {
		byName[symbol.Name] = append(byName[symbol.Name], s)
		if unnamed := strings.HasSuffix(symbol.Name, " in shop"); unnamed != (symbol.Code == 0) || unnamed != (s.entries == 0) {
			t.Errorf("%+v has %+v", symbol, s)
		}
	}
	for name, want := range map[string][]shape{
		"shop::price": {{1, 1}, {1, 1}}, "shop::total<int>": {{1, 1}}, "shop::check": {{2, 1}},
		"stock": {{1, 1}}, "__stock": nil, "stock_alias": nil,
	} {
		if !slices.Equal(byName[name], want) {
			t.Errorf("%s: got %v, want %v", name, byName[name], want)
		}
	}
	if len(byName["(no symbol) in shop"]) != 1 || len(byName["(PLT stubs) in shop"]) != 1 {
		t.Errorf("got %v", slices.Sorted(maps.Keys(byName)))
	}
}

func TestStrippedLibraryKeepsWhatItExports(t *testing.T) {
	library := build(t, "-shared -fPIC -s -fvisibility=default -Wl,-soname,libshop.so.3")
	names := map[string]shape{}
	for symbol, s := range survey(t, library, contentOf(t, library)) {
		names[symbol.Name] = s
	}
	// The cold part has lost its symbol, and goes to no neighbour.
	if names["shop::check"] != (shape{1, 1}) || names["(no symbol) in libshop"].extents == 0 {
		t.Errorf("got %v", names)
	}
}

func TestChanged(t *testing.T) {
	for _, kind := range []string{"-fPIE -pie", "-fno-pie -no-pie", "-fPIC -shared"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			before := build(t, kind)
			for change, want := range map[string][]string{
				"-DMOVE=70001 -DALARM=2": {"padding", "shop::check"},
				"-DLIMIT=6":              {"shop::check"},
			} {
				after := build(t, kind+" "+change)
				changed, err := Changed([]string{before, "/bin/sh"}, []string{"/bin/sh", "testdata/program.cpp", after})
				if err != nil {
					t.Fatal(err)
				}
				var names []string
				profiled := survey(t, after, contentOf(t, after))
				for _, symbol := range changed {
					names = append(names, symbol.Name)
					if profiled[symbol].extents == 0 {
						t.Errorf("no profile would give %+v", symbol)
					}
				}
				slices.Sort(names)
				if !slices.Equal(names, want) {
					t.Errorf("%s: got %v, want %v", change, names, want)
				}
			}
		})
	}
	if _, err := Changed([]string{"/bin/sh"}, []string{"testdata/missing"}); !os.IsNotExist(err) {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestSpellings(t *testing.T) {
	for path, want := range map[string]string{
		"/usr/lib/libLLVM-15.so.1": "libLLVM", "libLLVM.so.22.0git": "libLLVM", "libLLVM-17git.so": "libLLVM",
		"libclang-cpp.so.19.1": "libclang-cpp", "libz3.so.4": "libz3", "bin/clang-19": "clang", "ld.lld": "ld.lld",
		"ld-linux-x86-64.so.2": "ld.so", "data/ld.so": "ld.so",
	} {
		if got := shortName(path); got != want {
			t.Errorf("%s is called %s, want %s", path, got, want)
		}
	}
	for name, want := range map[string]string{
		"_ZN4llvm7DSEPass3runERNS_8FunctionE.llvm.8841": "llvm::DSEPass::run",
		"_ZL4walki.__uniq.1234.constprop.0.isra.0.cold": "walk",
		"_ZZN1A1fEiENKUlvE_clEv.part.0":                 "A::f()::{lambda()#1}::operator()",
		"main.main":                                     "main.main",
		"_GLOBAL__sub_I_opt.cpp":                        "_GLOBAL__sub_I_opt.cpp",
	} {
		if got := demangled(string(parentName([]byte(name)))); got != want {
			t.Errorf("%s reads %s, want %s", name, got, want)
		}
	}
}

func TestHashSeesStructureAndNoPadding(t *testing.T) {
	h := new(hasher)
	rapid.Check(t, func(t *rapid.T) {
		// Each step sets a register, calls out, and branches to some step.
		targets := rapid.SliceOfN(rapid.IntRange(0, 4), 5, 20).Draw(t, "targets")
		hash := func() uint64 {
			var a x86.Assembler
			var starts []uint32
			var sites []x86.Site
			for i := range targets {
				a.Nop(rapid.IntRange(0, 3).Draw(t, "padding"))
				starts = append(starts, a.PC())
				a.MoveImm(x86.RCX, uint32(i))
				a.Call(rapid.Uint32Range(1<<10, 1<<30).Draw(t, "callee"))
				sites = append(sites, a.Branch(x86.NotZero, 0))
			}
			for i, site := range sites {
				a.Patch(site, starts[targets[i]])
			}
			return h.hash(a.Code, span{})
		}
		first := hash()
		if hash() != first {
			t.Fatal("padding or a callee's address changed the hash")
		}
		targets[rapid.IntRange(0, len(targets)-1).Draw(t, "changed")] ^= 1
		if slices.Max(targets) < len(targets) && hash() == first {
			t.Fatal("another target left the hash as it was")
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(contentOf(f, build(f, "-fno-pie -no-pie")))
	f.Add(contentOf(f, build(f, "-s")))
	f.Add([]byte("#!/bin/sh\n"))
	f.Fuzz(func(t *testing.T, content []byte) { survey(t, "fuzzed", content) })
}
