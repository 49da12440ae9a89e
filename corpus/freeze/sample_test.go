package freeze

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracker/corpus/compiledb"
	"tracker/pipeline/toolchain/llvmtest"
)

func projectOf(top, buildDir string, paths ...string) *project {
	p := new(project)
	for _, path := range paths {
		p.units = append(p.units, &unit{origin: filepath.Join(top, strings.Replace(path, "$BUILD", buildDir, 1))})
	}
	p.top = setPaths(p.units, filepath.Join(top, buildDir))
	return p
}

// sampleOf returns indices in paths.
func sampleOf(n int, top, buildDir string, paths ...string) (chosen []int) {
	units := projectOf(top, buildDir, paths...).units
	for _, u := range inSampleOrder(units, units)[:n] {
		chosen = append(chosen, slices.Index(units, u))
	}
	return chosen
}

func (w *workshop) expectError(request Request, want ...string) string {
	w.Helper()
	_, err := Add(w.Context(), w.data, request)
	for _, part := range want {
		if err == nil || !strings.Contains(err.Error(), part) {
			w.Fatalf("got %v, want %q", err, part)
		}
	}
	return err.Error()
}

func TestOnlyMatchesAsGitignoreDoes(t *testing.T) {
	p := projectOf("/home/lib/x", "../out", "main.c", "lib/a.c", "lib/deep/b.cpp", "library/c.c", "tools/lib/d.c",
		"$BUILD/lib/made.c")
	for text, want := range map[string]string{
		"lib":                   "a.c b.cpp d.c made.c",
		"lib/":                  "a.c b.cpp d.c made.c",
		"./lib":                 "a.c b.cpp made.c",
		"lib/**":                "a.c b.cpp made.c",
		"lib/*.c":               "a.c made.c",
		"lib/**/*.c*":           "a.c b.cpp made.c",
		"**/deep/*":             "b.cpp",
		"*.cpp":                 "b.cpp",
		"[!a-d]*.c":             "main.c made.c",
		".":                     "main.c a.c b.cpp c.c d.c made.c",
		"/home/lib/x/lib/":      "a.c b.cpp",
		"/home/lib/x/*/lib/?.c": "d.c",
		"home":                  "matches no file; it is matched against paths from /home/lib/x, such as library/c.c",
		"x/lib/deep":            "did you mean 'lib/deep'?",
		"deep/*.cpp":            "did you mean '**/deep/*.cpp'?",
		"/lib":                  "whole paths, such as /home/lib/x/library/c.c",
		"lib/[a":                "not a valid pattern",
		"":                      "--only is empty",
	} {
		only, err := parsePattern(text)
		var units []*unit
		if err == nil {
			units, err = p.matching([]pattern{only})
		}
		var names []string
		for _, u := range units {
			names = append(names, filepath.Base(u.path))
		}
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && strings.Join(names, " ") != want {
			t.Errorf("%q: got %q and %v, want %s", text, names, err, want)
		}
	}
}

