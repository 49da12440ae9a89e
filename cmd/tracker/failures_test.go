package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"tracker/analysis/compare"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

// quickRounds is a fifth of what a quick opt costs without them.
const quickRounds = "1000000"

// useVictimRepo is useRepo with a commit tagged good, and a second file that has the word victim.
func (u *user) useVictimRepo() *llvmtest.Repo {
	u.write("ir/stores/victim.ll", strings.ReplaceAll(deadStore, "@f", "@victim"))
	repo := u.useRepo("")
	repo.Commit("good", quickRounds)
	return repo
}

func commitOnVictim(repo *llvmtest.Repo, tag, code string) {
	repo.Quick(`if (has("victim")) { ` + code + " }")
	repo.Commit(tag, quickRounds)
}

func victimOf(c compare.Comparison) compare.File { return c.Pipelines[0].Benchmarks[0].Files[1] }

func TestAFailureThatRepeatsIsTheCompilersWhateverItSays(t *testing.T) {
	u := newUser(t)
	repo := u.useVictimRepo()
	repo.Commit("innocent", quickRounds+"+1")
	commitOnVictim(repo, "aborts", `fputs("LLVM ERROR: out of memory\n", stderr); abort();`)
	commitOnVictim(repo, "fixed", "")
	commitOnVictim(repo, "killed", "raise(SIGKILL);")
	for _, tag := range []string{"aborts", "killed"} {
		if f := victimOf(u.gate(1, "--from=good", "--to", tag)); f.ToStatus != measure.Crash || f.Transient {
			t.Errorf("%s: %+v", tag, f)
		}
	}
	// Another failure on the way is not the one that is looked for.
	for _, tag := range []string{"aborts", "killed"} {
		stdout, _ := u.expect(0, "bisect", "--from=good", "--to", tag, "--explain=none")
		contains(t, stdout, "The first bad commit is "+tag)
	}
}

func TestAFailureThatDoesNotRepeatIsTheMachines(t *testing.T) {
	u := newUser(t)
	commitOnVictim(u.useVictimRepo(), "unlucky", fmt.Sprintf(`if (open(%q, O_CREAT | O_EXCL, 0600) >= 0) raise(SIGSEGV);`,
		filepath.Join(u.dir, "crashed")))
	if f := victimOf(u.gate(0, "--from=good", "--to=unlucky")); f.To == nil {
		t.Errorf("got %+v", f)
	}
	if _, err := os.Stat(filepath.Join(u.dir, "crashed")); err != nil {
		t.Errorf("the tool never crashed: %v", err)
	}
}

func TestPassingTheMemoryLimitOnOneSideIsARegression(t *testing.T) {
	u := newUser(t)
	repo := u.useVictimRepo()
	repo.Commit("innocent", quickRounds+"+1")
	// It holds the memory until it is stopped, or for many of the guard's samples.
	const hoard = `memset(malloc(300 << 20), 1, 300 << 20); for (int i = 0; i < 200; i++) usleep(10000);`
	commitOnVictim(repo, "greedy", hoard)
	limited := []string{"--from=good", "--to=greedy", "--max-memory=200MiB"}
	expectRegression := func() {
		t.Helper()
		f := victimOf(u.gate(1, limited...))
		contains(t, f.ToMessage, "more than 200 MiB of memory; --max-memory")
	}
	expectRegression()
	u.awaitNoProcess()
	stdout, _ := u.expect(0, append([]string{"bisect", "--explain=none"}, limited...)...)
	contains(t, stdout, "The first bad commit is greedy")

	if c, _ := u.comparison("run", "--from=good", "--to=greedy", "--explain=none"); c.Pipelines[0].FilesCompared != 2 {
		t.Errorf("with room it gave %+v", c.Pipelines[0])
	}
	expectRegression()

	// The old side has a count from when it had room, but would not fit either.
	repo.Commit("as-greedy", quickRounds+"+2")
	if f := victimOf(u.gate(0, "--from=greedy", "--to=as-greedy", "--max-memory=200MiB")); f.FromStatus != measure.Error {
		t.Errorf("got %+v", f)
	}
}

