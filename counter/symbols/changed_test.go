package symbols

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func buildReferences(t *testing.T, flags string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "references")
	args := append(strings.Fields("-O2 -w -ffunction-sections "+flags), "-o", program, "testdata/references.c")
	if out, err := exec.Command("gcc", args...).CombinedOutput(); err != nil {
		t.Fatalf("gcc %s: %v\n%s", flags, err, out)
	}
	return program
}

func wantChanged(t *testing.T, oldFlags, newFlags string, want ...string) {
	t.Helper()
	changed, err := Changed([]string{buildReferences(t, oldFlags)}, []string{buildReferences(t, newFlags)})
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, symbol := range changed {
		names = append(names, symbol.Name)
	}
	slices.Sort(names)
	if !slices.Equal(names, want) {
		t.Errorf("from %s to %s: got %v, want %v", oldFlags, newFlags, names, want)
	}
}

func TestChangedSeesOtherCalleesAndData(t *testing.T) {
	const edits = " -DCALLED=second -DTAIL=second -DIMPORTED=random -DREAD=pears -DPOINTED=right -DWRAPPED=wrapsSecond"
	for _, kind := range []string{
		"-fPIE -pie", "-fPIE -pie -fno-plt", "-fPIE -pie -fcf-protection -Wl,-z,ibtplt", "-fPIE -no-pie",
		"-fPIC -shared", "-fPIC -shared -Wl,-Bsymbolic", "-fPIE -pie -fuse-ld=gold",
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			wantChanged(t, kind, kind+edits, "calls", "callsWrapper", "imports", "points", "reads", "tailCalls")
			wantChanged(t, kind, kind+" -DMOVE", "padding")
		})
	}
}

func TestChangedIgnoresWhatTheLinkerChose(t *testing.T) {
	const ordered, gold = "-fPIE -pie -fno-toplevel-reorder", "-fPIE -pie -fuse-ld=gold"
	wantChanged(t, ordered, ordered+" -DMOVE", "padding")
	wantChanged(t, gold, gold+" -Wl,--icf=all")
	wantChanged(t, "-fPIC -shared", "-fPIC -shared -Wl,-Bsymbolic-functions")
}

func TestChangedSeesOnlyWhatAStrippedFileExports(t *testing.T) {
	const stripped = "-fPIC -shared -s"
	wantChanged(t, stripped, stripped+" -DCALLED=second -DWRAPPED=wrapsSecond", "calls")
}