func TestTheOrderOfASampleNeverChanges(t *testing.T) {
	got := sampleOf(7, "/p", "build", "a.c", "b.c", "c.c", "x/a.c", "x/y/a.c", "x/d.c", "b.c")
	if want := []int{4, 1, 0, 3, 2, 6, 5}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestASampleIsTheSameAnywhereAndANewFileDisplacesFew(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	randomPath := func(top string) string {
		for range random.IntN(3) {
			top += fmt.Sprint("/d", random.IntN(4))
		}
		return fmt.Sprintf("%s/f%d.c", top, random.IntN(12))
	}
	for range 100 {
		paths := []string{randomPath("$BUILD")}
		for range 60 {
			paths = append(paths, randomPath("src"))
		}
		paths = slices.Compact(slices.Sorted(slices.Values(paths)))
		sample := sampleOf(10, "/home/a/project", "build", paths...)
		if moved := sampleOf(10, "/srv/x", "../../tmp/out", paths...); !slices.Equal(moved, sample) {
			t.Fatalf("%q: %v became %v", paths, sample, moved)
		}
		// A file in tests also moves the top folder.
		added := randomPath([]string{"src", "tests"}[random.IntN(2)])
		grown := sampleOf(10, "/home/a/project", "build", append(paths, added)...)
		if lost := slices.DeleteFunc(sample, func(i int) bool { return slices.Contains(grown, i) }); len(lost) > 2 {
			t.Fatalf("%q: %s displaced %v", paths, added, lost)
		}
	}
}

// numberedSources writes a build of n good sources and one of assembly, and returns the former in the sample's order.
func (w *workshop) numberedSources(n int) (order []string) {
	var names []string
	commands := []string{"cc -c ../start.s"}
	for i := range n {
		names = append(names, fmt.Sprintf("f%d.c", i))
		w.write(names[i], "int f(void) { return 1; }")
		commands = append(commands, "cc -c ../"+names[i])
	}
	w.database(commands...)
	for _, i := range sampleOf(n, "/", "build", names...) {
		order = append(order, names[i])
	}
	return order
}

func TestAFileThatFailsIsReplacedAndNoOtherIsCompiled(t *testing.T) {
	w := newWorkshop(t, nil)
	order := w.numberedSources(8)
	w.write(order[0], "#error first")
	w.write(order[7], "#error never compiled")
	request := w.request("build")
	request.Sample = 2
	c, result := w.add(request)
	w.expectNames(c, slices.Sorted(slices.Values([]string{"mine/" + order[1], "mine/" + order[2]}))...)
	w.expectLeftOut(result, map[string]string{"mine/" + order[0]: "first"})
	if len(result.Choice) != 1 || !strings.Contains(result.Choice[0], "2 of 8 files. Others took the place of the 1 ") {
		t.Errorf("got %q", result.Choice)
	}
	if exists(c.Tree, compiledb.Resolve("/", w.path(order[3]))) {
		t.Error("a file that was not chosen was copied")
	}

	for _, name := range order[1:4] {
		llvmtest.Must(t, os.Remove(w.path(name)))
	}
	w.expectError(request, "4 of the 4 files that were tried", "would not stand for the project")
}

func TestASampleSaysWhenItIsShort(t *testing.T) {
	w := newWorkshop(t, nil)
	order := w.numberedSources(3)
	llvmtest.Must(t, os.Remove(w.path(order[0])))
	llvmtest.Must(t, os.Remove(w.path(order[2])))
	for n, want := range map[int]string{2: "1 of 3 files. That is fewer than 2", 9: "takes every file"} {
		request := w.request("build")
		request.Sample = n
		if c, result := w.add(request); len(c.Files) != 1 || !strings.Contains(result.Choice[0], want) {
			t.Errorf("got %d files and %q", len(c.Files), result.Choice)
		}
	}
}

func TestASampleOfAConfiguredBuildSaysWhatToGenerate(t *testing.T) {
	const source = "#include \"gen/table.inc\"\nint f(void) { return TABLE; }"
	w := newWorkshop(t, map[string]string{
		"CMakeLists.txt": `cmake_minimum_required(VERSION 3.16)
project(example C)
configure_file(table.txt table.txt)
add_custom_command(OUTPUT gen/table.inc COMMAND cp table.txt gen/table.inc)
add_custom_command(OUTPUT gen/more.inc COMMAND touch gen/more.inc)
add_custom_target(tables DEPENDS gen/table.inc gen/more.inc)
add_library(parts STATIC lib/a.c lib/b.c)
target_include_directories(parts PRIVATE ${CMAKE_BINARY_DIR})
add_dependencies(parts tables)
`,
		"table.txt": "#include \"more.inc\"\n#define TABLE 1", "lib/a.c": source, "lib/b.c": source,
	})
	llvmtest.Run(t, "", "cmake", "-GNinja", "-S", w.dir, "-B", w.path("build"))
	request, before := w.request("build"), w.listing("build")
	request.Only, request.Sample = []string{"lib/*.c"}, 1
	_, command, _ := strings.Cut(w.expectError(request, "not yet generated", "gen/table.inc for parts/"), "\n")
	if !slices.Equal(w.listing("build"), before) {
		t.Error("the build folder was written to")
	}
	llvmtest.Run(t, "", "bash", "-c", command)
	if c, result := w.add(request); len(c.Files) != 1 || len(result.LeftOut) > 0 || exists(w.path("build/libparts.a")) {
		t.Errorf("got %d files, and left out %q", len(c.Files), result.LeftOut)
	}
}

// The objects exist, and a link must not take them for ones that were never compiled from source.
func TestLinksThatLoseAnObjectAreLeftOut(t *testing.T) {
	const program = "int main(void) { return 0; }"
	w := newWorkshop(t, map[string]string{
		"whole.c": program, "main.c": program, "part.c": "int part;",
		"build/build.ninja": `rule cc
  command = cc -c $in -o $out
rule ar
  command = ar qc $out $in
rule link
  command = cc $in $libs -o $out
build whole.o: cc ../whole.c
build main.o: cc ../main.c
build part.o: cc ../part.c
build libpart.a: ar part.o
build whole: link whole.o
build direct: link main.o part.o
build archived: link main.o libpart.a
build searched: link main.o | libpart.a
  libs = -L. -lpart
`})
	llvmtest.Run(t, "", "ninja", "-C", w.path("build"), "libpart.a")
	request := w.request("build")
	request.Only = []string{"whole.c", "main.c"}
	c, result := w.add(request)
	w.expectNames(c, "archived/main.c", "whole/whole.c", "whole/whole.link")
	w.expectLeftOut(result, nil)
	if result.PartialLinks != 3 {
		t.Errorf("%d links lost an object", result.PartialLinks)
	}
}

func TestDroppedFlagsOfTheUserAreNamedWithTheirRemedy(t *testing.T) {
	for flags, want := range map[string][]string{
		"-DX -std=c11 -fPIC -w -x c -I. -Wa,-q": nil,
		"-O2 -O1 -g":                            {"-O2 -O1 -g: ", "--pipeline clang-O1 --arg=-g\n"},
		"-Oz -Wall":                             {"--pipeline clang --arg=-Oz --arg=-Wall\n"},
		"-Xclang -Wall -flto -fsyntax-only":     {"clang --arg=-Xclang --arg=-Wall --arg=-flto --arg=-fsyntax-only\n"},
		"-Iabsent -c -Wl,-s x.o":                {"-Iabsent: there is no such folder", "Dropped -c -Wl,-s x.o: "},
		"--target=riscv64":                      {"--target=riscv64: --target aarch64 overrides it"},
	} {
		notes := Request{Extra: strings.Fields(flags), Target: "aarch64"}.describeExtra(t.TempDir())
		got := strings.Join(notes, "\n") + "\n"
		lacks := func(part string) bool { return !strings.Contains(got, part) }
		if want == nil && notes != nil || slices.ContainsFunc(want, lacks) {
			t.Errorf("%s: got %q, want %q", flags, notes, want)
		}
	}
}
