//go:build long

package pipeline

import (
	"testing"

	"tracker/counter/valgrind"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestAStopNamesThePassUnderValgrind(t *testing.T) {
	oldest, _ := llvmtest.Releases(t)
	fifo := emptyFIFO(t)
	runner, command := staged(t, oldest.Name, optimizer("sample-profile", "-sample-profile-file="+fifo), sampleIR)
	c, err := valgrind.New()
	llvmtest.Must(t, err)
	expectStopInProfileLoader(t, stopForMemory(t, runner, command, c.Count, fifo), measure.Error)
}
