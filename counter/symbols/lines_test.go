package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

func buildWithLines(t testing.TB, compiler, flags string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "shop")
	sources := []string{"-o", program, "testdata/lines/main.cpp", "testdata/lines/other.cpp"}
	llvmtest.Run(t, "", slices.Concat([]string{compiler, "-O2", "-w", "-ffunction-sections", "-Wl,--gc-sections"},
		strings.Fields(flags), sources)...)
	return program
}

func textOf(t testing.TB, content []byte) *elf.Section {
	file, err := elf.NewFile(bytes.NewReader(content))
	llvmtest.Must(t, err)
	return file.Section(".text")
}

// symbolize returns llvm-symbolizer's frames for each byte of a section, less those at line 0.
func symbolize(t *testing.T, symbolizer, program string, text *elf.Section) (all [][]measure.SourceLine) {
	var addresses strings.Builder
	for i := range text.Size {
		fmt.Fprintf(&addresses, "%#x\n", text.Addr+i)
	}
	cmd := exec.Command(symbolizer, "--output-style=JSON", "--no-demangle", "--obj="+program)
	cmd.Stdin = strings.NewReader(addresses.String())
	out, err := cmd.Output()
	llvmtest.Must(t, err)
	for line := range bytes.Lines(out) {
		var answer struct {
			Symbol []struct {
				FileName, FunctionName string
				Line                   int
			}
		}
		llvmtest.Must(t, json.Unmarshal(line, &answer))
		var frames []measure.SourceLine
		for _, s := range answer.Symbol {
			name := demangled(s.FunctionName)
			frames = append(frames, measure.SourceLine{File: filepath.Clean(s.FileName), Line: s.Line, Function: name})
		}
		own := &frames[len(frames)-1]
		own.Function = ""
		if own.Line == 0 {
			frames = nil
		}
		all = append(all, slices.DeleteFunc(frames, func(l measure.SourceLine) bool { return l.Line == 0 }))
	}
	return all
}

func TestLinesAgreeWithTheSymbolizer(t *testing.T) {
	release := llvmtest.WithTools(t, "clang++", "ld.lld", "llvm-symbolizer")
	clang, lld := release.Tool("clang++"), " --ld-path="+release.Tool("ld.lld")
	here, _ := filepath.Abs(".")
	for _, c := range []struct{ compiler, flags string }{
		{"g++", "-g1"}, {"g++", "-g1 -gdwarf-4 -fuse-ld=gold"}, {"g++", "-g -gz -fuse-ld=gold"},
		{"g++", "-g -gdwarf-4 -no-pie -gz"}, {"g++", "-g1 -fdebug-prefix-map=" + here + "=./build"},
		{"g++", "-g1 -gdwarf-4 -fdebug-prefix-map=" + here + "=./build"},
		{clang, "-gline-tables-only -gz" + lld}, {clang, "-g -gdwarf-4" + lld}, {clang, "-g"},
		{clang, "-gline-tables-only -gdwarf-4 -fuse-ld=gold"},
	} {
		t.Run(filepath.Base(c.compiler)+" "+c.flags, func(t *testing.T) {
			content := contentOf(t, buildWithLines(t, c.compiler, c.flags))
			f, text := Read("shop", bytes.NewReader(content)), textOf(t, content)
			// The symbolizer is misled by discarded code, so it gets the same code at an address out of its reach.
			far := buildWithLines(t, c.compiler, c.flags+" -Wl,--section-start=.text=0x1000000")
			farText := textOf(t, contentOf(t, far))
			deepest := 0
			for i, want := range symbolize(t, release.Tool("llvm-symbolizer"), far, farText) {
				offset := text.Offset + uint64(i)
				if f.At(offset).Code == 0 {
					continue // padding
				}
				got := f.LinesAt(offset)
				if !slices.Equal(got, want) {
					t.Fatalf("%s at %#x: got %v, want %v", f.At(offset).Name, offset, got, want)
				}
				deepest = max(deepest, len(got))
			}
			if deepest != 3 {
				t.Errorf("the deepest stack has %d frames", deepest)
			}
		})
	}
}

func countLines(d *debugInfo, size int) (n int) {
	for offset := range uint64(size) {
		n += len(d.at(offset))
	}
	return n
}

func TestFilesWithoutUsableLines(t *testing.T) {
	for flags, limit := range map[string]uint64{
		"": maxDebugBytes, "-g -gsplit-dwarf": maxDebugBytes, "-g -gsplit-dwarf -gdwarf-4": maxDebugBytes,
		"-g1 -gz": 500,
	} {
		content := contentOf(t, buildWithLines(t, "g++", flags))
		if n := countLines(readDebugInfo(bytes.NewReader(content), limit), len(content)); n != 0 {
			t.Errorf("%q gives %d lines", flags, n)
		}
	}
	if lines := Read("script", strings.NewReader("#!/bin/sh")).LinesAt(1); lines != nil {
		t.Errorf("got %v", lines)
	}
}

func TestDamagedLinesDoNotPanic(t *testing.T) {
	content := contentOf(t, buildWithLines(t, "g++", "-g1"))
	file, err := elf.NewFile(bytes.NewReader(content))
	llvmtest.Must(t, err)
	text, random := file.Section(".text"), rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{".debug_info", ".debug_abbrev", ".debug_line", ".debug_rnglists"} {
		for range 200 {
			damaged, s := slices.Clone(content), file.Section(name)
			damaged[s.Offset+random.Uint64N(s.Size)] = byte(random.Uint32())
			countLines(readDebugInfo(bytes.NewReader(damaged), maxDebugBytes), int(text.Offset+text.Size))
		}
	}
}
