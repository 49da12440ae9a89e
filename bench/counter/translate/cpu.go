//go:build linux && amd64

package translate

import (
	"tracker/bench/counter/x86"
)

// Programs are shown an x86-64-v2 CPU, which every host has, whatever the host
// is: glibc and LLVM choose their code by features and cache sizes. It calls
// itself an AMD, whose caches glibc learns with the fewest questions.
const (
	baselineFeatures  = 0x078b_fbff // up to SSE2
	baselineFeatures2 = 0x0098_2201 // SSE3, SSSE3, CX16, SSE4.1, SSE4.2, POPCNT
)

// cpuid gives eax, ebx, ecx and edx.
func cpuid(leaf uint32) [4]uint32 {
	const auth, enti, cAMD = 0x6874_7541, 0x6974_6e65, 0x444d_4163
	const lineAndWays = 0x140
	switch leaf {
	case 0:
		return [4]uint32{1, auth, cAMD, enti}
	case 1:
		return [4]uint32{0x0010_0f00, 0x0001_0800, baselineFeatures2, baselineFeatures}
	case 0x8000_0000:
		return [4]uint32{0x8000_0006, auth, cAMD, enti}
	case 0x8000_0001: // LAHF; SYSCALL, NX, long mode
		return [4]uint32{0x0010_0f00, 0, 1, 1<<11 | 1<<20 | 1<<29}
	case 0x8000_0005: // 32 KiB each of data and code
		return [4]uint32{0, 0, 32<<24 | 8<<16 | lineAndWays, 32<<24 | 8<<16 | lineAndWays}
	case 0x8000_0006: // 512 KiB at the second level, 8 MiB at the third
		return [4]uint32{0, 0, 512<<16 | 6<<12 | lineAndWays, 16<<18 | 8<<12 | lineAndWays}
	}
	return [4]uint32{}
}

// emulate performs the instruction at rip, which asks about the
// machine. It refuses one that can neither be answered nor run.
func (t *task) emulate(inst x86.Inst) error {
	r := &t.regs
	switch inst.Kind {
	case x86.CPUID:
		answer := cpuid(uint32(r.Rax))
		r.Rax, r.Rbx, r.Rcx, r.Rdx = uint64(answer[0]), uint64(answer[1]), uint64(answer[2]), uint64(answer[3])
	case x86.XGETBV:
		r.Rax, r.Rdx = 3, 0 // x87 and SSE state
	case x86.RDTSCP:
		r.Rcx = 0
		fallthrough
	case x86.RDTSC:
		cycles := uint64(t.now())
		r.Rax, r.Rdx = uint64(uint32(cycles)), cycles>>32
	case x86.UsesGS:
		return errUsesGS
	case x86.LeavesMode:
		return refuse(useAnother, "it runs 32-bit code or a 32-bit system call, at %s", t.describe(r.Rip))
	case x86.Unpinnable:
		return refuse("build it without them, or "+usePerf,
			"it uses rdrand, rdseed or a hardware transaction, at %s, which no two runs repeat", t.describe(r.Rip))
	default:
		return refuse("build it for an older CPU, or "+usePerf,
			"the counter does not know the instruction at %s", t.describe(r.Rip))
	}
	r.Rip += uint64(inst.Len)
	return nil
}
