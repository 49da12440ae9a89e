package compiledb

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/kballard/go-shellquote"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestAResponseFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	for _, content := range []string{"-a\n-b\n", "-a\r\n-b\r\n", "-a\r-b\r", "\ufeff-a \\\r\n-b", "\xff\xfe-\x00a\x00\r\x00\n\x00-\x00b\x00"} {
		dir := t.TempDir()
		llvmtest.Write(t, dir, "é f.RSP", content)
		if got, err := expandResponseFiles(dir, []string{"@é f.RSP"}, 0); !slices.Equal(got, []string{"-a", "-b"}) {
			t.Errorf("%q gave %q, %v", content, got, err)
		}
	}
}

func TestPipesAndHugeFilesAreNotRead(t *testing.T) {
	dir := t.TempDir()
	pipe, huge := filepath.Join(dir, "pipe"), llvmtest.Write(t, dir, "huge", "")
	llvmtest.Must(t, syscall.Mkfifo(pipe, 0o666))
	llvmtest.Must(t, os.Truncate(huge, maxDatabaseSize+1))
	for path, want := range map[string]string{pipe: "is a pipe", huge: "the limit is"} {
		_, asDatabase := Read(path)
		_, asResponse := expandResponseFiles(dir, []string{"@" + path}, 0)
		if strings.Count(fmt.Sprint(asDatabase, asResponse), want) != 2 {
			t.Errorf("got %v and %v, want %q", asDatabase, asResponse, want)
		}
	}
}

func TestCaseMattersOnlyInDotC(t *testing.T) {
	for name, want := range map[string]string{"a.c": C, "a.C": CXX, "a.CXX": CXX, "a.Cpp": CXX, "a.C++": CXX, "a.S": "assembler", "a.H": ""} {
		if got := LanguageOf(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func FuzzSplitScript(f *testing.F) {
	f.Add(`cd b && ccache cc -c "a b.c" -o a.o ; ar qc l.a a.o`, "-DS=\"é 'x'\"")
	f.Fuzz(func(t *testing.T, script, word string) {
		commands, _ := splitScript("/absent", script)
		if slices.ContainsFunc(commands, func(s shellCommand) bool { return len(s.words) == 0 }) {
			t.Errorf("an empty command in %q", commands)
		}
		words := []string{"cc", "-D" + strings.ReplaceAll(word, "\r", ""), "a.c"}
		if commands, err := splitScript("/absent", ": && "+shellquote.Join(words...)); len(commands) != 2 || !slices.Equal(commands[1].words, words) {
			t.Errorf("%q became %q, %v", words, commands, err)
		}
	})
}
