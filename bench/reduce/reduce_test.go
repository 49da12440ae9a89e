package reduce

import (
	"os"
	"path/filepath"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestNoBackupReplacesAnother(t *testing.T) {
	r := reduction{Request: Request{Warn: func(string) {}}}
	path := filepath.Join(t.TempDir(), "reduced.c")
	for _, content := range []string{"first", "second", "third"} {
		llvmtest.Must(t, r.backUp(path))
		llvmtest.Must(t, os.WriteFile(path, []byte(content), 0o666))
	}
	for suffix, want := range map[string]string{".~1~": "first", ".~2~": "second", "": "third"} {
		got, err := os.ReadFile(path + suffix)
		if string(got) != want {
			t.Errorf("reduced.c%s has %q: %v", suffix, got, err)
		}
	}
}
