package stress

import (
	"github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"
)

func i32(n int) *constant.Int { return constant.NewInt(types.I32, int64(n)) }
func i64(n int) *constant.Int { return constant.NewInt(types.I64, int64(n)) }

func allocas(b *ir.Block, n int) []value.Value {
	slots := make([]value.Value, n)
	for i := range slots {
		slots[i] = b.NewAlloca(types.I32)
	}
	return slots
}

// The functions below end the block that they are given, and return the
// unterminated block in which the code continues.

func fallThrough(b *ir.Block) *ir.Block {
	next := b.Parent.NewBlock("")
	b.NewBr(next)
	return next
}

func ifThen(b *ir.Block, condition value.Value, then func(*ir.Block)) *ir.Block {
	taken := b.Parent.NewBlock("")
	then(taken)
	join := fallThrough(taken)
	b.NewCondBr(condition, taken, join)
	return join
}

// loop is a do-while loop that runs body rounds times.
func loop(b *ir.Block, rounds value.Value, body func(header *ir.Block, round value.Value) *ir.Block) *ir.Block {
	header := fallThrough(b)
	round := header.NewPhi(ir.NewIncoming(i32(0), b))
	latch := body(header, round)
	next := latch.NewAdd(round, i32(1))
	round.Incs = append(round.Incs, ir.NewIncoming(next, latch))
	exit := b.Parent.NewBlock("")
	latch.NewCondBr(latch.NewICmp(enum.IPredULT, next, rounds), header, exit)
	return exit
}
