package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

// clangExplanation compares one clang with itself.
func (u *user) clangExplanation(args ...string) compare.ExplainedPipeline {
	u.t.Helper()
	clang := llvmtest.WithTools(u.t, "clang").Name
	stdout, _ := u.expect(0, append([]string{"explain", "--from", clang, "--to", clang, "--format=json"}, args...)...)
	var e compare.Explanation
	llvmtest.Must(u.t, json.Unmarshal([]byte(stdout), &e))
	return e.Pipelines[0]
}

func manyBranches(n int) string {
	var source strings.Builder
	for i := range n {
		fmt.Fprintf(&source, "  if (cells[%d] == %[1]d) report(%[1]d);\n", i)
	}
	return "void report(int);\nvoid check(volatile int *cells) {\n" + source.String() + "}\n"
}

func TestTheAssemblersWorkIsObjectEmission(t *testing.T) {
	u := newUser(t)
	u.write("jumps.c", manyBranches(600))
	cause := u.clangExplanation("jumps.c", "--to-arg=-mbranches-within-32B-boundaries", "--", "-mno-relax-all").Cause
	if cause.Pass == nil || cause.Pass.Name != measure.ObjectEmission || cause.PassShare.Percent < 50 {
		t.Errorf("got %+v, %+v", cause.Pass, cause.PassShare)
	}
}

func TestExplainFindsTheDeclarationAndTheHeader(t *testing.T) {
	u := newUser(t)
	u.write("light.h", "struct light { int a; };\n")
	u.write("heavy.h", "struct heavy { int a;\n#ifdef MORE\n"+strings.Repeat("int : 1 + 2;\n", 500)+"#endif\n};\n")
	u.write("both.cpp", "#include \"light.h\"\n#include \"heavy.h\"\n")
	p := u.clangExplanation("both.cpp", "--to-arg=-DMORE")
	if d := p.Declarations[0]; d.Name != "heavy" || !d.Significant {
		t.Errorf("got the declaration %+v", d)
	}
	if h := p.Headers[0]; !strings.HasSuffix(h.Name, "heavy.h") || !h.Significant {
		t.Errorf("got the header %+v", h)
	}
}
