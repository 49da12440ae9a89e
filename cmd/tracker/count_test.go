package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"golang.org/x/sys/unix"

	"tracker/pipeline/toolchain/llvmtest"
	"tracker/reports"
)

func TestCountIsTransparentToItsCommand(t *testing.T) {
	u := newUser(t)
	u.env = []string{"GREETING=hello"}
	stdout, stderr := u.expect(3, "count", "--format=json", "--output=count.json", "--", "sh", "-c", "echo $GREETING; exit 3")
	var result struct {
		Instructions int64
		ExitCode     int `json:"exit_code"`
		Counter      string
	}
	llvmtest.Must(t, json.Unmarshal([]byte(u.read("count.json")), &result))
	if stdout != "hello\n" || stderr != "" || result.Instructions < 1e4 || result.ExitCode != 3 || result.Counter != "translate" {
		t.Errorf("stdout %q, stderr %q, result %+v", stdout, stderr, result)
	}

	_, stderr = u.expect(128+15, "count", "sh", "-c", "kill $$")
	contains(t, stderr, " instructions", "killed by SIGTERM")
	_, stderr = u.expect(2, "count", "--", "no-such-command")
	contains(t, stderr, "no-such-command", "give its path")
}

// compileForCounter builds one of the translate counter's test programs in the user's folder.
func (u *user) compileForCounter(name, source string, flags ...string) string {
	program := filepath.Join(u.dir, name)
	source = filepath.Join("../../counter/translate/testdata", source)
	gcc := exec.Command("gcc", append([]string{"-w", "-o", program, source}, flags...)...)
	gcc.Stderr = u.t.Output()
	llvmtest.Must(u.t, gcc.Run())
	return program
}

func TestCountNamesWhatItRefusesAndWhatToDo(t *testing.T) {
	u := newUser(t)
	u.compileForCounter("writer", "uncountable.c")
	_, stderr := u.expect(2, "count", "--", "sh", "-c", "/bin/true; ./writer jit; true")
	contains(t, stderr, `/writer (process 3 of the command, run as "./writer jit"): it runs code that was written`,
		"probably called from", "turn off its JIT", "--counter perf")
}

func TestCountPicksTheCPUThatAProgramNeeds(t *testing.T) {
	u := newUser(t)
	program := u.compileForCounter("modern", "entropy.c", "-Wl,-z,x86-64-v3")
	stdout, stderr := u.expect(0, "count", "--", program)
	contains(t, stdout, "avx2=1")
	contains(t, stderr, ", counted with translate-v3 (exit status 0)")
	_, stderr = u.expect(2, "count", "--counter=translate", "--", program)
	contains(t, stderr, "/modern needs an x86-64-v3 CPU", "use --counter translate-v3")

	// What has had an effect is not run again.
	stdout, stderr = u.expect(2, "count", "--", "sh", "-c", "echo once; ./modern")
	contains(t, stderr, "use --counter translate-v3")
	if stdout != "once\n" {
		t.Errorf("got %q", stdout)
	}
}

func TestTheDefaultCounterIsTheFirstThatWorks(t *testing.T) {
	u := newUser(t)
	docker := u.compileForCounter("docker", "docker.c")
	countWithout := func(denied int) string {
		cmd := u.command("count", "--", "true")
		cmd.Path, cmd.Args = docker, append([]string{docker}, cmd.Args...)
		cmd.Env = append(cmd.Env, fmt.Sprint("DENY=", denied))
		output, _ := cmd.CombinedOutput()
		return string(output)
	}
	contains(t, countWithout(unix.SYS_SECCOMP), "Warning: counting with ", "needs seccomp filters", "exit status 0)")
	contains(t, countWithout(unix.SYS_PTRACE), "no counter works here", "valgrind: ptrace is forbidden")
	got := countWithout(unix.SYS_PERSONALITY)
	if strings.Contains(got, "Warning") || !regexp.MustCompile(`instructions(, counted with translate-v3)? \(exit status 0\)`).MatchString(got) {
		t.Errorf("got %s", got)
	}
}

