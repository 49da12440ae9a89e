package symbols

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestACopyFromAnotherObjectFileIsTold(t *testing.T) {
	dir := t.TempDir()
	source, err := os.ReadFile("testdata/copies.cpp")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"patched.cpp", "far.cpp"} {
		if err := os.WriteFile(filepath.Join(dir, name), source, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	gcc := func(output, args string) []string {
		cmd := exec.Command("gcc", strings.Fields("-o "+output+" "+args)...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("gcc %s: %v\n%s", args, err, out)
		}
		return []string{filepath.Join(dir, output)}
	}
	const compile = "-c -fno-toplevel-reorder -ffunction-sections -fvisibility-inlines-hidden "
	gcc("far.o", compile+"-O1 -DMAIN -DUSES far.cpp")
	gcc("without.o", compile+"-O1 patched.cpp")
	gcc("with.o", compile+"-O1 -funroll-loops -DUSES patched.cpp")
	gcc("edited.o", compile+"-Os -DUSES patched.cpp")
	for _, linker := range []string{"-fuse-ld=bfd", "-fuse-ld=gold"} {
		link := func(object string) []string { return gcc(object, linker+" "+object+".o far.o") }
		without, with, edited := link("without"), link("with"), link("edited")
		for _, c := range []struct {
			name      string
			old, next []string
			patched   string
			want      []string
		}{
			{"the patched source gains a copy", without, with, "patched.cpp", []string{"shared"}},
			{"it loses its copy", with, without, "patched.cpp", []string{"shared"}},
			{"its own copy changes", with, edited, "patched.cpp", nil},
			{"both sources are patched", without, with, "far.cpp", nil},
		} {
			changed, err := Changed(c.old, c.next)
			if err != nil || len(changed) == 0 {
				t.Fatalf("%s: changed %v, %v", c.name, changed, err)
			}
			got, err := OtherCopies(c.old, c.next, changed, map[string]bool{"patched.cpp": true, c.patched: true})
			if err != nil || !slices.Equal(got, c.want) {
				t.Errorf("%s, %s: got %q and %v, want %q", linker, c.name, got, err, c.want)
			}
		}
	}
}
