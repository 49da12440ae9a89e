package history

import (
	"strings"
	"testing"

	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestFlagsRepeatAllThatWasRecorded(t *testing.T) {
	own := map[string]pipeline.Definition{"gvn": {Passes: "gvn", Args: []string{"-enable-pre=false"}}}
	selected, err := pipeline.Select([]string{"dse", "gvn"}, []string{"dse", "sroa"}, own)
	llvmtest.Must(t, err)
	var shared []sharedSeries
	for _, p := range selected {
		args := []string{"-stats"}
		defined := definition{Pipeline: p.With(args), Args: args, Counter: "perf", Build: "make", Bin: "out", LLVM: "llvm-19"}
		series := &storedSeries{Series: measure.Series{Corpus: "mine"}, definition: defined}
		shared = append(shared, sharedSeries{storedSeries: series})
	}
	const want = "--corpus mine --pipeline dse --pipeline gvn --passes dse --passes sroa " +
		"--arg -stats --counter perf --build make --llvm llvm-19 --bin out"
	if got := strings.Join(runFlags(shared, measure.Instructions), " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