// The machine's own true stands for its C library.
func TestTheDefaultCounterOnASystemThatNeedsV3(t *testing.T) {
	for name, flag := range map[string]string{"marked": "-Wl,-z,x86-64-v3", "unmarked": "-O2"} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.compileForCounter("true", "demanding.c", flag)
			u.env = []string{"PATH=" + u.dir + ":" + os.Getenv("PATH")}
			_, stderr := u.expect(0, "count", "--", "sh", "-c", ":")
			if strings.Contains(stderr, "Warning") || !strings.Contains(stderr, "counted with translate-v3") {
				t.Errorf("got %s", stderr)
			}
			if name == "marked" {
				stdout, _ := u.expect(0, "doctor")
				contains(t, stdout, "needs an x86-64-v3 CPU", "translate-v3  the default; ")
			}
		})
	}
}

func TestCountListsFunctionsAndWritesAProfile(t *testing.T) {
	u := newUser(t)
	source := u.write("spin.cpp", `volatile int sink;
		void spin(int n) { while (n--) sink = n; }
		void spin(long n) { while (n--) sink = n; }
		int main() { for (int i = 0; i < 7; i++) spin(100000), spin(100000L); return 3; }`)
	llvmtest.Run(t, "", "gcc", source, "-o", filepath.Join(u.dir, "spin"))
	_, plain := u.expect(3, "count", "./spin")
	_, stderr := u.expect(3, "count", "--pprof=alone.pb.gz", "./spin")
	if stderr != plain || strings.Count(plain, "\n") != 1 {
		t.Errorf("got %q with a profile, and %q without", stderr, plain)
	}
	_, stderr = u.expect(3, "count", "--functions=1", "./spin")
	contains(t, strings.Join(strings.Fields(stderr), " "), "Self Share Calls Function", "% 14 spin ", " others)")
	contains(t, stderr, plain)

	u.expect(3, "count", "--functions=2", "--format=json", "--output=count.json", "--pprof=spin.pb.gz",
		"--callgrind=spin.out", "./spin")
	var result struct {
		Instructions int64
		Functions    []reports.FunctionRow
	}
	llvmtest.Must(t, json.Unmarshal([]byte(u.read("count.json")), &result))
	top := result.Functions[0]
	if len(result.Functions) != 2 || top.Name != "spin" || *top.Calls != 14 || top.Percent < 90 {
		t.Errorf("got %+v", result)
	}
	p, err := profile.ParseData([]byte(u.read("spin.pb.gz")))
	llvmtest.Must(t, err)
	var total int64
	var fromMain [2]int64
	for _, sample := range p.Sample {
		total += sample.Value[0]
		name := func(depth int) string { return sample.Location[depth].Line[0].Function.Name }
		if name(0) == "spin" && name(1) == "main" {
			fromMain[0], fromMain[1] = fromMain[0]+sample.Value[0], fromMain[1]+sample.Value[1]
		}
	}
	if total != result.Instructions || fromMain != [2]int64{top.Instructions, 14} {
		t.Errorf("the profile has %d of %d instructions, and %v in spin", total, result.Instructions, fromMain)
	}
	callers := llvmtest.Run(t, "", "callgrind_annotate", "--tree=caller", filepath.Join(u.dir, "spin.out"))
	contains(t, strings.ReplaceAll(callers, ",", ""), fmt.Sprint(total, " (100.0%)"), "< ???:main (14x)")
}

func TestCountRefusesAProfileBeforeTheCommandRuns(t *testing.T) {
	u := newUser(t)
	for flags, want := range map[string]string{
		"--functions=5 --counter=valgrind": "no cost by function",
		"--pprof=p --counter=valgrind":     "use --counter translate",
		"--functions=0":                    "give 1 or more",
		"--pprof=no/such/folder":           "give --pprof a file",
		"--callgrind=p --counter=valgrind": "use --counter translate",
		"--callgrind=p --pprof=p":          "the same file",
		"--pprof=p --output=./p":           "the same file",
	} {
		stdout, stderr := u.expect(2, strings.Fields("count "+flags+" -- echo ran")...)
		contains(t, stderr, want)
		if stdout != "" {
			t.Errorf("%s: the command ran", flags)
		}
	}
}
