//go:build linux && amd64

package translate

import (
	"errors"

	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"
)

// A cpuModel is the CPU that programs see, whatever the host is: libraries choose their code by CPU features and
// cache sizes. A model has the features of one x86-64 level. Its vendor is AMD, whose cache sizes glibc learns
// with the fewest cpuid calls.
type cpuModel int

const (
	v2 cpuModel = 2
	v3 cpuModel = 3
)

// identity names all that a program sees: the CPU, the addresses, the random bytes and the system call rules.
// Raise its version when any of them changes.
func (m cpuModel) identity() string {
	if m == v3 {
		return "x86-64-v3/1"
	}
	return "x86-64-v2/1"
}

const (
	baselineFeatures = 0x078b_fbff // up to SSE2
	v2Features       = 0x0098_2201 // SSE3, SSSE3, CX16, SSE4.1, SSE4.2, POPCNT
	v3Features       = 0x3c40_1000 // FMA, MOVBE, XSAVE, OSXSAVE, AVX, F16C

	// maxXSaveSize fits the registers of any host. Signal frames and xsave store the host's registers, not the model's.
	maxXSaveSize = 12 << 10
)

// cpuid returns eax, ebx, ecx and edx.
func (m cpuModel) cpuid(leaf, subleaf uint32) [4]uint32 {
	regs := v2CPUID(leaf)
	if m == v2 {
		return regs
	}
	const stateLeaf = 0xd
	switch {
	case leaf == 0:
		regs[0] = stateLeaf
	case leaf == 1:
		regs[2] |= v3Features
	case leaf == 7 && subleaf == 0: // BMI1, AVX2, BMI2
		regs[1] = 1<<3 | 1<<5 | 1<<8
	case leaf == stateLeaf && subleaf == 0:
		// glibc sizes a buffer by this, and asks xsave for the AVX-512 and AMX registers too.
		regs = [4]uint32{m.xcr0(), maxXSaveSize, maxXSaveSize, 0}
	case leaf == stateLeaf && subleaf == 2: // the size and offset of the AVX state
		regs = [4]uint32{256, 576, 0, 0}
	case leaf == 0x8000_0001: // LZCNT
		regs[2] |= 1 << 5
	}
	return regs
}

func v2CPUID(leaf uint32) [4]uint32 {
	const auth, enti, cAMD = 0x6874_7541, 0x6974_6e65, 0x444d_4163
	const lineAndWays = 0x140
	switch leaf {
	case 0:
		return [4]uint32{1, auth, cAMD, enti}
	case 1:
		return [4]uint32{0x0010_0f00, 0x0001_0800, v2Features, baselineFeatures}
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

// xcr0 is what xgetbv returns.
func (m cpuModel) xcr0() uint32 {
	const x87, sse, avx = 1, 2, 4
	if m == v3 {
		return x87 | sse | avx
	}
	return x87 | sse
}

// checkHost makes sure that the host can run all that the model offers.
func (m cpuModel) checkHost() error {
	const remedy = ": give this virtual machine the host's CPU model"
	x := cpu.X86
	switch {
	case !x.HasSSE42 || !x.HasSSSE3 || !x.HasPOPCNT || !x.HasCX16:
		return errors.New("the translate counter needs an x86-64-v2 CPU (SSE4.2)" + remedy)
	case m == v2:
		return nil
	case !x.HasAVX2 || !x.HasBMI1 || !x.HasBMI2 || !x.HasFMA: // every CPU with these has F16C, LZCNT and MOVBE
		return errors.New("the translate-v3 counter needs an x86-64-v3 CPU (AVX2, BMI2, FMA)" + remedy)
	case hostSignalFrame() > maxXSaveSize:
		return errors.New("this CPU has more registers than the translate-v3 counter has room for: " + usePerf)
	}
	return nil
}

// hostSignalFrame is 0 before Linux 5.14, which enables no registers that would not fit.
func hostSignalFrame() uintptr {
	aux, _ := unix.Auxv()
	for _, entry := range aux {
		if entry[0] == atMinsigstksz {
			return entry[1]
		}
	}
	return 0
}
