package reports

import (
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"pgregory.net/rapid"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestAShellJoinsAWrappedCommandAgain(t *testing.T) {
	piece := rapid.SampledFrom([]string{"'", `"`, `\`, " ", "$x", "<O3>", "字", "--flag", strings.Repeat("folder/", 9)})
	word := rapid.Map(rapid.SliceOfN(piece, 0, 12), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(rt *rapid.T) {
		words := rapid.SliceOfN(word, 1, 8).Draw(rt, "words")
		lines := wrapCommand(`printf "[%s]" ` + shellquote.Join(words...))
		if slices.ContainsFunc(lines, func(line string) bool { return widthOf(line) > screenWidth }) {
			rt.Fatalf("too wide:\n%s", strings.Join(lines, "\n"))
		}
		got := llvmtest.Run(t, "", "sh", "-c", strings.Join(lines, "\n"))
		if want := "[" + strings.Join(words, "][") + "]"; got != want {
			rt.Fatalf("got %s, want %s, from:\n%s", got, want, strings.Join(lines, "\n"))
		}
	})
}
