package bitcode

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tracker/corpus/ircheck"
	"tracker/corpus/starter"
	"tracker/internal/releases"
	"tracker/pipeline/ir"
	"tracker/pipeline/toolchain/llvmtest"
)

const triple = "target triple = \"x86_64-pc-linux-gnu\"\n"

const everyInstruction = triple + `
@table = global [2 x i32] [i32 1, i32 2]
declare i32 @personality(...)
declare void @callee()
define i32 @plain(i32 %a, float %f, i32* %p, <2 x i32> %v, {i32} %s, i8* %list) "key"="value" "flag" alignstack(16) {
  %slot = alloca i32
  %sum = add i32 %a, 1
  %neg = fneg float %f
  %wide = zext i32 %a to i64
  %next = getelementptr i32, i32* %p, i64 1
  %less = icmp slt i32 %a, 0
  %either = select i1 %less, i32 %a, i32 %sum
  %lane = extractelement <2 x i32> %v, i32 0
  %lanes = insertelement <2 x i32> %v, i32 %a, i32 0
  %mixed = shufflevector <2 x i32> %v, <2 x i32> %lanes, <2 x i32> <i32 0, i32 3>
  %field = extractvalue {i32} %s, 0
  %fields = insertvalue {i32} %s, i32 %a, 0
  %frozen = freeze i32 %a
  %more = va_arg i8* %list, i32
  %loaded = load i32, i32* getelementptr ([2 x i32], [2 x i32]* @table, i64 0, i64 1)
  store i32 %a, i32* %p
  %shared = load atomic i32, i32* %p seq_cst, align 4
  store atomic i32 %a, i32* %p seq_cst, align 4
  %swapped = cmpxchg i32* %p, i32 0, i32 1 seq_cst seq_cst
  %added = atomicrmw add i32* %p, i32 1 seq_cst
  fence seq_cst
  call void @callee() ["deopt"(i32 1)]
  callbr void asm "", ""() to label %choose []
choose:
  switch i32 %a, label %done [i32 1, label %jump]
jump:
  indirectbr i8* blockaddress(@plain, %never), [label %never]
never:
  unreachable
done:
  %merged = phi i32 [%a, %choose]
  ret i32 %merged
}
define void @unwinds() personality i32 (...)* @personality {
  invoke void @callee() to label %done unwind label %pad
pad:
  %caught = landingpad i32 cleanup
  resume i32 %caught
done:
  ret void
}
define void @funclets() personality i32 (...)* @personality {
  invoke void @callee() to label %done unwind label %cleanup
cleanup:
  %cleaning = cleanuppad within none []
  cleanupret from %cleaning unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %catching = catchpad within %switch []
  catchret from %catching to label %done
done:
  br label %last
last:
  ret void
}
`

const withDebugInfo = triple + `
declare void @llvm.dbg.value(metadata, metadata, metadata)
define void @f(i32 %a) !dbg !3 {
  call void @llvm.dbg.value(metadata i32 %a, metadata !4, metadata !DIExpression()), !dbg !5
  ret void, !dbg !5
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "a", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
`

func functions(attributes ...string) (text string) {
	for i, own := range attributes {
		text += fmt.Sprintf("define void @f%d(i32 inreg %%a) %s {\n  ret void\n}\n", i, own)
	}
	return text
}

// agrees fails if Read's summary is not that of the printed text, and reports whether Read gave one.
func agrees(t *testing.T, opt, file string) bool {
	t.Helper()
	got, ok := Read([]byte(file))
	if !ok {
		return false
	}
	printed := llvmtest.Run(t, file, opt, "-S", "-disable-verify")
	text, err := ir.ReadText(strings.NewReader(printed))
	llvmtest.Must(t, err)
	if want := (Summary{text.IRInstructions, text.Triple, text.Problem}); got != want {
		t.Errorf("got %+v, and %s prints %+v:\n%.2000s", got, opt, want, printed)
	}
	return true
}

func TestASummaryIsThatOfThePrintedText(t *testing.T) {
	_, newest := llvmtest.Releases(t)
	for _, major := range releases.From(13, "opt") {
		opt := fmt.Sprint("opt-", major)
		for _, text := range []string{
			everyInstruction, functions(""), triple + functions("noinline optnone", "noinline optnone", "nounwind"),
			triple + functions("noinline", "alwaysinline") + "declare void @g() nounwind\n",
		} {
			if !agrees(t, opt, llvmtest.Run(t, text, opt, "-f")) {
				t.Errorf("declined what %s made of\n%s", opt, text)
			}
		}
		// Whether these are declined depends on the release that wrote them.
		for _, text := range []string{withDebugInfo, triple, triple + "@data = global i32 1\n"} {
			agrees(t, newest.Opt, llvmtest.Run(t, text, opt, "-f"))
		}
	}
}

