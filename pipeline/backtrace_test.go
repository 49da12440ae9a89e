package pipeline

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"tracker/counter"
	"tracker/pipeline/toolchain"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestABareFrameIsNamedAfterItsFunction(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "tool")
	llvmtest.Run(t, "static void hidden(void) {} int main(void) { hidden(); }", "gcc", "-x", "c", "-", "-fPIE", "-pie", "-o", program)
	var address uint64
	for line := range strings.Lines(llvmtest.Run(t, "", "nm", program)) {
		if strings.HasSuffix(line, " hidden\n") {
			fmt.Sscanf(line, "%x", &address)
		}
	}
	frame := fmt.Sprintf("%s/tool(+%#x)[0x1234]", counter.IsolatedDir, address+2)
	named := (&Runner{workDir: &toolchain.WorkDir{Path: dir}}).symbolize("libc.so.6(abort+0xd3)[0x99]\n" + frame + "\n" + counter.IsolatedDir + "/gone(+0x1)[0x1]")
	if !strings.HasSuffix(named, frame+" hidden\n"+counter.IsolatedDir+"/gone(+0x1)[0x1]") || crashSite(named) != "hidden" {
		t.Errorf("got %q", named)
	}
}
