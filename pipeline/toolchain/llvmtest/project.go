package llvmtest

import (
	"embed"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracker/internal/releases"
)

// WithTools returns the newest release that also has these tools, such as clang and ld.lld.
func WithTools(t testing.TB, tools ...string) Release {
	t.Helper()
candidates:
	for _, major := range slices.Backward(releases.From(releases.OldestFull, "opt")) {
		for _, tool := range tools {
			if _, err := exec.LookPath(fmt.Sprint(tool, "-", major)); err != nil {
				continue candidates
			}
		}
		if opt, err := exec.LookPath(fmt.Sprint("opt-", major)); err == nil {
			return Release{fmt.Sprint("llvm-", major), opt}
		}
	}
	t.Fatalf("the tests need one LLVM release from 14 on with %s; make test installs it", strings.Join(tools, " and "))
	return Release{}
}

// Tool returns the path of another of the release's tools.
func (r Release) Tool(name string) string {
	return filepath.Join(filepath.Dir(r.Opt), name+strings.TrimPrefix(r.Name, "llvm"))
}

//go:embed _llvm-project
var llvmProject embed.FS

// NewLLVMProject returns a repository that the preset can build into opt, llc
// and lld, with one commit, tagged base. Each tool prints the rounds of
// llvm/core.c and its targets.
func NewLLVMProject(t testing.TB) *Repo {
	release := WithTools(t, "llc", "ld.lld")
	r := newRepo(t, llvmProject, "_llvm-project")
	Write(t, r.Dir, "llvm/real-tools.cmake", fmt.Sprintf("set(REAL_OPT %q)\nset(REAL_LLC %q)\nset(REAL_LLD %q)\n",
		release.Opt, release.Tool("llc"), release.Tool("ld.lld")))
	r.Commit("base", "1")
	return r
}
