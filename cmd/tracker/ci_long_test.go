//go:build long

package main

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"tracker/bench/config"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestTheScriptForCIBoundsItsWholeCache(t *testing.T) {
	u := newUser(t)
	u.useRepo("")
	_, outputs := u.ciGate(u.dir, 2, "GATE_ARGS=--from absent")
	contains(t, outputs, "save=false")

	megabyte := make([]byte, 1e6)
	rand.Read(megabyte) // a file system may compress
	parts := map[string]string{
		"ccache": "ccache/%x/0/objectR", "go": "go/%d",
		"builds": "data/builds/last/%d", "tools": "data/toolchains/%d/opt",
	}
	for _, pattern := range parts {
		for i := range 16 {
			u.write("the cache/"+fmt.Sprintf(pattern, i), string(megabyte))
		}
	}
	left := func(part string) int {
		pattern := strings.NewReplacer("%x", "*", "%d", "*").Replace(parts[part])
		files, err := filepath.Glob(filepath.Join(u.dir, "the cache", pattern))
		llvmtest.Must(t, err)
		return len(files)
	}
	// A broken tracker.toml must not stop the trimming.
	u.write(config.File, "[")

	printed, _ := u.ciGate(u.dir, 2, "GATE_CACHE_SIZE=plenty")
	contains(t, printed, "using 4GB")
	for part := range parts {
		if left(part) != 16 {
			t.Errorf("%s was trimmed, though all fits", part)
		}
	}

	u.ciGate(u.dir, 2, "GATE_CACHE_SIZE=38 MiB")
	size, err := strconv.Atoi(strings.Fields(llvmtest.Run(t, "", "du", "-sB1", filepath.Join(u.dir, "the cache")))[0])
	llvmtest.Must(t, err)
	if size > 38<<20 || left("ccache") != 16 || left("tools") != 16 {
		t.Errorf("%d bytes are left, with %d objects and %d toolchains", size, left("ccache"), left("tools"))
	}

	u.ciGate(u.dir, 2, "GATE_CACHE_SIZE=10mb")
	if objects, tools := left("ccache"), left("tools"); objects > 5 || objects+tools > 10 || tools == 0 {
		t.Errorf("%d objects and %d toolchains are left", objects, tools)
	}
}

func TestTheScriptForCIAfterAForcePush(t *testing.T) {
	u := newUser(t)
	server := llvmtest.NewRepo(t)
	server.Commit("dropped", "1")
	before := server.Git("rev-parse", "HEAD")
	server.Git("tag", "--delete", "dropped")
	server.Git("reset", "--hard", "base")
	server.Commit("pushed", slowRounds)
	clone := filepath.Join(u.dir, "clone")
	llvmtest.Run(t, "", "git", "clone", "--quiet", "--no-local", server.Dir, clone)
	u.write("clone/"+config.File, "corpus = '../ir'\npasses = ['dse']\nbuild = '''"+server.Build+"'''\n")

	printed, _ := u.ciGate(clone, 1, "GATE_PUSHED_ONTO="+before)
	contains(t, printed, "force-push")
	printed, _ = u.ciGate(clone, 2, "GATE_PUSHED_ONTO="+strings.Repeat("1", len(before)))
	contains(t, printed, "this push cannot be judged")
}