func TestTimeThatAToolDidNotGetMakesNoTimeout(t *testing.T) {
	const limit = 2 * time.Second
	for _, stopped := range []string{"the tool", "the tracker"} {
		t.Run(stopped, func(t *testing.T) {
			u := newUser(t)
			// Each run notes its real process ID, and waits for the end of the pause.
			repo := u.useVictimRepo()
			commitOnVictim(repo, "waits", fmt.Sprintf(`char pid[16];
				int file = open(%q, O_WRONLY | O_CREAT | O_APPEND, 0600), stat = open("/proc/self/stat", O_RDONLY);
				read(stat, pid, sizeof pid); dprintf(file, "%%d\n", atoi(pid));
				while (access(%q, F_OK)) usleep(1000);`, filepath.Join(u.dir, "pid"), filepath.Join(u.dir, "resumed")))
			cmd := u.command("gate", "--from=good", "--to=waits", "--explain=none", "--limit-geomean=1e9",
				"--limit-benchmark=1e9", "--limit-file=1e9", "--timeout", limit.String())
			llvmtest.Must(t, cmd.Start())
			llvmtest.Await(t, "the tool to start", func() bool { return strings.HasSuffix(u.read("pid"), "\n") })
			pid := cmd.Process.Pid
			if stopped == "the tool" {
				pid, _ = strconv.Atoi(strings.Fields(u.read("pid"))[0])
			}
			llvmtest.Must(t, syscall.Kill(pid, syscall.SIGSTOP))
			time.Sleep(limit + time.Second)
			u.write("resumed", "")
			llvmtest.Must(t, syscall.Kill(pid, syscall.SIGCONT))
			llvmtest.Must(t, cmd.Wait())
			// One run counts the file. A second one would have been to confirm a timeout.
			if runs := strings.Count(u.read("pid"), "\n"); runs != 1 {
				t.Errorf("the file was run %d times", runs)
			}
		})
	}
}

func TestAnOutputThatCannotBePrintedKeepsItsCount(t *testing.T) {
	u := newUser(t)
	repo := u.useVictimRepo()
	source, err := os.ReadFile(filepath.Join(repo.Dir, "opt.c"))
	llvmtest.Must(t, err)
	for tag, fault := range map[string]string{"aborts": "abort()", "hangs": "pause()"} {
		printing := `if (!strcmp(argv[count], "-S")) ` + fault + ";\n    optimizes |="
		llvmtest.Write(t, repo.Dir, "opt.c", strings.Replace(string(source), "optimizes |=", printing, 1))
		repo.Commit(tag, quickRounds)
		args := []string{"run", "--from", tag, "--to", tag, "--data", tag, "--explain=none", "--timeout=3s", "--corpus=ir/stores/victim.ll"}
		c, _ := u.comparison(args...)
		if f := c.Pipelines[0].Benchmarks[0].Files[0]; f.To == nil || f.OutputChanged != nil || f.Unchecked == "" {
			t.Errorf("%s: %+v", tag, f)
		}
		stdout, _ := u.expect(0, args...)
		contains(t, stdout, " unchecked\n", "1 of 1 outputs are unchecked")
	}
}

func TestAnInvalidOutputIsStillAFailure(t *testing.T) {
	u := newUser(t)
	repo := u.useVictimRepo()
	commitOnVictim(repo, "garbles", "size /= 2;")
	source, err := os.ReadFile(filepath.Join(repo.Dir, "opt.c"))
	llvmtest.Must(t, err)
	reading := "if (!optimizes && lseek(0, 0, SEEK_END) == 8) abort();\n  lseek(0, 0, SEEK_SET);\n  if (!optimizes ||"
	llvmtest.Write(t, repo.Dir, "opt.c", strings.NewReplacer("if (!optimizes ||", reading, "size /= 2", "size = 8").Replace(string(source)))
	repo.Commit("crashes-its-reader", quickRounds)
	for _, tag := range []string{"garbles", "crashes-its-reader"} {
		contains(t, victimOf(u.gate(1, "--from=good", "--to", tag)).ToMessage, "could not be verified")
	}
}

func TestAnOutputThatLostItsDefinitionsIsNoImprovement(t *testing.T) {
	u := newUser(t)
	repo := u.useVictimRepo()
	repo.Commit("innocent", quickRounds+"+1")
	repo.Quick(`if (has("victim")) size = sprintf(module, "declare void @victim(i32)\n"); else { work(); work(); }`)
	repo.Commit("drops", quickRounds+"/3")
	c := u.gate(1, "--from=good", "--to=drops")
	if len(c.Findings) != 1 || c.Findings[0].Subject != compare.OfOutput || c.Verdict != compare.Regression {
		t.Errorf("%s: %+v", c.Verdict, c.Findings)
	}
	stdout, _ := u.expect(0, "bisect", "--from=good", "--to=drops", "--explain=none")
	contains(t, stdout, "The first bad commit is drops", "stores/victim.ll now loses definitions")
}
