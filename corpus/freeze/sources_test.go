package freeze

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"tracker/corpus"
	"tracker/pipeline/toolchain/llvmtest"
)

const function = "int f(int x) { return x + 1; }\n"

func TestAFrozenSourceNeedsNothingElse(t *testing.T) {
	w := newWorkshop(t, map[string]string{
		"src/a.c": "\ufeff#include \"$DIR/absolute.h\"\r\n" + `
#include <stdio.h>
#include <limits.h>
#include "../sibling.h"
#include CONFIG
#if __has_include("probed.h")
#define PROBED "probed"
#endif
#ifdef __OPTIMIZE__
#define LEVEL "optimized"
#else
#include "unoptimized.h"
#endif
const char *text = NAME " " ABSOLUTE SIBLING CONFIGURED FORCED PROBED LEVEL __DATE__;
int old(void) { return undeclared(INT_MAX); }`,
		"absolute.h": `#define ABSOLUTE "absolute "`, "real/sibling.h": `#define SIBLING "sibling "`, "config.h": `#define CONFIGURED "configured "`,
		"build/forced.h": `#define FORCED "forced "`, "build/forced.h.gch": "gcc's", "real/include/probed.h": "", "real/include/unoptimized.h": `#define LEVEL " plain "`,
	})
	llvmtest.Must(t, os.Symlink(w.path("real/include"), w.path("linked")))
	w.database(`ccache gcc -DNAME='"a b"' '-DCONFIG="$DIR/config.h"' -I../linked -I absent -include forced.h -O2 -g3 -flto -Werror -Wp,-MD,a.d -MF a.d ` +
		`-fconserve-stack -fno-tree-pre -mindirect-branch=thunk -fno-builtin -march=native -fdiagnostics-color=always -o a.o -c ../src/a.c`)
	before := w.listing(".")
	c, result := w.add(w.request("build"))
	if !slices.Equal(w.listing("."), before) {
		t.Error("the project was written to")
	}
	if want := []string{"-fconserve-stack", "-fno-tree-pre", "-mindirect-branch=thunk"}; !slices.Equal(result.DroppedFlags, want) {
		t.Errorf("dropped %q, want %q", result.DroppedFlags, want)
	}
	args := c.Files[0].Source.Args
	if i := slices.IndexFunc(args, oneOf(`-(O|g|flto|o|c|M|Werror|fdiag|march=native).*`).MatchString); i >= 0 {
		t.Errorf("%s was kept", args[i])
	}
	for _, want := range []string{"-fno-builtin", "-std=gnu17", "-fPIE", corpus.ResourceInclude} {
		if !slices.Contains(args, want) {
			t.Errorf("no %s in %q", want, args)
		}
	}
	w.newWorkDir(c).expectIR(0, "-O0", "a b absolute sibling configured forced probed plain Jan  1 1970")
}

func TestWhatCannotBeUsedIsListedAndTheRestKept(t *testing.T) {
	w := newWorkshop(t, map[string]string{
		"good.c": function, "bits.c": "int bits = BITS;", "broken.c": "int x = ;", "start.S": "nop", "off.c": "", "needy.c": "#include <absent.h>",
		"old.cpp": "int f() throw(int) { return 1; }", "as-cxx.c": "template <class T> T one() { return 1; } int x = one<int>();",
	})
	w.database("cc -c ../good.c", "cc -fPIC -DPIC -o pic.o -c ../good.c", "cc -c ../good.c", "cc -DBITS=8 -o 8.o -c ../bits.c", "cc -DBITS=16 -o 16.o -c ../bits.c",
		"cc -c ../broken.c", "cc -c ../start.S", "cc -c ../generated.c", "cc -c ../off.c", "cc -c ../needy.c", "g++ -c ../old.cpp", "g++ -std=c++23 -c ../as-cxx.c")
	c, result := w.add(w.request("build/compile_commands.json"))
	w.expectNames(c, "mine/as-cxx.c", "mine/bits.c", "mine/bits.c (2)", "mine/good.c", "mine/off.c", "mine/old.cpp")
	w.expectLeftOut(result, map[string]string{
		"mine/broken.c": "broken.c:1:9: error: expected expression", "mine/start.S": "assembler", "mine/generated.c": "build first", "mine/needy.c": "'absent.h' file not found",
	})
	if len(c.Warnings) > 0 || len(result.Notes) != 1 || !strings.Contains(result.Notes[0], "empty in mine/off.c") {
		t.Errorf("warnings %q, notes %q", c.Warnings, result.Notes)
	}
}

