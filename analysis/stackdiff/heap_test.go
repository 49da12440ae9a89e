package stackdiff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"tracker/measure"
)

// parseHeap is parse for lines that name only the leaves.
func parseHeap(leaves ...string) *measure.CallTree {
	var lines []string
	for _, leaf := range leaves {
		for i, c := range leaf {
			if c == '/' && !slices.Contains(lines, leaf[:i]) {
				lines = append(lines, leaf[:i])
			}
		}
		lines = append(lines, leaf)
	}
	return parse(lines...)
}

func TestWhoHoldsTheChange(t *testing.T) {
	const base = "main/read/malloc 1 1000"
	for _, c := range []struct {
		name, old, new, changed string
		patch                   *measure.Patch
		want                    string
	}{{
		name: "containers and code without a name allocate for their caller",
		new:  "main/DSEPass::run/fill/?a/llvm::SmallVectorBase<int>::grow_pod/llvm::safe_malloc/malloc 2 50",
		want: "fill:0 malloc DSEPass +50",
	}, {
		name: "changed code is charged for what it calls", changed: "run",
		new: "main/run/clone/malloc 2 50", want: "run:0 malloc  +50",
	}, {
		name: "but not if it is above much of the heap", changed: "main",
		new: "main/run/clone/malloc 2 50", want: "clone:0 malloc  +50",
	}, {
		name: "unless the patch has the call", changed: "main", patch: twoLinesAdded,
		new: "main/run@11/clone/malloc 2 50", want: "main:11 malloc  +50",
	}, {
		name: "a line that only moved cancels", changed: "run", patch: twoLinesAdded,
		old: "main/run/malloc@20 1 30", new: "main/run/malloc@22 1 30",
	}, {
		name: "a changed container between revisions", changed: "llvm::DenseMap<int>::grow", patch: twoLinesAdded,
		new: "main/run/llvm::DenseMap<int>::grow/malloc 2 50", want: "llvm::DenseMap<int>::grow:0 malloc  +50",
	}, {
		name: "a changed container between releases", changed: "llvm::DenseMap<int>::grow",
		new: "main/run/llvm::DenseMap<int>::grow/malloc 2 50", want: "run:0 malloc  +50",
	}, {
		name: "a pass manager hides the pass above it",
		new:  "main/InlinerPass::run/llvm::PassManager<F>::run/?a/malloc 1 5", want: "llvm::PassManager<F>::run:0 malloc  +5",
	}} {
		held := [2]*measure.CallTree{parseHeap(base), parseHeap(base, c.new)}
		if c.old != "" {
			held[0] = parseHeap(base, c.old)
		}
		var got []string
		for holder, change := range HeapChange(held, map[string]bool{c.changed: true}, NewPatch(c.patch)) {
			if change.Bytes != 0 {
				got = append(got, fmt.Sprintf("%s:%d %s %s %+d",
					holder.Function, holder.Line.Number, holder.Allocator, holder.Pass, change.Bytes))
			}
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