func TestWhatALaterReleaseExpandsIsDeclined(t *testing.T) {
	oldest, _ := llvmtest.Releases(t)
	for _, text := range []string{
		"@g = global i8 0\ndefine i64 @f() {\n  ret i64 xor (i64 ptrtoint (i8* @g to i64), i64 3)\n}\n",
		"declare void @llvm.x86.sse2.pause()\ndefine void @f() {\n  call void @llvm.x86.sse2.pause()\n  ret void\n}\n",
	} {
		if got, ok := Read([]byte(llvmtest.Run(t, text, oldest.Opt, "-f"))); ok {
			t.Errorf("got %+v for\n%s", got, text)
		}
	}
}

func starterFile(t testing.TB) []byte {
	names, err := fs.Glob(starter.Files(), "compress/*.bc")
	llvmtest.Must(t, err)
	file, err := fs.ReadFile(starter.Files(), names[0])
	llvmtest.Must(t, err)
	return file
}

func TestAnOlderReleasesFileIsRead(t *testing.T) {
	if _, newest := llvmtest.Releases(t); !agrees(t, newest.Opt, string(starterFile(t))) {
		t.Error("declined a file of starter")
	}
}

// A writer makes a bitstream without abbreviations, whose IDs are two bits wide.
type writer struct{ bits []byte }

func (w *writer) fixed(value uint64, width int) {
	for i := range width {
		w.bits = append(w.bits, byte(value>>i&1))
	}
}

func (w *writer) record(code uint64, operands ...uint64) {
	w.fixed(unabbreviatedRecord, 2)
	for _, value := range slices.Concat([]uint64{code, uint64(len(operands))}, operands) {
		for ; value >= 32; value >>= 5 {
			w.fixed(value|32, 6)
		}
		w.fixed(value, 6)
	}
}

func (w *writer) block(id uint64, fill func(*writer)) {
	var inner writer
	fill(&inner)
	inner.fixed(endBlock, 2)
	inner.fixed(0, -len(inner.bits)&31)
	w.fixed(enterSubblock|id<<2|2<<10, 14)
	w.fixed(0, -len(w.bits)&31)
	w.fixed(uint64(len(inner.bits)/32), 32)
	w.bits = append(w.bits, inner.bits...)
}

func TestAnUnknownRecordOfAFunctionIsDeclined(t *testing.T) {
	for code, known := range map[uint64]bool{10: true, 100: false, 1 << 40: false} {
		var w writer
		w.fixed(uint64(binary.LittleEndian.Uint32([]byte("BC\xc0\xde"))), 32)
		w.block(moduleBlock, func(w *writer) {
			w.record(8, 0, 0, 0, 0, 0, 0, 0)
			w.block(functionBlock, func(w *writer) { w.record(code) })
		})
		w.block(stringTableBlock, func(*writer) {})
		file := make([]byte, len(w.bits)/8)
		for i, bit := range w.bits {
			file[i/8] |= bit << (i % 8)
		}
		if got, ok := Read(file); ok != known || ok && got.IRInstructions != 1 {
			t.Errorf("code %d: got %+v, %v", code, got, ok)
		}
	}
}

func TestDamageIsSurvivedAndATruncatedFileIsDeclined(t *testing.T) {
	file, random := starterFile(t), rand.New(rand.NewPCG(1, 2))
	for range 500 {
		damaged := slices.Clone(file)
		damaged[random.IntN(1+random.IntN(len(file)))] ^= 1 << random.IntN(8)
		Read(damaged)
		length := random.IntN(len(file))
		if _, ok := Read(file[:length]); ok {
			t.Errorf("read the first %d bytes of %d", length, len(file))
		}
	}
}

func FuzzRead(f *testing.F) {
	oldest, _ := llvmtest.Releases(f)
	f.Add([]byte(llvmtest.Run(f, everyInstruction, oldest.Opt, "-f")))
	f.Fuzz(func(t *testing.T, file []byte) {
		if got, _ := Read(file); got.IRInstructions > 8*int64(len(file)) {
			t.Errorf("%d instructions in %d bytes", got.IRInstructions, len(file))
		}
	})
}

func TestCheckAgreesWithTheText(t *testing.T) {
	_, newest := llvmtest.Releases(t)
	for _, text := range []string{
		"", triple + "@x = external global i32\ndeclare void @f()", triple + "@x = global i32 0", triple + "@x = extern_weak global i32",
		triple + `module asm "nop"`, "define void @f() noinline { ret void }", everyInstruction,
		triple + "declare void @llvm.x86.sse2.pause()\ndefine void @f() noinline optnone { call void @llvm.x86.sse2.pause() ret void }",
	} {
		var want ircheck.Module
		for line := range strings.Lines(llvmtest.Run(t, text, newest.Opt, "-S")) {
			want.Line([]byte(line))
		}
		triple, problem, ok := Check([]byte(llvmtest.Run(t, text, newest.Opt)))
		if !ok || triple != want.Triple || problem != want.Problem() {
			t.Errorf("got %q, %q, %v; want %q, %q for:\n%s", triple, problem, ok, want.Triple, want.Problem(), text)
		}
	}
}
