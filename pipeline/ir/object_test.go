package ir

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestObjectSizesAreThoseOfSizeAndTheHashIgnoresTheProducer(t *testing.T) {
	const source = "int zeros[300]; long set[] = {1, 2, 3}; const char *greet(void) { return \"hello\"; }"
	clang := llvmtest.WithTools(t, "clang").Tool("clang")
	read := func(source, producer string) (Object, string) {
		path := filepath.Join(t.TempDir(), "a.o")
		ir := llvmtest.Run(t, source, clang, "-g", "-O1", "-S", "-emit-llvm", "-x", "c", "-", "-o", "-")
		llvmtest.Run(t, strings.ReplaceAll(ir, "clang version ", producer), clang, "-c", "-x", "ir", "-", "-o", path)
		file, err := os.Open(path)
		llvmtest.Must(t, err)
		defer file.Close()
		object, err := ReadObject(file)
		llvmtest.Must(t, err)
		return object, strings.Join(strings.Fields(llvmtest.Run(t, "", "size", path))[6:9], " ")
	}
	object, sizes := read(source, "clang version 1")
	if got := fmt.Sprint(object.Text, object.Data, object.BSS); got != sizes || object.BSS != 1200 {
		t.Errorf("got %s, and size prints %s", got, sizes)
	}
	if other, _ := read(source, "clang version 9"); other != object {
		t.Error("the producer changed the hash")
	}
	if other, _ := read(strings.Replace(source, "hello", "howdy", 1), "clang version 1"); other.Hash == object.Hash {
		t.Error("another string left the hash as it was")
	}
}
