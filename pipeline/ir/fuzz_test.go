package ir

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"strings"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

const printedModule = `; ModuleID = 'a.c'
source_filename = "a.c"
; Function Attrs: noinline optnone
define void @kept() #0 {
  unreachable, !dbg !1
}
define { i8 } @"f(\22"(void (i32)* %p) unnamed_addr addrspace(1) #1 {
next:    ; preds = %0
  %"a = b" = musttail call i32 @g()
  call void @llvm.dbg.value(metadata i32 0)
}
!llvm.ident = !{!0}
!0 = !{!"clang"}
!1 = distinct !DIFile(filename: "a.c", directory: "/")
`

func FuzzReadText(f *testing.F) {
	f.Add(printedModule)
	f.Fuzz(func(t *testing.T, module string) {
		text, err := ReadText(strings.NewReader(module))
		llvmtest.Must(t, err)
		if lines := strings.Count("\n"+module, "\n  "); text.IRInstructions > int64(lines) {
			t.Errorf("%d instructions on %d indented lines", text.IRInstructions, lines)
		}
		module += "\n"
		for addition, matters := range map[string]bool{"; a comment\n\nsource_filename = \"b.c\"\n": false, "  ret void\n": true} {
			before, _ := ReadText(strings.NewReader(module))
			after, _ := ReadText(strings.NewReader(module + addition))
			if matters != (after.Hash != before.Hash) || matters != (after.IRInstructions != before.IRInstructions) {
				t.Errorf("%q turned %+v into %+v", addition, before, after)
			}
		}
	})
}

func FuzzAddAttributes(f *testing.F) {
	f.Add(printedModule)
	f.Fuzz(func(t *testing.T, module string) {
		const mark = "\x00"
		module = strings.ReplaceAll(module, mark, "")
		var edited strings.Builder
		llvmtest.Must(t, AddAttributes(strings.NewReader(module), &edited, mark))
		if strings.ReplaceAll(edited.String(), " "+mark, "") != module {
			t.Errorf("more than attributes changed: %q", &edited)
		}
		for line := range strings.Lines(edited.String()) {
			if marks := strings.Count(line, mark); marks > 1 || marks == 1 && !strings.HasPrefix(line, "define ") {
				t.Errorf("attributes in %q", line)
			}
		}
	})
}

func FuzzReadObject(f *testing.F) {
	const names = "\x00.debug_str\x00"
	header := elf.Header64{
		Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Type: uint16(elf.ET_REL), Version: 1, Shoff: 64, Shentsize: 64, Shnum: 3, Shstrndx: 1,
	}
	var seed bytes.Buffer
	llvmtest.Must(f, binary.Write(&seed, binary.LittleEndian, struct {
		elf.Header64
		Sections [3]elf.Section64
	}{header, [3]elf.Section64{
		1: {Name: 1, Type: uint32(elf.SHT_STRTAB), Off: 256, Size: uint64(len(names))},
		2: {Type: uint32(elf.SHT_NOBITS), Flags: uint64(elf.SHF_ALLOC | elf.SHF_WRITE), Size: 8},
	}}))
	seed.WriteString(names)
	if o, err := ReadObject(bytes.NewReader(seed.Bytes())); o.BSS != 8 {
		f.Fatalf("the seed gives %+v, %v", o, err)
	}
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, content []byte) {
		o, err := ReadObject(bytes.NewReader(content))
		if err == nil && o.Hash == "" {
			t.Errorf("got %+v, %v", o, err)
		}
	})
}

func FuzzDiff(f *testing.F) {
	f.Add(shapes, strings.Replace(shapes, "shl i32", "shl nsw i32", 1))
	f.Add("define void @\"a", "define @\n\"\n%\n}\n")
	const limit = 16 << 10
	f.Fuzz(func(t *testing.T, old, new string) {
		if d := Diff(old, new, limit); d.Same != (old == new) || len(d.Text) > limit || !d.Same && d.Text == "" && !d.Truncated {
			t.Fatalf("got %+v", d)
		}
	})
}
