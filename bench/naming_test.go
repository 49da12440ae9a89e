package bench

import (
	"debug/elf"
	"encoding/hex"
	"os/exec"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

// A debugExecutor has a folder of debug files of its own.
type debugExecutor struct {
	*fakeExecutor
	folder string
}

func (d debugExecutor) DebugFolder() string { return d.folder }

// installDebugFile gives a file's build ID some symbols.
func installDebugFile(t *testing.T, folder, path string) {
	file, err := elf.Open(path)
	llvmtest.Must(t, err)
	defer file.Close()
	note, err := file.Section(".note.gnu.build-id").Data()
	llvmtest.Must(t, err)
	id := hex.EncodeToString(note[16:])
	debug := llvmtest.Write(t, folder, ".build-id/"+id[:2]+"/"+id[2:]+".debug", "")
	source := llvmtest.Write(t, t.TempDir(), "debug.c", "int main() {}")
	llvmtest.Must(t, exec.Command("gcc", "-Wl,--build-id=0x"+id, source, "-o", debug).Run())
}

func TestADebugFileHasBothSidesProfiledAgain(t *testing.T) {
	p := newPlannerTest(t)
	folder := t.TempDir()
	p.bench.Executor = debugExecutor{p.fakeExecutor, folder}
	p.request.Explain = ExplainMoved
	before := p.expect(append(firstRun, "tracing new large,small", "tracing old large,small")...)

	source, err := p.bench.Toolchains.Resolve(t.Context(), p.request.From)
	llvmtest.Must(t, err)
	tools, err := p.bench.Toolchains.Get(t.Context(), source, p.request.Needs())
	llvmtest.Must(t, err)
	installDebugFile(t, folder, tools.Loaders(p.request.Needs())[0])

	after := p.expect("recounting old large,small", "recounting new large,small", "recounting old large,small")
	if after.From.Key != before.From.Key || len(after.Profiles) != 1 || !after.To.Naming.Stripped["ld.so"] {
		t.Errorf("got %d profiles under %v", len(after.Profiles), after.To.ProfileKey())
	}
	p.expect()
}
