package codecache

import (
	"unsafe"

	"tracker/counter/x86"
)

// The edge log: in a logged cache each counted edge also appends a record to the thread's log, from which the
// tracer replays the thread's path. Calls are never on a trace there, so each call and return has a record.

type logRecord struct {
	sp      uint64
	to      fragmentID
	skipped uint32 // the instructions that were left of the trace that the edge leaves
}

const recordSize = int32(unsafe.Sizeof(logRecord{}))

// For the heap, each record also has a function's first three arguments and its result. Any taken branch may be a tail
// call, so none is on a trace. A pair is as large as a record, and has an array of its own, so one index serves all.
var loggedRegisters = [...][2]x86.Reg{{x86.RDI, x86.RSI}, {x86.RDX, rax}}

type registerPair [2]uint64

func (a *Area) arguments(record int) [3]uint64 {
	return [3]uint64{a.registers[0][record][0], a.registers[0][record][1], a.registers[1][record][0]}
}

func (a *Area) result(record int) uint64 { return a.registers[1][record][1] }

// emitLogFull emits the exit that a thread takes when it has written the last record.
func (c *Cache) emitLogFull() {
	c.logFull = c.asm.PC()
	c.asm.Load(rcx, spilledRCX)
	c.emitExitStub(exit{logFull: true})
}

// inLog is a place in the thread's area, moved by the size of the log in rcx.
func inLog(offset int32) x86.Mem { return x86.GSAt(rcx, areaFromGS+offset) }

// emitRecord leaves the flags alone. All other registers must hold the program's values.
func (t *batch) emitRecord(e edge, to fragmentID) {
	a := &t.asm
	a.Store(spilledRCX, rcx)
	a.Load(rcx, logged)
	a.Store(inLog(logAt), rsp)
	a.StoreImm32(inLog(logAt+int32(unsafe.Offsetof(logRecord{}.to))), uint32(to))
	skipped := t.traceAfter(e.from).Instructions
	a.StoreImm32(inLog(logAt+int32(unsafe.Offsetof(logRecord{}.skipped))), uint32(skipped))
	if t.mode == HeapLogged {
		for i, pair := range loggedRegisters {
			a.Store(inLog(int32(registersAt+i*logSize)), pair[0])
			a.Store(inLog(int32(registersAt+i*logSize+8)), pair[1])
		}
	}
	a.Lea(rcx, x86.At(rcx, recordSize))
	a.Store(logged, rcx)
	a.Lea(rcx, x86.At(rcx, -logSize))
	a.JumpIfRCXZero(t.logFull)
	a.Load(rcx, spilledRCX)
}

// fullLogTrap is the state of a thread that is about to start the trace of its last record.
func (c *Cache) fullLogTrap(a *Area) (Trap, error) {
	to := a.log[len(a.log)-1].to
	if to <= 0 || to > c.fragments.last {
		return Trap{}, ErrOverwritten
	}
	return Trap{Addr: uint64(c.blocks.at(c.fragments.at(to).block).addr), Overcount: c.wholeTrace(to)}, nil
}