func TestAHashFollowsContent(t *testing.T) {
	w := newWorkshop(t, map[string]string{"lua/a.c": "#include <a.h>\n" + function, "lua/include/a.h": "// one", "b.c": function})
	first, _ := w.add(w.request("."))
	w.expectNames(first, "lua/a.c", "my projéct/b.c")
	again, _ := w.add(w.request("."))
	if again.Files[0].Source.Hash != first.Files[0].Source.Hash || again.Files[0].Hash != first.Files[0].Hash {
		t.Error("adding the same project again loses its measurements")
	}
	w.write("lua/include/a.h", "// two")
	edited, _ := w.add(w.request("."))
	request := w.request(".")
	request.Extra = []string{"-fno-inline"}
	flagged, _ := w.add(request)
	if hash := edited.Files[0].Source.Hash; hash == first.Files[0].Source.Hash || hash == flagged.Files[0].Source.Hash {
		t.Error("a changed header or flag kept its hash")
	}
	if len(flagged.Warnings) != 1 || !strings.Contains(flagged.Warnings[0], "noinline") {
		t.Errorf("warnings %q", flagged.Warnings)
	}
	// A run that loaded the first one can still finish.
	w.newWorkDir(first).expectIR(0, "-O1", "@f(")
}

func TestAFailedOrInterruptedAddKeepsTheOlderCorpus(t *testing.T) {
	w := newWorkshop(t, map[string]string{"a.c": function})
	older, _ := w.add(w.request("."))

	w.write("a.c", "int other;")
	ctx, interrupt := context.WithCancel(t.Context())
	request := w.request(".")
	request.Progress = func(stage string, _, _ int) {
		if strings.Contains(stage, "frozen") {
			interrupt()
		}
	}
	if _, err := Add(ctx, w.data, request); err == nil {
		t.Error("an interrupted add succeeded")
	}
	w.write("a.c", "int x = ;")
	if _, err := Add(t.Context(), w.data, w.request(".")); err == nil || !strings.Contains(err.Error(), "expected expression") {
		t.Errorf("got %v", err)
	}
	now, err := corpus.Load("mine", w.data)
	llvmtest.Must(t, err)
	if now.Files[0].Hash != older.Files[0].Hash {
		t.Error("the older corpus was replaced")
	}
}

func TestAnotherTarget(t *testing.T) {
	w := newWorkshop(t, map[string]string{"a.c": "#include <stddef.h>\n" + function})
	w.database("cc -msse4.2 -march=x86-64-v2 -ffreestanding -c ../a.c")
	request := w.request("build")
	request.Target = "aarch64"
	c, result := w.add(request)
	if c.Target != "aarch64-unknown-linux-gnu" || len(result.DroppedFlags) != 2 {
		t.Errorf("target %q, dropped %q", c.Target, result.DroppedFlags)
	}
	w.newWorkDir(c).expectIR(0, "-O1", `triple = "aarch64`)
}

