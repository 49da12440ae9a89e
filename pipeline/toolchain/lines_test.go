package toolchain

import (
	"bytes"
	"debug/elf"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracker/counter/symbols"
	"tracker/pipeline/toolchain/llvmtest"
)

const passSource = "int pass(int n) { return n * 3; }"

// newLinesFixture gives opt a source in one of the folders that get line tables from every compiler.
func newLinesFixture(t *testing.T) *fixture {
	f := newPresetFixture(t)
	useCompilerCache(t)
	f.writeFiles(map[string]string{
		"llvm/lib/Transforms/Scalar/pass.c":         passSource,
		"llvm/lib/Transforms/Scalar/CMakeLists.txt": "add_library(pass OBJECT pass.c)\nadd_custom_target(other)\n",
		"llvm/tools/opt/CMakeLists.txt": "add_subdirectory(../../lib/Transforms/Scalar scalar)\n" +
			"add_tool(opt ${REAL_OPT})\ntarget_link_libraries(opt pass)\n",
	})
	f.repo.Commit("pass", "1")
	return f
}

// codeAndSources returns opt's code, and the files that its lines are in.
func (f *fixture) codeAndSources(tools *Toolchain) (code []byte, sources string) {
	files, err := tools.Files(f.Needs)
	llvmtest.Must(f.t, err)
	content, err := os.ReadFile(files[0])
	llvmtest.Must(f.t, err)
	program, err := elf.NewFile(bytes.NewReader(content))
	llvmtest.Must(f.t, err)
	text, table := program.Section(".text"), symbols.Read("opt", bytes.NewReader(content))
	seen := map[string]bool{}
	for offset := range text.Size {
		if lines := table.LinesAt(text.Offset + offset); lines != nil {
			seen[lines[len(lines)-1].File] = true
		}
	}
	return content[text.Offset:][:text.Size], strings.Join(slices.Sorted(maps.Keys(seen)), " ")
}

func TestThePresetsLineTablesChangeNoCode(t *testing.T) {
	const pass = "/llvm-project/llvm/lib/Transforms/Scalar/pass.c"
	const all = "/llvm-project/llvm/driver.c " + pass
	clang := llvmtest.WithTools(t, "clang").Tool("clang")
	for compiler, want := range map[string]string{"gcc": pass, clang: all} {
		t.Run(filepath.Base(compiler), func(t *testing.T) {
			t.Setenv("CC", compiler)
			f := newLinesFixture(t)
			tools := f.get("pass")
			code, sources := f.codeAndSources(tools)
			if sources != want {
				t.Errorf("there are lines for %q", sources)
			}

			f.writeFiles(map[string]string{"llvm/lib/Transforms/Scalar/pass.c": "/* moves no line */ " + passSource})
			f.repo.Commit("comment", "1")
			f.Data = openData(t, t.TempDir())
			useCompilerCache(t)
			if f.get("comment").Fingerprint != tools.Fingerprint {
				t.Error("a comment or the checkout's path changed the tools")
			}

			for flags, want := range map[string]string{"-g0": "", "-g1": all} {
				t.Setenv("CFLAGS", flags)
				other, sources := f.codeAndSources(f.get("pass"))
				if same := bytes.Equal(other, code); !same || sources != want {
					t.Errorf("with %s the code is the same: %v, and has lines for %q", flags, same, sources)
				}
			}
		})
	}
}
