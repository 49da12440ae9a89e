package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tracker/bench/config"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestACorpusIsAddedMeasuredAndRemoved(t *testing.T) {
	u := newUser(t)
	u.write(config.File, "data = 'kept'")
	u.write("src/tool/a.c", "int f(int x) { return x * FACTOR; }")
	u.write("src/tool/b\x1b[2J.c", "int x = ;")
	stdout, stderr := u.expect(0, "corpus", "add", "mine", "src", "--", "-DFACTOR=3")
	contains(t, stdout, "1 file and 0 links in 1 benchmark, with 1 left out")
	contains(t, stderr, `Left out tool/b\x1b[2J.c`, "expected expression")
	llvmtest.Must(t, os.RemoveAll(filepath.Join(u.dir, "src")))

	stdout, _ = u.expect(0, "corpus", "list", "--data", "kept")
	contains(t, strings.Join(strings.Fields(stdout), " "), "starter", "mine 1 1 0 x86_64")
	stdout, _ = u.expect(0, u.onNewest("--corpus=mine", "--format=json")...)
	contains(t, stdout, `"tool"`, `"a.c"`, `"ok"`)

	u.expect(0, "corpus", "remove", "mine")
	_, stderr = u.expect(2, u.onNewest("--corpus=mine")...)
	contains(t, stderr, "tracker corpus list")
}

func TestCorpusCommandsRefuseBadInput(t *testing.T) {
	u := newUser(t)
	u.write("src/a.c", "int x;")
	u.write("docs/notes.txt", "")
	u.write("build/compile_commands.json", "[\n{]")
	u.write("unexported/CMakeCache.txt", "")
	u.write("project/CMakeLists.txt", "message(FATAL_ERROR \"needs zlib\")")
	for args, want := range map[string]string{
		"add mine":                     "a name and a path",
		"add ../up src":                "cannot name a corpus",
		"add starter src":              "built-in",
		"add mine absent":              "no such file",
		"add mine docs":                "has no C, C++ or IR files",
		"add mine build":               "line 2 is not valid JSON",
		"add mine build -- -DX=1":      "already configured",
		"add mine unexported":          "CMAKE_EXPORT_COMPILE_COMMANDS",
		"add mine project":             "needs zlib",
		"add mine src --clang gcc":     "does not say that it is clang",
		"add mine src --target abacus": "cannot compile for abacus",
		"add mine ir --target aarch64": "only IR",
		"add mine src --jobs 0":        "give 1 or more",
		"add mine src --sample 0":      "give 1 or more",
		"add mine src --only b.c":      "--only b.c matches no file",
		"add mine src --only a.c b.c":  "quote a pattern",
		"remove mine":                  "there is no corpus mine",
		"remove ../tracker.db":         "there is no corpus",
		"freeze":                       `does not take "freeze"`,
	} {
		_, stderr := u.expect(2, append([]string{"corpus"}, strings.Fields(args)...)...)
		contains(t, stderr, want)
	}
}

func TestAddSaysWhatItChoseAndWhichFlagsItDropped(t *testing.T) {
	u := newUser(t)
	for _, name := range []string{"lib/a.c", "lib/b.c", "lib/c,d.c", "tools/e.c", "tools/f.c"} {
		u.write("src/"+name, "int f(int x) { return x; }")
	}
	stdout, stderr := u.expect(0, "corpus", "add", "mine", "src", "--only=lib", "--only=c,d.c", "--only=e.*",
		"--sample=1", "--", "-O1", "-g", "-Wall", "-DX")
	contains(t, stdout, "1 file and 0 links in 1 benchmark. ")
	contains(t, stderr, "--only matches 4 of 5 files.", "The sample has 1 of 4 files.",
		"Dropped -O1 -g -Wall: ", "--pipeline clang-O1 --arg=-g --arg=-Wall\n")
}
