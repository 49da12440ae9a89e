package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

// mockClient notes its arguments, and has one version: links to an installed release.
const mockClient = `#!/bin/sh
echo "$*" >>"$0.calls"
while [ "$1" != --prefix ]; do shift; done
prefix=$2
for spec; do :; done
mkdir -p "$prefix/bin"
case $spec in
llvm-tools=12.0.1) ln -s %s "$prefix/bin/opt" ;;
clang-12=12.0.1) ln -s %s "$prefix/bin/clang-12" ;;
lld=12.0.1) ln -s %s "$prefix/bin/ld.lld" ;;
*) echo "nothing provides $spec"; exit 1 ;;
esac
`

func TestCondaInstallsEachNeededToolOnce(t *testing.T) {
	f := newFixture(t)
	release := llvmtest.WithTools(t, "clang", "ld.lld")
	client := llvmtest.Write(t, t.TempDir(), "micromamba", fmt.Sprintf(mockClient, release.Opt, release.Tool("clang"), release.Tool("ld.lld")))
	t.Setenv("PATH", filepath.Dir(client)+":"+os.Getenv("PATH"))
	expectCalls := func(specs ...string) {
		t.Helper()
		text, _ := os.ReadFile(client + ".calls")
		calls := strings.Split(string(text), "\n")
		for i, spec := range specs {
			if len(calls) != len(specs)+1 || !strings.HasSuffix(calls[i], "--override-channels --channel conda-forge "+spec) {
				t.Fatalf("want %q, got:\n%s", specs, text)
			}
		}
	}
	if stored := f.stored("conda:12.0.1"); stored != nil || f.builds != 0 {
		t.Errorf("looking it up installed it: %+v", stored)
	}
	f.get("conda:12.0.1")
	expectCalls("llvm-tools=12.0.1")

	f.Needs.Tools = []Tool{Opt, Clang, LLD}
	tools := f.get("conda:12.0.1")
	expectCalls("llvm-tools=12.0.1", "clang-12=12.0.1", "lld=12.0.1")
	if banner, _ := f.run(f.newWorkDir(tools), LLD, "", "--version"); !strings.Contains(banner, "LLD") {
		t.Errorf("lld printed %q", banner)
	}
	f.expectRefusal("conda:99.1", "nothing provides llvm-tools=99.1")

	f.evictAll()
	t.Setenv("PATH", "")
	if stored := f.stored("conda:12.0.1"); stored == nil || stored.Fingerprint != tools.Fingerprint {
		t.Errorf("stored %+v", stored)
	}
	f.expectRefusal("conda:12.0.1", "needs micromamba, mamba or conda")
}
