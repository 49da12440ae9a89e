package stress

import (
	"fmt"
	"slices"

	"github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"
)

// dseChain links heap cells into a list. Unless the function returns the list,
// a link is dead once the link to its own cell is gone. DSE visits blocks first
// to last, so with the root's link last each iteration kills one link. That link
// is always next to the return, so within -dse-memoryssa-scanlimit.
func dseChain(m *ir.Module, n int, control bool) {
	malloc := m.NewFunc("malloc", types.I8Ptr, ir.NewParam("", types.I64))
	malloc.ReturnAttrs = []ir.ReturnAttribute{enum.ReturnAttrNoAlias}
	b := m.NewFunc("dse_chain", types.I8Ptr).NewBlock("")

	type link struct{ field, next value.Value }
	links := make([]link, n)
	root := b.NewCall(malloc, i64(8))
	for i, cell := 0, root; i < n; i++ {
		field := b.NewBitCast(cell, types.NewPointer(types.I8Ptr))
		cell = b.NewCall(malloc, i64(8))
		links[i] = link{field, cell}
	}
	for _, link := range slices.Backward(links) {
		b = fallThrough(b)
		b.NewStore(link.next, link.field)
	}
	if control {
		b.NewRet(root)
	} else {
		b.NewRet(constant.NewNull(types.I8Ptr))
	}
}

// licmLoops stores to a cell on some iterations of each loop. LICM may keep the cell
// in a register only if no other thread can see it while the loop runs.
func licmLoops(m *ir.Module, n int, control bool) {
	cellParam := ir.NewParam("", types.I32Ptr)
	if control {
		cellParam.Attrs = []ir.ParamAttribute{enum.ParamAttrNoCapture}
	}
	use := m.NewFunc("use", types.Void, cellParam)
	rounds, wanted := ir.NewParam("rounds", types.I32), ir.NewParam("wanted", types.I32)
	b := m.NewFunc("licm_loops", types.Void, rounds, wanted).NewBlock("")

	cells := allocas(b, n)
	for _, cell := range cells {
		b = loop(b, rounds, func(b *ir.Block, round value.Value) *ir.Block {
			return ifThen(b, b.NewICmp(enum.IPredEQ, round, wanted), func(b *ir.Block) { b.NewStore(round, cell) })
		})
	}
	for _, cell := range cells {
		b.NewCall(use, cell)
	}
	b.NewRet(nil)
}

// attributorHops passes the address of a pair's second field through n slots,
// writes through it, and returns the field. The slots are internal globals,
// which the Attributor follows and SROA leaves. It cannot follow external ones.
func attributorHops(m *ir.Module, n int, control bool) {
	b := m.NewFunc("attributor_hops", types.I32).NewBlock("")
	pairType := types.NewArray(2, types.I32)
	pair := b.NewAlloca(pairType)
	first := b.NewGetElementPtr(pairType, pair, i64(0), i64(0))
	second := b.NewGetElementPtr(pairType, pair, i64(0), i64(1))

	var pointer value.Value = second
	for i := range n {
		slot := m.NewGlobalDef(fmt.Sprint("slot", i), constant.NewUndef(types.I32Ptr))
		if !control {
			slot.Linkage = enum.LinkageInternal
		}
		b.NewStore(pointer, slot)
		b.NewStore(i32(i), first) // or EarlyCSE would forward the pointer
		pointer = b.NewLoad(types.I32Ptr, slot)
	}
	b.NewStore(i32(7), pointer)
	b.NewRet(b.NewLoad(types.I32, second))
}

// unswitchExits has a loop with n exits that store and then meet. They all lie
// on one side of the invariant branch, so unswitching duplicates none of them
// and stays under -unswitch-threshold at any size.
func unswitchExits(m *ir.Module, n int, control bool) {
	state := m.NewGlobalDef("state", i32(0))
	poll := m.NewFunc("poll", types.I1, ir.NewParam("", types.I32))
	rounds, mode := ir.NewParam("rounds", types.I32), ir.NewParam("mode", types.I32)
	f := m.NewFunc("unswitch_exits", types.Void, rounds, mode)
	entry, done := f.NewBlock(""), f.NewBlock("")
	invariant := entry.NewICmp(enum.IPredEQ, mode, i32(0))

	loop(entry, rounds, func(header *ir.Block, round value.Value) *ir.Block {
		variant := header.NewICmp(enum.IPredEQ, mode, round)
		condition := invariant
		if control {
			condition = variant
		}
		b, latch := f.NewBlock(""), f.NewBlock("")
		header.NewCondBr(condition, b, latch)
		for i := range n {
			exit, next := f.NewBlock(""), f.NewBlock("")
			b.NewCondBr(b.NewCall(poll, i32(i)), exit, next)
			exit.NewStore(i32(i), state)
			exit.NewBr(done)
			b = next
		}
		b.NewBr(latch)
		return latch
	}).NewBr(done)
	done.NewRet(nil)
}

// phiRing feeds each phi from the next through two operations. A NewGVN that
// takes phi(undef, x) for x even in a cycle never reaches a fixed point.
func phiRing(m *ir.Module, n int, control bool) {
	again := ir.NewParam("again", types.I1)
	entry := m.NewFunc("phi_ring", types.I32, again).NewBlock("")
	var start value.Value = constant.NewUndef(types.I32)
	if control {
		start = i32(0)
	}
	body := fallThrough(entry)
	phis := make([]*ir.InstPhi, n)
	for i := range phis {
		phis[i] = body.NewPhi(ir.NewIncoming(start, entry))
	}
	var last value.Value
	for i, phi := range phis {
		last = body.NewAdd(body.NewAnd(phi, i32(255)), i32(i+1))
		previous := phis[(i+n-1)%n]
		previous.Incs = append(previous.Incs, ir.NewIncoming(last, body))
	}
	exit := body.Parent.NewBlock("")
	body.NewCondBr(again, body, exit)
	exit.NewRet(last)
}
