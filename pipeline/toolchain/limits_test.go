package toolchain

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
	"tracker/store/cache"
)

func TestABuildIsStoppedOnlyPastALimit(t *testing.T) {
	defer func(idle time.Duration, log int64) { maxIdleTime, maxLog = idle, log }(maxIdleTime, maxLog)
	maxIdleTime, maxLog = time.Second, 1<<20
	data, err := store.Open(t.TempDir())
	llvmtest.Must(t, err)
	defer data.Close()
	for script, want := range map[string]string{
		"echo started; sleep 600": "printed nothing and used no CPU for 1s",
		"yes":                     "printed more than 1 MiB",
		"for i in $(seq 15); do echo .; sleep 0.1; done; echo done": "done",
		"timeout 1.5 sh -c 'while :; do :; done'; echo done":        "done",
	} {
		log := data.Path(cache.LogsDir, measure.Hash(script))
		p := &Provider{Data: data}
		llvmtest.Must(t, p.startLog(log))
		status, err := p.runLogged(t.Context(), &exec.Cmd{Args: []string{"sh", "-c", script}, Dir: t.TempDir()}, log)
		llvmtest.Must(t, err)
		info, err := os.Stat(log)
		llvmtest.Must(t, err)
		if last := LogTail(log, 1); !strings.Contains(last, want) || (status == 0) != (want == "done") || info.Size() > maxLog+200 {
			t.Errorf("%s: status %d, and a log of %d bytes that ends %q", script, status, info.Size(), last)
		}
	}
}
