package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

// chain returns a function of n numbered values, each made from the one before.
func chain(name string, n int, opcodeAt func(i int) string) string {
	var ir strings.Builder
	fmt.Fprintf(&ir, "define i32 @%s(i32 %%0) #0 {\n  %%2 = freeze i32 %%0\n", name)
	for i := 3; i < n; i++ {
		fmt.Fprintf(&ir, "  %%%d = %s, %%%d\n", i, opcodeAt(i), i-1)
	}
	fmt.Fprintf(&ir, "  br label %%%d\n%[1]d:\n  ret i32 %%%d, !note !0\n}\n", n, n-1)
	return ir.String()
}

func changedLines(diff string) (lines []string) {
	for line := range strings.Lines(diff) {
		if strings.ContainsAny(line[:1], "+-") && !strings.HasPrefix(line, "--- ") && !strings.HasPrefix(line, "+++ ") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

func TestADiffShowsTheChangeAndNotItsRenumbering(t *testing.T) {
	_, newest := llvmtest.Releases(t)
	runner, _ := staged(t, newest.Name, optimizer("dse"), tinyModule)
	diff := func(old, new string, limit int) measure.Diff {
		var modules [2]Buffer
		for i, ir := range []string{old, new} {
			var err error
			modules[i], err = runner.fillBuffer(func(b Buffer) error { _, err := b.WriteString(ir); return err })
			llvmtest.Must(t, err)
		}
		d, err := runner.Diff(t.Context(), modules[0], modules[1], limit)
		llvmtest.Must(t, err)
		return d
	}
	const tail = "attributes #0 = { nounwind \"target-cpu\"=\"x86-64\" }\n!0 = !{i32 1}\n"
	xors := func(i int) string { return fmt.Sprint("xor i32 ", i) }
	original := chain("f", 40, xors) + chain("g", 9, xors) + tail

	if d := diff(original, "source_filename = \"other.c\"\n; a comment\n"+original, DiffLimit); !d.Same || d.Text != "" {
		t.Errorf("a name and a comment made %+v", d)
	}

	// The new function takes the first attribute group and the first metadata node.
	first := "define void @\"first one\"() cold {\n  ret void, !note !{i32 2}\n}\n"
	longer := chain("f", 41, func(i int) string {
		if i == 3 {
			return "mul i32 7"
		}
		return xors(i - 1)
	})
	d := diff(original, first+longer+chain("g", 9, xors)+tail, DiffLimit)
	want := []string{
		`+define void @"first one"() cold {`, "+  ret void, !note !_", "+}",
		"-  %4 = xor i32 3, %2", "+  %3 = mul i32 7, %2", "+  %4 = xor i32 3, %3", "+!_ = !{i32 2}",
	}
	if d.Same || d.Truncated || !slices.Equal(d.Functions, []string{"first one", "f"}) || !slices.Equal(changedLines(d.Text), want) || strings.Contains(d.Text, "target-cpu") {
		t.Errorf("got %v:\n%s", d.Functions, d.Text)
	}

	for edit, shown := range map[[2]string]string{
		{"xor i32 8, %7", "xor i32 8, %6"}: "+  %8 = xor i32 8, %6",
		{"x86-64", "znver2"}:               "znver2",
		{"!{i32 1}", "!{i32 5}"}:           "+!_ = !{i32 5}",
	} {
		if d := diff(original, strings.Replace(original, edit[0], edit[1], 1), DiffLimit); d.Same || !strings.Contains(d.Text, shown) {
			t.Errorf("want %q in:\n%s", shown, d.Text)
		}
	}

	other := func(i int) string { return fmt.Sprint("add i32 ", i) }
	d = diff(chain("f", 900, xors)+chain("g", 9, xors)+tail, chain("f", 900, other)+chain("g", 9, other)+tail, 4000)
	if !d.Truncated || len(d.Text) > 4000 || !strings.Contains(d.Text, "+++ to/g\n") {
		t.Errorf("want a cut text that still has g:\n%s", d.Text)
	}
}
