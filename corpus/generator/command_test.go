package generator

import (
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"tracker/corpus"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
)

// inputsFrom returns the input and the start-up input of a generator that prints content.
func inputsFrom(t *testing.T, content string) (inputs [2]string) {
	data, err := store.Open(t.TempDir())
	llvmtest.Must(t, err)
	defer data.Close()
	c := Command{Text: shellquote.Join("cat", llvmtest.Write(t, t.TempDir(), "é x", content)) + " # {n}", Language: IR, Timeout: time.Minute, Data: data}
	llvmtest.Must(t, c.Open())
	defer c.Close()
	text := func(made *corpus.Corpus, err error) string {
		llvmtest.Must(t, err)
		var text strings.Builder
		llvmtest.Must(t, made.Files[0].CopyTo(&text))
		return text.String()
	}
	return [2]string{text(c.At(t.Context(), 1)), text(c.Empty(t.Context(), 1))}
}

func TestStartUpKeepsTheTargetHoweverItIsPrinted(t *testing.T) {
	const module = "target triple = \"x86_64-linux-gnu\"\n@g = global i32 0\n"
	want := inputsFrom(t, module)
	if !strings.Contains(want[1], "x86_64") {
		t.Fatalf("got %q", want)
	}
	utf16 := "\xff\xfe" + strings.Join(strings.Split(module, ""), "\x00") + "\x00"
	for _, printed := range []string{"\ufeff" + module, strings.ReplaceAll(module, "\n", "\r\n"), strings.ReplaceAll(module, "\n", "\r"), utf16} {
		if got := inputsFrom(t, printed); got != want {
			t.Errorf("%q gave %q", printed, got)
		}
	}
}

func TestPrintedBitcodeKeepsEveryByte(t *testing.T) {
	const bitcode = "BC\xc0\xde\r\n\r"
	if got := inputsFrom(t, bitcode)[0]; got != bitcode {
		t.Errorf("got %q", got)
	}
}

func TestASourceOfOnlyConstantsHasNoFunctionInItsStartUp(t *testing.T) {
	for source, want := range map[string]string{"const int a[] = {1};": bareSource, "int g() {}": idleSource} {
		c := Command{Language: C, CompilesSources: true, printed: map[int]string{1: source}}
		c.made = map[string]*corpus.Corpus{}
		empty, err := c.Empty(t.Context(), 1)
		llvmtest.Must(t, err)
		var got strings.Builder
		llvmtest.Must(t, empty.Files[0].CopyTo(&got))
		if got.String() != want {
			t.Errorf("%s has the start-up %q", source, got.String())
		}
	}
}
