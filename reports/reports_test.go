package reports

import (
	"flag"
	"os"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"tracker/bench"
	"tracker/corpus"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/reports/compare"
	"tracker/store"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

// example has something for every part of a report, and words wherever a user's can be.
func example(t *testing.T, words string) *compare.Comparison {
	ok := func(count, ir int64, hash string) store.Measurement {
		return store.Measurement{Status: store.OK, Instructions: &count, IRBefore: new(int64(90)), IRAfter: &ir, OutputSize: new(ir * 8),
			OutputHash: &hash, Statistics: map[string]int64{"dse." + words: 100 - ir}}
	}
	side := func(name string, big, small store.Measurement) *bench.Side {
		return &bench.Side{
			Source:    toolchain.Source{Name: name, Commit: strings.Repeat("ab", 20), Subject: words},
			Toolchain: &toolchain.Toolchain{Fingerprint: name, Version: "LLVM version 19.1.7", Tools: map[toolchain.Tool]store.Tool{toolchain.Opt: {HasStatistics: true}}},
			Series: []*bench.Series{{
				Plan: pipeline.Plan{Pipeline: pipeline.Pipeline{Name: "O3", Tool: toolchain.Opt}}, HasStatistics: true,
				Inputs:  []pipeline.Input{{Benchmark: "lua", Name: words, Hash: "big"}, {Benchmark: words, Name: "b.c", Hash: "small"}},
				ByInput: map[string]store.Measurement{"big": big, "small": small},
			}},
		}
	}
	c, err := compare.New(&bench.Results{
		Counter: "translate", Each: true,
		Corpus: &corpus.Corpus{Name: words}, Stat: bench.Stats[0],
		Sides: []*bench.Side{
			side("old", ok(60_872e6, 80, "x"), ok(31e6, 5, "y")),
			{Source: toolchain.Source{Name: "broken", Subject: words}, Problem: &toolchain.BuildFailure{Log: "/logs/" + words}},
			side("new", ok(60_945e6, 70, "z"), store.Measurement{Status: store.Crash, Message: words + "\nkilled by SIGABRT"}),
		},
	})
	llvmtest.Must(t, err)
	return c
}

func TestFormatsMatchTheirGoldenFiles(t *testing.T) {
	for format, path := range map[Format]string{Text: "testdata/example.txt", JSON: "testdata/example.json"} {
		var got strings.Builder
		llvmtest.Must(t, format.Write(&got, example(t, "words")))
		if *update {
			llvmtest.Must(t, os.WriteFile(path, []byte(got.String()), 0o666))
		}
		want, err := os.ReadFile(path)
		llvmtest.Must(t, err)
		if got.String() != string(want) {
			t.Errorf("the report differs from %s; if it should, run with -update:\n%s", path, &got)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	c := example(t, "<script>\"\x1b[2J\r\u202e")
	var text, page strings.Builder
	llvmtest.Must(t, Text.Write(&text, c))
	llvmtest.Must(t, WriteHTML(&page, c))
	if strings.ContainsAny(text.String()+page.String(), "\x1b\r\u202e") || strings.Contains(page.String(), "<script") {
		t.Errorf("something is not escaped:\n%s\n%s", &text, &page)
	}
	for _, want := range []string{"&lt;script&gt;", "60945M", "0.12%", "killed by SIGABRT", "build failed", "1 of 1 output changed"} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestANameNeverHoldsAControlCharacter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if line := oneLine(string(rapid.SliceOf(rapid.Byte()).Draw(t, "name"))); strings.ContainsFunc(line, unicode.IsControl) {
			t.Fatalf("got %q", line)
		}
	})
}
