package releases

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAnyNumberIsARelease(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"opt-9", "opt-104", "opt-22", "clang-22", "clang-format-30", "opt", "opt-x", "31"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o777); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir+":/absent")
	if got := With("opt", "clang"); !slices.Equal(got, []int{9, 22, 104}) {
		t.Errorf("found %v", got)
	}
	if got := From(OldestFull, "opt"); !slices.Equal(got, []int{22, 104}) {
		t.Errorf("found %v", got)
	}
}
