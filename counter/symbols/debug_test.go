package symbols

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func wantDebugFile(t *testing.T, debugFolder, library string, want bool) {
	t.Helper()
	f := ReadWith(debugFolder, library, bytes.NewReader(contentOf(t, library)))
	defer f.Close()
	named := slices.ContainsFunc(f.parts, func(p part) bool { return f.At(p.start).Name == "leaf" })
	recorded, stripped := Naming(debugFolder, []string{library, "testdata/stripped.cpp"}).Stripped["libshop"]
	if named != want || (f.debug != nil) != want || recorded != want || !stripped {
		t.Errorf("a static function is named: %v, and the naming says %v; want %v", named, recorded, want)
	}
}

func moveFile(t *testing.T, from, to string) {
	run(t, "mkdir -p "+filepath.Dir(to))
	if err := os.Rename(from, to); err != nil {
		t.Fatal(err)
	}
}

func TestDebugFileByLink(t *testing.T) {
	for _, flags := range []string{"-Wl,--build-id", "-Wl,--build-id=none"} {
		full, library := buildStripped(t, flags)
		other, _ := buildStripped(t, flags+" -DMOVE")
		beside := library + ".debug"
		inFolder := filepath.Join(filepath.Dir(library), ".debug", filepath.Base(beside))
		run(t, "objcopy --only-keep-debug "+full+" "+beside)
		run(t, "objcopy --add-gnu-debuglink="+beside+" "+library)
		wantDebugFile(t, "", library, true)
		moveFile(t, beside, inFolder)
		run(t, "objcopy --only-keep-debug "+other+" "+beside)
		wantDebugFile(t, "", library, true)
		if got := LinkedDebugFile(library); got != inFolder {
			t.Errorf("got %q, want %s", got, inFolder)
		}
		moveFile(t, beside, inFolder)
		wantDebugFile(t, "", library, false)
	}
}

func TestDebugFileByBuildID(t *testing.T) {
	full, library := buildStripped(t, "-Wl,--build-id=0xabcdef01")
	other, _ := buildStripped(t, "-Wl,--build-id=0xabcdef02")
	folder := t.TempDir()
	installed := filepath.Join(folder, ".build-id/ab/cdef01.debug")
	wantDebugFile(t, folder, library, false)
	moveFile(t, other, installed)
	wantDebugFile(t, folder, library, false)
	run(t, "objcopy --only-keep-debug "+full+" "+installed)
	wantDebugFile(t, folder, library, true)
	wantDebugFile(t, "", library, false)
	if got := LinkedDebugFile(library); got != "" {
		t.Errorf("%s would be copied", got)
	}
}