func TestAFolderOfIR(t *testing.T) {
	const triple = "target triple = \"x86_64-pc-linux-gnu\"\n"
	w := newWorkshop(t, map[string]string{
		"ir/bare.ll": "define void @f() { ret void }", "ir/empty.ll": triple, "ir/invalid.ll": "define", "ir/nothing.bc": "",
		"ir/O0.c.bc": llvmtest.Run(t, function, newest(t, "clang"), "-x", "c", "-O0", "-emit-llvm", "-c", "-o", "-", "-"),
	})
	c, result := w.add(w.request("."))
	w.expectNames(c, "ir/O0.c", "ir/bare.ll", "ir/empty.ll")
	w.expectLeftOut(result, map[string]string{"ir/invalid.ll": "error: expected type", "ir/nothing.bc": "empty"})
	for _, want := range []string{"optnone in ir/O0.c", "no target triple in ir/bare.ll", "empty in ir/empty.ll"} {
		if !strings.Contains(strings.Join(c.Warnings, "\n"), want) {
			t.Errorf("no %q in %q", want, c.Warnings)
		}
	}
	llvmtest.Must(t, os.RemoveAll(w.dir))
	var kept strings.Builder
	llvmtest.Must(t, c.Files[2].CopyTo(&kept))
	if kept.String() != triple || c.Files[2].Source != nil || c.Tree != "" {
		t.Errorf("kept %q, with the tree %q", &kept, c.Tree)
	}
}

func TestCTMarkHasItsUsualNamesAndOrder(t *testing.T) {
	w := newWorkshop(t, map[string]string{"MultiSource/a.c": function, "tools/timeit.c": function})
	const launched = "tools/timeit --summary a.c.o.time clang -o CTMark/"
	w.database("clang -o tools/CMakeFiles/timeit.dir/timeit.c.o -c ../tools/timeit.c",
		launched+"7zip/CMakeFiles/7zip-benchmark.dir/a.c.o -c ../MultiSource/a.c",
		launched+"Bullet/CMakeFiles/bullet.dir/a.c.o -c ../MultiSource/a.c",
		launched+"kimwitu++/CMakeFiles/kc.dir/a.c.o -c ../MultiSource/a.c")
	c, result := w.add(w.request("build"))
	w.expectNames(c, "kimwitu++/a.c", "Bullet/a.c", "7zip/a.c")
	w.expectLeftOut(result, nil)
}

func TestAHeaderThatOnlyThePreprocessorFindsIsNotTakenForItsNamesake(t *testing.T) {
	for name, test := range map[string]struct{ flags, source string }{
		"a macro":      {"", "#define NAME \"which.h\"\n#include NAME"},
		"a probe":      {"", "#define NAME \"which.h\"\n#if __has_include(NAME)\n#define WHICH \"first\"\n#else\n#define WHICH 0\n#endif"},
		"a comment":    {"", "#/**/include <which.h>"},
		"a flag":       {"-include which.h", ""},
		"another -std": {"-x c++", "#if __cplusplus < 201700\n#define NAME <which.h>\n#include NAME\n#endif"},
	} {
		t.Run(name, func(t *testing.T) {
			const unused = "#if 0\n#include \"second/which.h\"\n#endif\n"
			w := newWorkshop(t, map[string]string{
				"a.c": unused + test.source + "\nconst char *which = WHICH;", "first/which.h": `#define WHICH "first"`, "second/which.h": `#define WHICH "second"`,
			})
			w.database("cc -I../first -I../second " + test.flags + " -c ../a.c")
			c, _ := w.add(w.request("build"))
			var bitcode strings.Builder
			llvmtest.Must(t, c.Files[0].CopyTo(&bitcode))
			if text := llvmtest.Run(t, bitcode.String(), newest(t, "opt"), "-S"); !strings.Contains(text, `c"first`) {
				t.Errorf("the frozen bitcode is:\n%s", text)
			}
			if _, err := os.Stat(c.Tree + w.path("first/which.h")); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAFileThatIsLeftOutIsNoPartOfAnyHash(t *testing.T) {
	w := newWorkshop(t, map[string]string{"a.c": function})
	alone, _ := w.add(w.request("."))
	w.write("broken.c", "#include \"broken.h\"")
	w.write("broken.h", "int x = ;")
	if c, _ := w.add(w.request(".")); c.Files[0].Source.Hash != alone.Files[0].Source.Hash {
		t.Error("the hash has changed")
	}
}
