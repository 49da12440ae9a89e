package freeze

import (
	"slices"
	"strings"
	"testing"

	"tracker/corpus"
	"tracker/pipeline/toolchain/llvmtest"
)

var cmakeProject = map[string]string{
	"CMakeLists.txt": `cmake_minimum_required(VERSION 3.16)
project(example C CXX)
add_library(parts STATIC used.c unused.c)
set_target_properties(parts PROPERTIES UNITY_BUILD ${UNITY})
add_executable(app main.cpp)
target_precompile_headers(app PRIVATE common.h)
target_link_libraries(app parts m)
add_library(plugin SHARED used.c)
target_link_options(plugin PRIVATE "LINKER:--version-script=${CMAKE_SOURCE_DIR}/plugin.map")
add_executable(host host.c)
target_link_libraries(host plugin)
`,
	"used.c":     "#include <math.h>\ndouble root(double x) { return cbrt(x); }",
	"unused.c":   "int unused(void) { return 1; }",
	"common.h":   "#include <cstdio>\nextern \"C\" double root(double);",
	"main.cpp":   `int main(int n, char **) { try { throw root(27 * n); } catch (double x) { std::printf("%.0f", x); } }`,
	"host.c":     "int main(void) { return 0; }",
	"plugin.map": "{ global: root; absent; local: *; };",
}

func (w *workshop) expectLinksToWork(c *corpus.Corpus, result *Result) {
	w.expectLeftOut(result, map[string]string{"host/host.link": "libplugin.so, which does not exist yet"})
	for _, link := range c.Links {
		for _, arg := range link.Args {
			if strings.Contains(arg, "/") && !strings.Contains(arg, corpus.Root) && !strings.Contains(arg, "ld-linux") {
				w.Errorf("%s reads %s", link.Name, arg)
			}
		}
	}
	d := w.newWorkDir(c)
	if got := d.run(d.link(c.Links[0])); got != "3" {
		w.Errorf("the program printed %q", got)
	}
	d.link(c.Links[1])
}

func TestACMakeProjectIsConfiguredElsewhere(t *testing.T) {
	w := newWorkshop(t, cmakeProject)
	before, request := w.listing("."), w.request(".")
	request.Extra = []string{"-DUNITY=ON"}
	c, result := w.add(request)
	if !slices.Equal(w.listing("."), before) {
		t.Error("the project was written to")
	}
	w.expectNames(c, "app/main.cpp", "host/host.c", "parts/unity_0_c.c", "plugin/used.c", "app/app.link", "plugin/libplugin.so.link")
	if again, _ := w.add(request); again.Links[0].Hash != c.Links[0].Hash {
		t.Error("adding the same project again loses its measurements")
	}
	w.expectLinksToWork(c, result)
}

func TestLinksComeFromAGCCBuildFolder(t *testing.T) {
	for _, generator := range []string{"Ninja", "Unix Makefiles"} {
		t.Run(generator, func(t *testing.T) {
			w := newWorkshop(t, cmakeProject)
			llvmtest.Run(t, "", "env", "CC=gcc", "CXX=g++", "cmake", "-S", w.dir, "-B", w.path("build"), "-G", generator,
				"-DUNITY=OFF", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON", "-DCMAKE_POLICY_DEFAULT_CMP0069=NEW")
			before := w.listing(".")
			c, result := w.add(w.request("build"))
			if !slices.Equal(w.listing("."), before) {
				t.Error("the build folder was written to")
			}
			w.expectNames(c, "app/main.cpp", "host/host.c", "parts/unused.c", "parts/used.c", "plugin/used.c", "app/app.link", "plugin/libplugin.so.link")
			if got := c.Links[0].Objects; !slices.Equal(got, []int{0, 2, 3}) {
				t.Errorf("app links the objects %v", got)
			}
			w.expectLinksToWork(c, result)
		})
	}
}

func TestAPlainNinjaBuild(t *testing.T) {
	w := newWorkshop(t, map[string]string{
		"main.c": "int main(void) { return 0; }", "broken.c": "int x = ;",
		"hello.c": "#include <stdio.h>\n__attribute__((constructor)) static void hello(void) { puts(\"hello\"); }",
		"build.ninja": `
rule cc
  command = cc -c $in -o $out
rule ar
  command = rm -f $out && ar rcs $out $in
rule link
  command = cc -o $out @$out.rsp $libs
  rspfile = $out.rsp
  rspfile_content = $in
build main.o: cc main.c
build hello.o: cc hello.c
build broken.o: cc broken.c
build libhello.a: ar hello.o
build a: link main.o
  libs = -static -L. -Wl,--whole-archive -lhello -Wl,--no-whole-archive
build b: link main.o
  libs = -Wl,--start-group libhello.a -Wl,--end-group -Wl,-Map=/absent/b.map
build c: link main.o broken.o
build d: link main.o
  libs = -labsent
`})
	c, result := w.add(w.request("."))
	w.expectNames(c, "a/main.c", "libhello.a/hello.c", "a/a.link", "a/b.link")
	w.expectLeftOut(result, map[string]string{"c/broken.c": "error", "a/c.link": "needs c/broken.c", "a/d.link": "-labsent"})
	d := w.newWorkDir(c)
	for i, want := range []string{"hello\n", ""} {
		if got := d.run(d.link(c.Links[i])); got != want {
			t.Errorf("%s printed %q, want %q", c.Links[i].Name, got, want)
		}
	}
}
