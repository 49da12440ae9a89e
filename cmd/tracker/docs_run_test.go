package main

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tracker/bench/config"
	"tracker/pipeline/toolchain/llvmtest"
)

const guidePath = "../../docs/guide.md"

// A line that holds one of these is only parsed. The feature's own tests run it.
var notRun = []string{
	"tracker serve", "tracker worker", "--watch origin/main", // run until they are stopped
	"tracker reduce",     // needs a file on which the sides differ
	"conda:", "--target", // need a download, or another CPU's headers
	"--corpus stress", "# every family", // take a minute
}

// newReader sets up, on a tiny scale, all that the manual's examples name.
func newReader(t *testing.T) (u *user, standIns map[string]string) {
	u = newUser(t)
	repo := llvmtest.NewQuickRepo(t)
	repo.Git("branch", "--move", "main")
	repo.Git("checkout", "--quiet", "-b", "patch")
	repo.Commit("slow", "20000000")
	u.write(config.File, "corpus = 'ir'\nexplain = 'none'\ncalibrate = 1\nrepo = '"+repo.Dir+"'\nbuild = '"+repo.Build+"'\n")
	u.write("slow.ll", deadStore)
	u.write("slow.cpp", "int next(int n) { return n + 1; }\n")
	u.write("test-suite/build/sqlite3/sqlite3.c", "int next(int n) { return n + 1; }\n")
	u.write("gen.sh", `echo "@cells = global [$1 x i32] zeroinitializer"; echo 'define void @f() { ret void }'`)
	_, newest := llvmtest.Releases(t)
	llvmtest.Run(t, "", "install", "-D", newest.Opt, filepath.Join(u.dir, "build/bin/opt"))
	return u, map[string]string{
		"A": "base", "B": "slow", "BEFORE": "base", "AFTER": "slow",
		"NAME": "mine", "PATH": "ir", "COMMAND": "true", "ctmark-sample": "ir",
		"make -j8": repo.Build, "out/bin": "build/bin", "./gen.py {n}": "sh gen.sh {n}",
	}
}

func TestTheManualsCommandsRun(t *testing.T) {
	u, standIns := newReader(t)
	_, newest := llvmtest.Releases(t)
	release, clang := regexp.MustCompile(`^llvm-\d+$`), regexp.MustCompile(`^clang-\d+$`)
	ran := 0
	for _, page := range manual(t) {
		if page.path == guidePath {
			continue // its jobs have tests of their own
		}
		for _, line := range page.commands() {
			if slices.ContainsFunc(notRun, func(part string) bool { return strings.Contains(line, part) }) {
				continue
			}
			args := exampleArgs(t, line)
			for i, arg := range args {
				if standIn, ok := standIns[arg]; ok {
					args[i] = standIn
				} else if release.MatchString(arg) {
					args[i] = newest.Name
				} else if clang.MatchString(arg) {
					args[i] = llvmtest.WithTools(t, "clang").Tool("clang")
				}
			}
			if slices.Contains(args, "--family") && args[0] == "scale" {
				args = append(args, "--sizes=4,8")
			}
			status := 0
			if args[0] == "gate" {
				status = 1 // the branch is slower
			}
			u.expect(status, args...)
			t.Log(line)
			ran++
		}
	}
	if ran < 20 {
		t.Errorf("ran only %d commands", ran)
	}
}
