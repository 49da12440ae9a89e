//go:build linux && amd64

package translate

import (
	"os"
	"testing"

	"tracker/counter"
	"tracker/counter/codecache"
	"tracker/counter/ptrace"
	"tracker/counter/symbols"
	"tracker/counter/x86"
	"tracker/measure"
)

// A steppedProfile is a stepper that looks up the function of every instruction.
type steppedProfile struct {
	stepper
	test      *testing.T
	functions map[measure.Symbol]measure.Function
	files     map[codecache.FileID]*symbols.File
	jumped    map[*task]measure.Symbol // where the last instruction was, if it led on by itself
	// visit, if set, is told of each instruction after it has run.
	visit func(*task, symbols.Extent)
}

func profileByStepping(t *testing.T, m cpuModel, visit func(*task, symbols.Extent), args ...string) (uint64, *steppedProfile) {
	p := &steppedProfile{
		test: t, visit: visit, functions: map[measure.Symbol]measure.Function{},
		files: map[codecache.FileID]*symbols.File{}, jumped: map[*task]measure.Symbol{},
	}
	c := translatingAs(t, m, eager).Stepper()
	c.newEngine = func(*pool) engine { return p }
	return count(t, c, args...).Instructions, p
}

func (p *steppedProfile) handleStop(t *task, stop ptrace.Stop, signal ptrace.SignalInfo) (bool, error) {
	defer p.note(t, t.stepping.from, t.counted)
	return p.stepper.handleStop(t, stop, signal)
}

func (p *steppedProfile) resumeMode(t *task) (ptrace.ResumeMode, error) {
	defer p.note(t, t.regs.Rip, t.counted)
	return p.stepper.resumeMode(t)
}

func (p *steppedProfile) note(t *task, addr, before uint64) {
	if t.counted == before {
		return
	}
	segment, _ := t.space.codeAt(addr)
	if p.files[segment.File] == nil {
		path, file, err := t.openSegment(segment)
		if file == nil {
			p.test.Errorf("no file at %#x: %v", addr, err)
			return
		}
		p.test.Cleanup(func() { file.Close() })
		p.files[segment.File] = symbols.Read(path, file)
	}
	extent := p.files[segment.File].At(addr - segment.Start + segment.Offset)
	if p.visit != nil {
		p.visit(t, extent)
	}
	f := p.functions[extent.Symbol]
	f.Symbol, f.Instructions = extent.Symbol, f.Instructions+t.counted-before
	if extent.Entry && p.jumped[t] != extent.Symbol {
		f.Calls++
	}
	p.functions[extent.Symbol] = f
	delete(p.jumped, t)
	switch t.stepping.inst.Kind {
	case x86.Plain, x86.Jump, x86.Branch, x86.RCXBranch:
		p.jumped[t] = extent.Symbol
	}
}

func checkFunctions(t *testing.T, got []measure.Function, want map[measure.Symbol]measure.Function) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("got %d functions, want %d", len(got), len(want))
	}
	for _, f := range got {
		if f != want[f.Symbol] {
			t.Errorf("got %+v, want %+v", f, want[f.Symbol])
		}
	}
}

func named(t *testing.T, functions []measure.Function, name string) measure.Function {
	t.Helper()
	for _, f := range functions {
		if f.Name == name {
			return f
		}
	}
	t.Fatalf("%s is not among %d functions", name, len(functions))
	return measure.Function{}
}

func TestKnownProfile(t *testing.T) {
	functions := countAs(t, translating(t, eager), counter.Command{Profile: true}, compile(t, "functions.s")).functions
	want := map[string][2]uint64{
		"_start": {35, 1}, "spin": {70, 10}, "first": {40, 10}, "second": {20, 10}, "(no symbol) in program": {20, 0},
	}
	for name, cost := range want {
		if f := named(t, functions, name); [2]uint64{f.Instructions, f.Calls} != cost {
			t.Errorf("got %+v, want %v instructions and calls", f, cost)
		}
	}
	if len(functions) != len(want) {
		t.Errorf("got %+v", functions)
	}
}

func TestProfileOfOpt(t *testing.T) {
	c, file := translating(t, eager), t.TempDir()+"/in.ll"
	if err := os.WriteFile(file, []byte("define void @a() {\n ret void\n}\ndefine void @b() {\n ret void\n}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{installedOpt(t), "-passes=dse", "-disable-output", file}
	plain, profiled := count(t, c, args...), countAs(t, c, counter.Command{Profile: true}, args...)
	if profiled.outcome != plain {
		t.Errorf("got %+v with a profile, and %+v without", profiled.outcome, plain)
	}
	if f := named(t, profiled.functions, "llvm::DSEPass::run"); f.Calls != 2 || f.Code == 0 {
		t.Errorf("got %+v, want a call for each function", f)
	}
	for _, name := range []string{
		"(no symbol) in libLLVM, called by llvm::DSEPass::run", "(PLT stubs) in libLLVM", "malloc",
	} {
		named(t, profiled.functions, name)
	}
}
