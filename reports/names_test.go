package reports

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func lookupOf(key string) string {
	return "llvm::DenseMapBase<llvm::DenseMap<llvm::" + key + ", unsigned int, llvm::DenseMapInfo<llvm::" + key +
		", void> >, llvm::detail::DenseMapPair<llvm::" + key + ", unsigned int> >::find"
}

func TestEveryFormatKeepsTheArgumentThatTellsRowsApart(t *testing.T) {
	s := section{shown: listedShown, columns: []column{{title: "Function"}}}
	var functions []FunctionRow
	keys := []string{"MachineBasicBlock*", "MachineBasicBlockWithAVeryLongName*", "MachineInstr*"}
	for _, key := range keys {
		name := lookupOf("PointerIntPair<llvm::" + key + ">")
		s.add(true, nameCell(name))
		functions = append(functions, FunctionRow{Name: name})
	}
	var text textReport
	text.section(s)
	for format, table := range map[string]string{
		"text": text.String(), "Markdown": markdownBody(s), "HTML": string(tableHTML(s, unlimited, nil)),
		"count": FunctionTable(functions, len(functions)),
	} {
		for _, want := range []string{"…MachineBasicBlock*…", "…MachineInstr*…"} {
			if strings.Count(table, want) != 1 {
				t.Errorf("%s lacks one %s:\n%s", format, want, table)
			}
		}
	}
}

func TestNoTwoNamesAreShownAlike(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"llvm::", "Map<", ">", ", ", "Value*", "Value", "é", "è", "::find", " #2"})
	name := rapid.Map(rapid.SliceOfN(pieces, 1, 6), func(middle []string) string {
		return "a::LongClassName<" + strings.Join(middle, "") + ", int>::aLongMethodName"
	})
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfDistinct(name, rapid.ID).Draw(t, "names")
		width := rapid.IntRange(20, 60).Draw(t, "width")
		shorten, seen := distinctNames(names, width), map[string]bool{}
		for _, name := range names {
			short := shorten(name)
			if seen[short] || utf8.RuneCountInString(short) > width || !utf8.ValidString(short) {
				t.Fatalf("%q became %q", name, short)
			}
			seen[short] = true
		}
	})
}

func TestADescriptionKeepsItsNameWhole(t *testing.T) {
	for description, want := range map[string]string{
		"called by llvm::SROAPass::run":                              "(no symbol) in libLLVM, called by llvm::SROAPass::run",
		"called by llvm::ScalarEvolution::getAddExpr":                "(no symbol), called by ScalarEvolution::getAddExpr",
		"2 calls below llvm::InstCombinerImpl::visitICmp and others": "(no symbol), 2 calls below InstCombinerImpl::visitICmp etc.",
		"2 calls below llvm::ScalarEvolution::verifyAllTheLoops":     "(no symbol), 2 calls below …::verifyAllTheLoops",
		"3 calls below a virtual function of llvm::MachineScheduler": "(no symbol), 3 calls below a method of MachineScheduler",
	} {
		if got := shortName("(no symbol) in libLLVM, "+description, cellWidth); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
