package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestAFileThatAToolReadsIsPartOfTheKey(t *testing.T) {
	u := newUser(t)
	outer := u.write("outer.rsp", "@"+filepath.Join(u.dir, "inner.rsp"))
	changedOutputs := func(limit string) (changed int, measured bool) {
		u.write("inner.rsp", "-dse-memoryssa-scanlimit="+limit)
		c, progress := u.comparison(u.onNewest("--passes=dse", "--explain=none", "--to-arg=@"+outer)...)
		return *c.Pipelines[0].OutputsChanged, strings.Contains(progress, "Measuring")
	}
	for _, step := range []struct {
		limit    string
		changed  int
		measured bool
	}{{"9", 0, true}, {"0", 1, true}, {"9", 0, false}} {
		if changed, measured := changedOutputs(step.limit); changed != step.changed || measured != step.measured {
			t.Errorf("%+v: %d outputs changed, and measured is %v", step, changed, measured)
		}
	}
}

func TestAFileThatAppearsWhereAToolLookedIsPartOfTheKey(t *testing.T) {
	u := newUser(t)
	repo := u.useVictimRepo()
	for _, call := range []string{"open", "access"} {
		commitOnVictim(repo, call, fmt.Sprintf("if (%s(%q, 0) >= 0) work();", call, filepath.Join(u.dir, call)))
		u.gate(0, "--from=good", "--to", call)
		u.write(call, "")
		u.expectError([]string{"compare", "good", call}, "have not been measured")
		u.gate(1, "--from=good", "--to", call)
	}
}

func TestALibraryThatIsNotCopiedWithItsToolIsRefused(t *testing.T) {
	u := newUser(t)
	repo := u.useVictimRepo()
	llvmtest.Write(t, repo.Dir, "build.sh", `echo "#define LIB \"$PWD/build/lib/\"" >>rounds.h && `+repo.Build+
		` && cp build/lib/libwork.so build/lib/libmore.so`)
	for tag, library := range map[string]string{"by-name": `"libmore.so"`, "by-path": `LIB "libmore.so"`} {
		repo.Quick("\n#include \"rounds.h\"\ndlopen(" + library + ", RTLD_NOW);")
		repo.Commit(tag, quickRounds)
		u.expectError([]string{"gate", "--from=good", "--to", tag, "--build=test -e build.sh && sh build.sh || " + repo.Build},
			"libmore.so", "link it into the tool")
	}

	repo.Git("switch", "--quiet", "--detach", "by-path")
	llvmtest.Run(t, "", "sh", "-c", `cd "$0" && sh build.sh`, repo.Dir)
	build := filepath.Join(repo.Dir, "build")
	u.expect(0, "snapshot", "before", build)
	u.expect(0, "run", "--from", build, "--to", build, "--explain=none")
	u.expectError([]string{"run", "--from=before", "--to", build}, "libmore.so, of which the snapshot has no copy")
}

func TestEachKeepsNeitherFilesOpenNorMoreThanTheCacheLimit(t *testing.T) {
	u := newUser(t)
	repo := u.useVictimRepo()
	const commits = 12
	for i := range commits {
		repo.Commit(fmt.Sprint("c", i), fmt.Sprint(i))
	}
	// Each build notes how many files the tracker has open: it is the parent of the shell's session leader.
	count := `ls /proc/$(cut -d' ' -f4 /proc/$(cut -d' ' -f6 /proc/$$/stat)/stat)/fd | grep -c . >>` + filepath.Join(u.dir, "open")
	cmd := u.command("run", "--each", "--from=good", "--to=HEAD", "--explain=none", "--max-size=0", "--build", count+"; "+repo.Build)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	var open []int
	for _, line := range strings.Fields(u.read("open")) {
		files, err := strconv.Atoi(line)
		llvmtest.Must(t, err)
		open = append(open, files)
	}
	// The commit before may be being recorded at that moment, which takes a few more.
	if last := slices.Min(open[len(open)-3:]); last >= open[3]+len(open)-4 {
		t.Errorf("at each build, the tracker had this many files open: %d", open)
	}
	if kept, _ := os.ReadDir(u.data("toolchains")); len(kept) != 2 {
		t.Errorf("%d toolchains are left, and not just those of the ends", len(kept))
	}
	if kept, _ := os.ReadDir(u.data("builds")); len(kept) != 1 {
		t.Errorf("%d build folders are left", len(kept))
	}
}
