package freeze

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"tracker/corpus"
	"tracker/corpus/compiledb"
)

func TestScriptInputs(t *testing.T) {
	got := scriptInputs("/* INPUT(no) */ OUTPUT_FORMAT(elf64)\nGROUP ( /lib/a.so,\"b c.a\" AS_NEEDED ( -lm ) ) INCLUDE more.ld SECTIONS { *(.text) }")
	if want := []string{"/lib/a.so", "b c.a", "-lm", "more.ld"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzScriptInputs(f *testing.F) {
	f.Add(`GROUP ( a "b" AS_NEEDED ( c ) )`)
	f.Fuzz(func(t *testing.T, script string) {
		for _, input := range scriptInputs(script) {
			if !strings.Contains(script, input) {
				t.Errorf("%q is not in the script", input)
			}
		}
	})
}

func FuzzDependencies(f *testing.F) {
	f.Add("/a b/#é.h")
	f.Fuzz(func(t *testing.T, name string) {
		parseDependencies(name)
		name = strings.ReplaceAll(name, `"`, "")
		if got := parseDependencies("x: /a.c \\\n  \"" + name + "\" /b.h\n"); !slices.Equal(got, []string{"/a.c", name, "/b.h"}) {
			t.Errorf("got %q", got)
		}
	})
}

func FuzzIncludes(f *testing.F) {
	f.Add([]byte("# include \"/a.h\"\r\n#if __has_include(</b.h>) && __has_include_next(<c.h>)"))
	f.Fuzz(func(t *testing.T, source []byte) {
		before, after := scanIncludes(source), scanIncludes(rootIncludes(bytes.Clone(source)))
		if !slices.EqualFunc(before, after, func(a, b include) bool {
			return a.name[0] == '/' && b.name == corpus.Root+a.name || a.name[0] != '/' && a.name == b.name
		}) {
			t.Errorf("%v became %v", before, after)
		}
	})
}

func FuzzOptions(f *testing.F) {
	f.Add("-Xclang -include -Xclang a.h -Wp,-DX,-MD,f -I x -o a.o -lm -T a.ld --sysroot=/")
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Split(line, " ")
		for _, o := range splitLinkerOptions(args) {
			if !strings.Contains(line, o.value()) {
				t.Errorf("%q is not on the line", o)
			}
		}
		for _, o := range readFlags(&compiledb.Compile{Command: compiledb.Command{Dir: "/absent", Args: args}}, "", nil).plain {
			if o[0] == "-o" || pipelineFlag.MatchString(o[0]) {
				t.Errorf("%q was kept", o)
			}
		}
	})
}

func TestIncludesThatAScanWouldMissAreNoticed(t *testing.T) {
	for _, plain := range []string{
		"", "\ufeff # include <a.h> // and #include B", "#include_next \"a.h\"\r\n#import <b.h>", " * #include NAME", "int included;",
		"#if defined(__has_include) && __has_include(<a.h>)\n#endif // __has_include", "#ifndef __has_include\n#define __has_include(x) 0",
		"#define TWO \\\n 2\n#include <a.h>", "#error \"Never include this\"", "  #include's in a comment", "#define _USE_TBB __has_include(<tbb/tbb.h>)",
	} {
		if hidesIncludes([]byte(plain)) {
			t.Errorf("%q hides nothing", plain)
		}
	}
	for _, hiding := range []string{
		"#include NAME", "#include_next(x)", "# /* c */ include <a.h>", "/* c */ #include <a.h>", "#/*\n*/include <a.h>", "#include /* c */ <a.h>",
		"#inc\\\nlude <a.h>", "#include <a\\\r\n.h>", "#inc??/\nlude <a.h>", "%:include <a.h>", "??=include <a.h>", "\f#include <a.h>",
		"#include <a.h>\r#include <b.h>", "#embed NAME", "#if __has_include(NAME)", "#if __has_include(<a.h>) && __has_include(B)",
		"#define HAS __has_include", "#define HAS(x) __has_include(<x>)", "#define HAS \\\n __has_include(\"a.h\")", "#pragma GCC dependency \"a.y\"",
		"#define HAS __has_include(<a.h>)", "#if SAME(__has_include(<a.h>))", "#if PASTE(__has_, include)(<a.h>)",
	} {
		if !hidesIncludes([]byte(hiding)) {
			t.Errorf("%q may name a file", hiding)
		}
	}
}
