//go:build long

package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/analysis/growth"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestDSETurnsQuadraticFrom14To15(t *testing.T) {
	u := newUser(t)
	pair := []string{"--from", oldRelease(t, "14.0.6"), "--to", oldRelease(t, "15.0.7"), "--family=dse-chain"}
	s, _ := u.scale(append(pair, "--html=growth.html")...)
	if *s.From.Exponent > 1.2 || *s.To.Exponent < 1.7 || s.To.Passes[0].Name != "DSEPass" || len(s.To.Points) != 4 {
		t.Errorf("from %v to %v, in %+v", *s.From.Exponent, *s.To.Exponent, s.To.Passes)
	}
	if control := s.Families[1]; control.ControlOf != "dse-chain" || control.To.Superlinear || *control.To.Points[3].IRChanged {
		t.Errorf("the control gave %+v", control.To)
	}
	contains(t, u.read("growth.html"), "<svg viewBox", "DSEPass")

	stdout, stderr := u.expect(0, append([]string{"scale"}, pair...)...)
	contains(t, stdout, "Worse: dse-chain grows as N^1.", "DSEPass")
	if strings.Contains(stderr, "Measuring") {
		t.Errorf("it measured again:\n%s", stderr)
	}
	gate := append(pair, "--corpus=ir", "--passes=dse", "--limit-geomean=100", "--limit-benchmark=100",
		"--limit-memory-geomean=100")
	if c := u.gate(1, gate...); c.Findings[0].Subject != compare.OfGrowth {
		t.Errorf("the gate found %+v", c.Findings)
	}
	u.gate(0, append(gate, "--limit-exponent=1")...)
}

func TestStartUpHasAFunctionOnlyIfTheInputDoes(t *testing.T) {
	u := newUser(t)
	release := llvmtest.WithTools(t, "clang")
	scale := func(generator string, args ...string) *growth.Curve {
		s, _ := u.scale(append(args, "--to", release.Name, "--explain=none", "--generator", generator)...)
		if onlyOpt := slices.Contains(args, "--language=c"); onlyOpt != strings.Contains(fmt.Sprint(s.Warnings), "opt alone") {
			t.Errorf("%q gives the warnings %q", args, s.Warnings)
		}
		return s.To
	}
	for line, args := range map[string][]string{
		"struct s%05g { int a; };": {"--pipeline=clang-O2", "--sizes=100,200"},
		"const int c%05g = (1);":   {"--pipeline=clang-O2", "--sizes=100,200"},
		"void f%05g(void) {}":      {"--pipeline=clang-O2", "--sizes=8,16"},
		"@g%05g = global i32 1":    {"--pipeline=llc", "--sizes=200,400"},
		"int v%05g = 1;":           {"--pipeline=O2", "--sizes=200,400", "--language=c"},
	} {
		if e := scale("seq -f '"+line+"' {n}", args...).Exponent; e == nil {
			t.Errorf("%s has no exponent", line)
		} else if *e < 0.8 || *e > 1.15 {
			t.Errorf("%s grows as N^%.2f", line, *e)
		}
	}
	c := scale("seq -f 'enum { e%05g };' $((1 << {n}))", "--pipeline=clang-O2", "--sizes=7,8,9,10")
	if c.Base == nil || *c.Base < 1.8 || *c.Base > 2.2 {
		t.Errorf("2^N grows as %q", growth.Law(c.Exponent, c.Base))
	}
}
