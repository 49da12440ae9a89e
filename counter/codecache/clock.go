package codecache

import "tracker/counter/x86"

// In a clocked cache each door also adds its weight to the thread's Total, and
// translated code answers the two calls that timers make, a microsecond for each
// instruction. It may use rcx and r11, as the kernel would. Wherever it can
// fault, the other registers are as the program left them.

const (
	clockGetTime = 228
	getRUsage    = 98
	rusageSize   = 144
)

// UsageTick is how many microseconds of system time each getrusage takes.
const UsageTick = 100

// Clocked reports whether the cache's code keeps Header.Total.
func (c *Cache) Clocked() bool { return c.clocked }

// emitClock goes before a block that is one system call.
func (t *batch) emitClock(id fragmentID) {
	a := &t.asm
	executed := func() { a.Load(rax, total); a.Add(rax, totalBefore) }
	t.mapTransit(id)
	toldTime := t.emitInlineSyscall(clockGetTime, func() { t.emitTime(executed, 1000, 0) })
	toldUsage := t.emitInlineSyscall(getRUsage, func() {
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
	a.Patch(toldTime, afterSyscall)
	a.Patch(toldUsage, afterSyscall)
}

// emitInlineSyscall gives the jump that is taken when the call has been answered.
func (t *batch) emitInlineSyscall(number int32, emitResult func()) x86.Site {
	a := &t.asm
	a.Lea32(rcx, x86.At(rax, -number))
	otherCall := a.JumpUnlessRCXZero()
	emitResult()
	a.MoveImm(rax, 0)
	answered := a.Jump(0)
	a.Patch(otherCall, a.PC())
	return answered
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
