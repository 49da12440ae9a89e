package textfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestWhatIsNoSmallFileIsRefusedUnread(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(dir, "pipe")
	llvmtest.Must(t, syscall.Mkfifo(pipe, 0o666))
	for path, want := range map[string]string{
		dir: "is a folder", pipe: "is a pipe", os.DevNull: "device",
		llvmtest.Write(t, dir, "large", "12345"): "has 5 B, and the limit is 4 B",
		llvmtest.Write(t, dir, "full", "1234"):   "<nil>",
	} {
		if _, err := Read(path, 4); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func FuzzEveryWayOfSavingReadsTheSame(f *testing.F) {
	f.Add("a = 'é'\n\n# 泛 👨\n")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(string(Clean([]byte(text))), "\r") {
			t.Fatal("a carriage return is left")
		}
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\ufeff") {
			return
		}
		for _, saved := range []encoding.Encoding{
			unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		} {
			for _, end := range []string{"\n", "\r\n", "\r"} {
				content, err := saved.NewEncoder().String(strings.ReplaceAll(text, "\n", end))
				llvmtest.Must(t, err)
				if got := string(Clean([]byte(content))); got != text {
					t.Errorf("%q was read as %q", content, got)
				}
			}
		}
	})
}
