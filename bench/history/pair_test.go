package history

import (
	"strings"
	"testing"

	"tracker/bench"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
)

func TestFlagsRepeatAllThatWasRecorded(t *testing.T) {
	own := map[string]pipeline.Definition{"gvn": {Passes: "gvn", Args: []string{"-enable-pre=false"}}}
	selected, err := pipeline.Select([]string{"dse", "gvn"}, []string{"dse", "sroa"}, own)
	llvmtest.Must(t, err)
	pair := Pair{From: &measure.Commit{Hash: strings.Repeat("a", 40)}, To: &measure.Commit{Hash: strings.Repeat("b", 40)}}
	for _, p := range selected {
		args := []string{"-stats"}
		settings := bench.RecordedSettings{Pipeline: p.With(args), Args: args, Counter: "perf", Build: "make", Bin: "out", LLVM: "llvm-19"}
		pair.configs = append(pair.configs, &Config{StoredSeries: store.StoredSeries{Corpus: "mine"}, settings: settings})
	}
	const want = "--from aaaaaaaaaaaa --to bbbbbbbbbbbb --corpus mine --pipeline dse --pipeline gvn --passes dse --passes sroa " +
		"--arg -stats --counter perf --build make --llvm llvm-19 --bin out"
	if got := strings.Join(pair.Flags(), " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
