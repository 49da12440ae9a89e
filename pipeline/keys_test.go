package pipeline

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"tracker/pipeline/toolchain"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
)

var update = flag.Bool("update", false, "rewrite testdata/keys.txt")

// KeyCommands and a pipeline's JSON are stored, so a change to either orphans existing measurements.
func TestStoredKeysDoNotChange(t *testing.T) {
	withStatistics := &toolchain.Toolchain{Tools: map[toolchain.Tool]store.Tool{}}
	for _, tool := range toolchain.AllTools {
		withStatistics.Tools[tool] = store.Tool{HasStatistics: true}
	}
	pipelines, err := Select(Names(), nil, nil)
	llvmtest.Must(t, err)
	var got strings.Builder
	for _, p := range pipelines {
		encoded, err := json.Marshal(p)
		llvmtest.Must(t, err)
		fmt.Fprintf(&got, "%s\n\tneeds %s\n\t%q\n", encoded, Needs(p).Tools, p.KeyCommands(new(toolchain.Toolchain)))
		p.Plugins = []string{"a.so"}
		fmt.Fprintf(&got, "\t%q\n", p.With([]string{"-x"}).KeyCommands(withStatistics))
	}
	const path = "testdata/keys.txt"
	if *update {
		llvmtest.Must(t, os.WriteFile(path, []byte(got.String()), 0o666))
	}
	want, err := os.ReadFile(path)
	llvmtest.Must(t, err)
	if got.String() != string(want) {
		t.Errorf("the keys differ from %s; if that is meant, run this test with -update. Got:\n%s", path, &got)
	}
}
