package compiledb

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

func parse(t *testing.T, dir string, entries ...entry) *Build {
	t.Helper()
	content, err := json.Marshal(entries)
	llvmtest.Must(t, err)
	build, err := Parse(content, dir)
	llvmtest.Must(t, err)
	return build
}

func TestCommandsAsBuildsWriteThem(t *testing.T) {
	dir := ResolveDir("/", t.TempDir())
	llvmtest.Write(t, dir, "flags.rsp", "\ufeff\"-DNAME=\\\"a b\\\"\"\r\n@more.rsp\r\n")
	llvmtest.Write(t, dir, "more.rsp", "-c")
	want := []string{`-DNAME="a b"`, "-c", "é x.c"}
	for _, e := range []entry{
		{Command: `cc -DNAME="\"a b\"" -c "é x.c"`},
		{Command: `/usr/bin/ccache gcc-12 '-DNAME="a b"' -c é\ x.c`},
		{Command: `env CCACHE_DIR=/x/cc sccache icx -DNAME=\"a\ b\" -c 'é x.c'`},
		{Command: `tools/timeit --summary x.c.o.time /usr/bin/clang-14 @flags.rsp "é x.c"`},
		{Command: `: && cc @flags.rsp @absent.modmap "é x.c" && echo done`},
		{Arguments: []string{"ccache", "cc", `-DNAME="a b"`, "-c", "é x.c"}},
	} {
		e.File, e.Directory = "é x.c", "."
		got := parse(t, dir, e).Compiles
		if len(got) != 1 || got[0].Err != nil || !slices.Equal(got[0].Args, want) || got[0].Source != dir+"/é x.c" {
			t.Errorf("%+v was read as %+v", e, got)
		}
	}
}

func TestAnUnreadableCommandSaysWhy(t *testing.T) {
	dir := t.TempDir()
	llvmtest.Write(t, dir, "loop.rsp", "@loop.rsp")
	for command, want := range map[string]string{
		`cc -c "a.c`: "cannot be split", "cc @loop.rsp -c a.c": "includes itself", "cc @absent -c a.c": "response file",
		"clang-cl -c a.c": "MSVC", "": "neither",
	} {
		if got := parse(t, dir, entry{File: "a.c", Command: command}).Compiles[0].Err; got == nil || !strings.Contains(got.Error(), want) {
			t.Errorf("%s: got %v, want %q", command, got, want)
		}
	}
}

func TestABadDatabaseIsRefusedByLine(t *testing.T) {
	for content, want := range map[string]string{"[\n{},\n]": "line 3", "\n{}": "line 2 has an unexpected object", "[{}]": `entry 1 has no "file"`, "": "line 1"} {
		if _, err := Read(llvmtest.Write(t, t.TempDir(), FileName, content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

func TestTargets(t *testing.T) {
	var entries []entry
	for _, object := range []string{"sub/CMakeFiles/tool.dir/src/a.c.o", "libz.so.1.p/src_a.c.o", ".libs/libx_la-a.o", "prog-a.o", "member.o", "main.o", "a.o"} {
		entries = append(entries, entry{File: "a.c", Command: "cc -c a.c -o " + object})
	}
	entries = append(entries,
		entry{File: "member.o", Command: "rm -f libm.a && ar rcs libm.a member.o"},
		entry{File: "main.o", Command: "cc main.o libm.a -o app"},
		entry{File: "a.c", Command: "python3 generate.py a.c", Output: "table.h"})
	want := []string{"tool", "libz.so.1", "libx", "prog", "libm.a", "app", ""}
	if got := parse(t, t.TempDir(), entries...).Targets(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDotDotFollowsALink(t *testing.T) {
	dir := ResolveDir("/", t.TempDir())
	llvmtest.Must(t, os.Symlink(filepath.Dir(llvmtest.Write(t, dir, "real/deep/x", "")), dir+"/link"))
	if got := Resolve(dir, "link/../unbuilt/a.o"); got != dir+"/real/unbuilt/a.o" {
		t.Errorf("got %s", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`[{"directory":"b","file":"a.c","command":"cd x && ccache cc -x c -c a.c -o a.o"},{"file":"a.o","arguments":["ar","qc","l.a","a.o"]}]`)
	f.Fuzz(func(t *testing.T, content string) {
		if strings.Contains(content, "@") || strings.Contains(content, `\u`) {
			t.Skip("a response file could be any file of this machine")
		}
		build, err := Parse([]byte(content), "/absent")
		if err != nil {
			return
		}
		for i := range build.Targets() {
			if compile := build.Compiles[i]; !filepath.IsAbs(compile.Source) {
				t.Errorf("the %s source %q is not absolute", compile.Language(), compile.Source)
			}
		}
	})
}
