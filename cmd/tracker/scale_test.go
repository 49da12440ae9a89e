package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracker/analysis/growth"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

func (u *user) scale(args ...string) (s growth.Scaling, stderr string) {
	u.t.Helper()
	stdout, stderr := u.expect(0, append([]string{"scale", "--format=json"}, args...)...)
	llvmtest.Must(u.t, json.Unmarshal([]byte(stdout), &s))
	return s, stderr
}

// troubledOpt builds an opt that runs a C statement where it meets a function named trouble.
func (u *user) troubledOpt(statement string) string {
	_, newest := llvmtest.Releases(u.t)
	path := filepath.Join(u.t.TempDir(), "opt")
	llvmtest.Run(u.t, "", "gcc", "testdata/troubled-opt.c", "-DTROUBLE="+statement, `-DREAL_OPT="`+newest.Opt+`"`, "-o", path)
	return path
}

// oldRelease names a release that the distribution may no longer offer: the installed one, or else conda-forge's.
func oldRelease(t *testing.T, version string) string {
	installed := func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	}
	major, _, _ := strings.Cut(version, ".")
	if installed("opt-" + major) {
		return "llvm-" + major
	}
	if !slices.ContainsFunc([]string{"micromamba", "mamba", "conda"}, installed) {
		skipOutsideCI(t, "LLVM %s is not installed, and there is no conda client to take it from conda-forge", major)
	}
	return "conda:" + version
}

func TestTheAttributorFollowsHopsFrom13To14(t *testing.T) {
	s, _ := newUser(t).scale("--from", oldRelease(t, "13.0.1"), "--to", oldRelease(t, "14.0.6"), "--family=attributor-hops", "--sizes=10,20", "--explain=none")
	removed := func(c *growth.Curve) int64 { return *c.Points[1].IRBefore - *c.Points[1].IRAfter }
	control := s.Families[1]
	if removed(s.To) <= removed(s.From) || removed(control.From) != 0 || removed(control.To) != 0 {
		t.Errorf("removed %d then %d instructions, and of the control %d then %d", removed(s.From), removed(s.To), removed(control.From), removed(control.To))
	}
}

func TestLICMPromotesCellsThatAreCapturedLaterFrom12To13(t *testing.T) {
	s, _ := newUser(t).scale("--from", oldRelease(t, "12.0.1"), "--to", oldRelease(t, "13.0.1"), "--family=licm-loops", "--sizes=50,100", "--explain=none")
	promotes := func(c *growth.Curve) bool { return *c.Points[1].IRAfter > *c.Points[1].IRBefore }
	if control := s.Families[1]; promotes(s.From) || !promotes(s.To) || !promotes(control.From) || !promotes(control.To) {
		t.Errorf("promoted: %v then %v, and in the control %v then %v", promotes(s.From), promotes(s.To), promotes(control.From), promotes(control.To))
	}
}

func TestAHangOrACrashEndsASeries(t *testing.T) {
	for status, statement := range map[measure.Status]string{measure.Crash: "abort()", measure.Timeout: "pause()"} {
		t.Run(string(status), func(t *testing.T) {
			u := newUser(t)
			u.write("gen", `for i in $(seq $1); do echo "define void @f$i() { ret void }"; done
				if [ $1 -ge 30 ]; then echo 'define void @trouble() { ret void }'; fi`)
			args := []string{"--to", u.troubledOpt(statement), "--generator=sh gen {n}", "--passes=dse", "--sizes=10,20,30,40", "--explain=none", "--timeout=4s", "--jobs=4"}
			s, _ := u.scale(args...)
			last := s.To.Points[len(s.To.Points)-1]
			if s.From != nil || last.Size != 30 || last.Status != status || last.Instructions != nil || s.To.Exponent == nil || s.To.Superlinear {
				t.Errorf("got %+v", s.To)
			}
		})
	}
}

func TestAGeneratorMayPrintSources(t *testing.T) {
	u := newUser(t)
	release := llvmtest.WithTools(t, "clang")
	u.write("gen", `echo "$2"; for i in $(seq $1); do echo "int f$i(int x) { return x * $i; }"; done`)
	for _, args := range [][]string{
		{"--generator=sh gen {n}", "--pipeline=clang-O0-g"},
		{"--generator=sh gen {n} '#include <stdio.h>'", "--language=c++", "--passes=sroa", "--clang", release.Tool("clang")},
	} {
		s, _ := u.scale(append(args, "--to", release.Name, "--sizes=40,80", "--explain=none")...)
		if e := s.To.Exponent; e == nil || *e < 0.8 || *e > 1.2 {
			t.Errorf("%q gave %+v", args, s.To)
		}
	}
	if stdout, _ := u.expect(0, "corpus", "list"); strings.Contains(stdout, "generator") {
		t.Errorf("it left a corpus behind:\n%s", stdout)
	}
}

func TestScaleRefusesWhatItCannotMeasure(t *testing.T) {
	u := newUser(t)
	_, newest := llvmtest.Releases(t)
	for want, args := range map[string][]string{
		"choose from dse-chain":  {"--family=dse"},
		"two different sizes":    {"--sizes=5,5"},
		"goes up to size":        {"--sizes=5,5000000"},
		"give one of them":       {"--family=phi-ring", "--generator=echo {n}"},
		"has no {n}":             {"--generator=echo"},
		"unknown language":       {"--generator=echo {n}", "--language=go"},
		"exit status 3\nno luck": {"--generator=echo no luck {n} >&2; exit 3"},
		"printed nothing":        {"--generator=true {n}"},
		"a family is IR":         {"--pipeline=clang-O3"},
		"from 0 up":              {"--limit-exponent=-1"},
		"even the smallest":      {"--generator=echo 'int x{n};'", "--passes=dse"},
	} {
		_, stderr := u.expect(2, append([]string{"scale", "--to", newest.Name}, args...)...)
		contains(t, stderr, want)
	}
}

func TestInliningTwoCallsAtEachLevelIsExponential(t *testing.T) {
	u := newUser(t)
	_, newest := llvmtest.Releases(t)
	u.write("gen", `echo 'declare void @f0()'
		for i in $(seq $1); do
			echo "define void @f$i() alwaysinline { call void @f$((i-1))() call void @f$((i-1))() ret void }"
		done`)
	s, _ := u.scale("--to", newest.Name, "--generator=sh gen {n}", "--passes=always-inline", "--sizes=6,8,10,12",
		"--explain=none")
	if c := s.To; !c.Exponential || *c.Base < 1.8 || *c.Base > 2.2 || c.Functions[0].Base == nil {
		t.Errorf("got %+v", c)
	}
}
