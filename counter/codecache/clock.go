package codecache

import "tracker/counter/x86"

// The instruction clock: in a clocked cache each counted edge also adds its weight to Header.Total, and translated
// code emulates clock_gettime and getrusage inline, at one microsecond for each instruction. That code may clobber
// rcx and r11, as the kernel would. Wherever it can fault, the other registers hold the program's values.

const (
	clockGetTime = 228
	getRUsage    = 98
	rusageSize   = 144
)

// UsageTick is how many microseconds of system time each getrusage takes.
const UsageTick = 100

// emitClock emits the inline system calls, before a block that is one syscall instruction.
func (t *batch) emitClock(id fragmentID) {
	a := &t.asm
	executed := func() {
		a.Load(rax, total)
		a.Add(rax, totalBefore)
	}
	t.mapTransit(id)
	timeDone := t.emitInlineSyscall(clockGetTime, func() { t.emitTime(executed, 1000, 0) })
	usageDone := t.emitInlineSyscall(getRUsage, func() {
		t.emitTime(executed, 1, 0)
		t.emitTime(func() { a.Load(rax, systemTime) }, 1, 16)
		a.MoveImm(rcx, 0)
		for at := int32(32); at < rusageSize; at += 8 {
			a.Store(x86.At(x86.RSI, at), rcx)
		}
		a.Load(rcx, systemTime)
		a.Lea(rcx, x86.At(rcx, UsageTick))
		a.Store(systemTime, rcx)
	})
	afterSyscall := a.PC() + uint32(t.blocks.at(t.fragments.at(id).block).size)
	a.Patch(timeDone, afterSyscall)
	a.Patch(usageDone, afterSyscall)
}

// emitInlineSyscall emulates one system call, and returns the jump that must skip the real one.
func (t *batch) emitInlineSyscall(number int32, emitResult func()) x86.Site {
	a := &t.asm
	a.Lea32(rcx, x86.At(rax, -number))
	otherCall := a.JumpUnlessRCXZero()
	emitResult()
	a.MoveImm(rax, 0)
	done := a.Jump(0)
	a.Patch(otherCall, a.PC())
	return done
}

// emitTime stores microseconds as seconds and a fraction, in the call's second argument.
func (t *batch) emitTime(loadRAX func(), unitsPerMicrosecond uint32, offset int32) {
	a := &t.asm
	a.Store(spilledRAX, rax)
	a.FlagsToRAX()
	a.Store(spilledFlags, rax)
	a.Move(x86.R11, x86.RDX)
	loadRAX()
	a.MoveImm(x86.RDX, 0)
	a.MoveImm(rcx, 1e6)
	a.Divide(rcx)
	a.Multiply(rcx, x86.RDX, unitsPerMicrosecond)
	a.Move(x86.RDX, x86.R11)
	a.Move(x86.R11, rax)
	a.Load(rax, spilledFlags)
	a.FlagsFromRAX()
	a.Load(rax, spilledRAX)
	a.Store(x86.At(x86.RSI, offset), x86.R11)
	a.Store(x86.At(x86.RSI, offset+8), rcx)
}
