package corpus

import (
	"strings"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestAFileIsFoundByItsFullNameOrByOneThatIsUnique(t *testing.T) {
	t.Chdir(t.TempDir())
	llvmtest.Write(t, ".", "only.c", "")
	llvmtest.Write(t, ".", "other.c", "")
	c := &Corpus{
		Name:  "mine",
		Files: []File{{Benchmark: "a", Name: "main.c"}, {Benchmark: "a", Name: "only.c"}, {Benchmark: "b", Name: "main.c"}},
		Links: []Link{{Benchmark: "b", Name: "program"}},
	}
	for name, want := range map[string]string{"b/main.c": "b/main.c", "only.c": "a/only.c", "program": "b/program"} {
		if got, err := c.FullNameOf(name); got != want {
			t.Errorf("%s is %q, %v", name, got, err)
		}
	}
	for name, want := range map[string]string{"main.c": "as in a/main.c, b/main.c", "only": "such as a/only.c", "other.c": "leave out --corpus"} {
		if _, err := c.FullNameOf(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}
