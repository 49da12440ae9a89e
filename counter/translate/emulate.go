//go:build linux && amd64

package translate

import "tracker/counter/x86"

// emulate performs the instruction at rip, which queries the CPU, or else refuses it.
func (t *task) emulate(inst x86.Inst) error {
	r := &t.regs
	switch inst.Kind {
	case x86.CPUID:
		id := t.run.model.cpuid(uint32(r.Rax), uint32(r.Rcx))
		r.Rax, r.Rbx, r.Rcx, r.Rdx = uint64(id[0]), uint64(id[1]), uint64(id[2]), uint64(id[3])
	case x86.XGETBV:
		r.Rax, r.Rdx = uint64(t.run.model.xcr0()), 0
	case x86.RDTSCP:
		r.Rcx = 0
		fallthrough
	case x86.RDTSC:
		cycles := uint64(t.now())
		r.Rax, r.Rdx = uint64(uint32(cycles)), cycles>>32
	case x86.UsesGS:
		return errUsesGS
	case x86.ModeSwitch:
		return refuse(useAnother, "it runs 32-bit code or a 32-bit system call, at %s", t.describe(r.Rip))
	case x86.Nondeterministic:
		return refuse("build it without them, or "+usePerf,
			"it uses rdrand, rdseed or a hardware transaction, at %s, which no two runs repeat", t.describe(r.Rip))
	default:
		return refuse("build it for an older CPU, or "+usePerf,
			"the counter does not know the instruction at %s", t.describe(r.Rip))
	}
	r.Rip += uint64(inst.Len)
	return nil
}
