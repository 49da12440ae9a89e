package ir

import (
	_ "embed"
	"maps"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestReadTextCountsInstructionsAndIgnoresOrigins(t *testing.T) {
	onBothReleases(t, func(t *testing.T, print func(string) string) {
		read := func(ir string) Text {
			text, err := ReadText(strings.NewReader(print(ir)))
			llvmtest.Must(t, err)
			return text
		}
		original := read(shapes)
		if original.IRInstructions != 17 {
			t.Errorf("counted %d instructions, want 17", original.IRInstructions)
		}
		moved := "source_filename = \"other.c\"\n" + strings.NewReplacer("PRODUCER", "another clang", "PATH", "else/where").Replace(shapes)
		if !reflect.DeepEqual(read(moved), original) {
			t.Error("a producer or a path changed the hash")
		}
		for _, edit := range [][2]string{{"shl i32", "shl nsw i32"}, {"line: 1", "line: 2"}, {`"hot"`, `"cold"`}} {
			if read(strings.Replace(shapes, edit[0], edit[1], 1)).Hash == original.Hash {
				t.Errorf("%q left the hash as it was", edit[1])
			}
		}
	})
}

func TestEveryByteOfALongLineIsHashed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Where a piece of this line starts, it looks like a comment or an instruction.
		filler := rapid.SampledFrom([]string{";", "  x"}).Draw(t, "filler")
		line := []byte(`@g = c"` + strings.Repeat(filler, rapid.IntRange(1, 2*linePrefix).Draw(t, "length")) + "\"\n")
		before, _ := ReadText(strings.NewReader(string(line)))
		piecemeal, _ := ReadText(iotest.HalfReader(strings.NewReader(string(line))))
		line[rapid.IntRange(1, len(line)-2).Draw(t, "position")] = 'Z'
		after, _ := ReadText(strings.NewReader(string(line)))
		if !reflect.DeepEqual(before, piecemeal) || before.Hash == after.Hash || before.IRInstructions != 0 {
			t.Fatalf("before %v, in pieces %v, after an edit %v", before, piecemeal, after)
		}
	})
}

func TestOpcodesAreCountedWhateverSurroundsThem(t *testing.T) {
	const ir = `declare i32 @g()
define i32 @f(i1 %c) {
  %"a = b" = tail call i32 @g()
  br i1 %c, label %yes, label %no
yes:
  %r = musttail call i32 @f(i1 %c)
  ret i32 %r
no:
  unreachable, !note !0
}
!0 = !{}
`
	onBothReleases(t, func(t *testing.T, print func(string) string) {
		text, err := ReadText(strings.NewReader(print(ir)))
		llvmtest.Must(t, err)
		if want := map[string]int64{"call": 2, "br": 1, "ret": 1, "unreachable": 1}; !maps.Equal(text.Opcodes, want) || text.IRInstructions != 5 {
			t.Errorf("got %v, %d in all, want %v", text.Opcodes, text.IRInstructions, want)
		}
	})
}

func TestOnlyDefinitionsThatNoPassMayDropAreCounted(t *testing.T) {
	for line, want := range map[string]int64{
		"define dso_local void @f() {": 1, "define weak_odr void @f() {": 1, `@"a = b" = global i32 0`: 1,
		"@a = alias void (), ptr @f": 1, "define linkonce_odr void @f() {": 0, "define internal void @f() {": 0,
		"declare void @f()": 0, "@a = external global i32": 0, "@a = private constant i8 0": 0,
		"@llvm.used = appending global [0 x ptr] []": 0, "@__llvm_profile_raw_version = constant i64 8": 0,
	} {
		if text, err := ReadText(strings.NewReader(line + "\n")); text.Definitions != want || err != nil {
			t.Errorf("%s: %d definitions, %v", line, text.Definitions, err)
		}
	}
}

//go:embed testdata/shapes.ll
var shapes string

func onBothReleases(t *testing.T, test func(t *testing.T, print func(ir string) string)) {
	oldest, newest := llvmtest.Releases(t)
	for _, release := range []llvmtest.Release{oldest, newest} {
		t.Run(release.Name, func(t *testing.T) {
			test(t, func(ir string) string { return llvmtest.Run(t, ir, release.Opt, "-S") })
		})
	}
}

func TestSizeAttributesReachEveryDefinitionButOptnone(t *testing.T) {
	onBothReleases(t, func(t *testing.T, print func(string) string) {
		var edited strings.Builder
		llvmtest.Must(t, AddAttributes(strings.NewReader(print(shapes)), &edited, "minsize optsize"))
		if text := print(edited.String()); strings.Count(text, "; Function Attrs: minsize optsize\ndefine") != 2 {
			t.Errorf("want the attributes on two functions:\n%s", text)
		}
	})
}
