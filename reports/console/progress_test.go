package console

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestOverlappingWorkSharesOneLine(t *testing.T) {
	log := llvmtest.Write(t, t.TempDir(), "log", "[1/9] a.o\n")
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		p := NewProgress(&out)
		oldDone, built := p.Measuring("old", 2, 30), p.Building("new", log)
		p.Measured(10)
		time.Sleep(11 * time.Second)
		built()
		newDone := p.Measuring("new", 2, 30)
		p.Measured(20)
		oldDone()
		time.Sleep(10 * time.Second)
		newDone()
		time.Sleep(time.Minute)
		passesDone := p.Measuring("passes", 1, 10)
		time.Sleep(11 * time.Second)
		passesDone()
		want := `Measuring old: 2 files
Building new: log in LOG
  1 of 2 files, about 20s left; building new: 10s  [1/9] a.o
Measuring new: 2 files
  2 of 4 files, about 20s left
Measuring passes: 1 file
  0 of 1 file
`
		if got := strings.ReplaceAll(out.String(), log, "LOG"); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	})
}
