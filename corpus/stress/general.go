package stress

import (
	"fmt"

	"github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"
)

// These families call an unknown function or write through a parameter, so
// that a whole pipeline cannot fold them away in its first passes.

func unknownFunction(m *ir.Module) *ir.Func {
	return m.NewFunc("unknown", types.I32, ir.NewParam("", types.I32))
}

func manyBlocks(m *ir.Module, n int) {
	unknown, seed := unknownFunction(m), ir.NewParam("seed", types.I32)
	b := m.NewFunc("many_blocks", types.I32, seed).NewBlock("")
	var current value.Value = seed
	for i := range n {
		skipped := ir.NewIncoming(current, b)
		var taken *ir.Incoming
		b = ifThen(b, b.NewICmp(enum.IPredSGT, b.NewCall(unknown, current), i32(i)), func(b *ir.Block) {
			taken = ir.NewIncoming(b.NewCall(unknown, i32(i)), b)
		})
		current = b.NewPhi(skipped, taken)
	}
	b.NewRet(current)
}

func wideSwitch(m *ir.Module, n int) {
	unknown, key := unknownFunction(m), ir.NewParam("key", types.I32)
	f := m.NewFunc("wide_switch", types.I32, key)
	entry, join := f.NewBlock(""), f.NewBlock("")
	dispatch := entry.NewSwitch(key, join)
	result := join.NewPhi(ir.NewIncoming(key, entry))
	for i := range n {
		b := f.NewBlock("")
		dispatch.Cases = append(dispatch.Cases, ir.NewCase(i32(3*i), b))
		// Cases that differ are not merged into one call and a table.
		result.Incs = append(result.Incs, ir.NewIncoming(mix(b, i, b.NewCall(unknown, i32(i)), i32(2*i+3)), b))
		b.NewBr(join)
	}
	join.NewRet(result)
}

func deepLoops(m *ir.Module, n int) {
	unknown, rounds := unknownFunction(m), ir.NewParam("rounds", types.I32)
	var nest func(b *ir.Block, depth int) *ir.Block
	nest = func(b *ir.Block, depth int) *ir.Block {
		if depth == n {
			return b
		}
		return loop(b, rounds, func(b *ir.Block, round value.Value) *ir.Block {
			b.NewCall(unknown, round)
			return nest(b, depth+1)
		})
	}
	nest(m.NewFunc("deep_loops", types.Void, rounds).NewBlock(""), 0).NewRet(nil)
}

func callChain(m *ir.Module, n int) {
	unknown := unknownFunction(m)
	callee := unknown
	for i := range n {
		x := ir.NewParam("x", types.I32)
		f := m.NewFunc(fmt.Sprint("call_chain", i), types.I32, x)
		if i < n-1 {
			f.Linkage = enum.LinkageInternal
		}
		b := f.NewBlock("")
		b.NewRet(mix(b, i, b.NewCall(callee, b.NewCall(unknown, x)), x))
		callee = f
	}
}

func manyAllocas(m *ir.Module, n int) {
	use, seed := m.NewFunc("use", types.Void, ir.NewParam("", types.I32Ptr)), ir.NewParam("seed", types.I32)
	b := m.NewFunc("many_allocas", types.I32, seed).NewBlock("")
	slots := allocas(b, n)
	for i, slot := range slots {
		b.NewStore(b.NewMul(seed, i32(i+2)), slot)
		if i%2 == 0 {
			b.NewCall(use, slot)
		}
	}
	var sum value.Value = seed
	for i, slot := range slots {
		sum = mix(b, i, sum, b.NewLoad(types.I32, slot))
	}
	b.NewRet(sum)
}

func longBlock(m *ir.Module, n int) {
	in, out := ir.NewParam("in", types.I32Ptr), ir.NewParam("out", types.I32Ptr)
	b := m.NewFunc("long_block", types.Void, in, out).NewBlock("")
	var sum value.Value = i32(1)
	for i := range n {
		sum = mix(b, i, sum, b.NewLoad(types.I32, b.NewGetElementPtr(types.I32, in, i64(i))))
		b.NewStore(sum, b.NewGetElementPtr(types.I32, out, i64(i)))
	}
	b.NewRet(nil)
}

// mix combines two values by an operation that changes with i.
func mix(b *ir.Block, i int, x, y value.Value) value.Value {
	switch i % 3 {
	case 0:
		return b.NewAdd(x, y)
	case 1:
		return b.NewXor(x, y)
	}
	return b.NewMul(x, y)
}
