//go:build linux && amd64

package translate

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"tracker/counter/codecache"
	"tracker/measure"
)

// interrupted holds the instructions that were counted but cannot be attributed to a function.
var interrupted = measure.Symbol{Name: "(interrupted)"}

// A profile gathers the functions of a run's threads.
type profile struct {
	functions []measure.Function
	index     map[measure.Symbol]int // built lazily: most runs have one thread

	allocations    uint64
	lacksAllocator bool // in some process
}

func (p *profile) add(functions ...measure.Function) {
	if p.functions == nil {
		p.functions = functions
		return
	}
	if p.index == nil {
		p.index = make(map[measure.Symbol]int, len(p.functions))
		for i, f := range p.functions {
			p.index[f.Symbol] = i
		}
	}
	for _, f := range functions {
		if i, known := p.index[f.Symbol]; known {
			p.functions[i].Instructions += f.Instructions
			p.functions[i].Calls += f.Calls
		} else {
			p.index[f.Symbol] = len(p.functions)
			p.functions = append(p.functions, f)
		}
	}
}

// reconciled returns functions that add up to total. They already do, unless a thread was killed before the tracer
// could see where it was.
func (p *profile) reconciled(total uint64) []measure.Function {
	functions := slices.DeleteFunc(p.functions, func(f measure.Function) bool { return int64(f.Instructions) <= 0 })
	missing := int64(total)
	for i, f := range functions {
		functions[i].Calls = uint64(max(int64(f.Calls), 0))
		missing -= int64(f.Instructions)
	}
	if missing > 0 {
		return append(functions, measure.Function{Symbol: interrupted, Instructions: uint64(missing)})
	}
	if missing < 0 && len(functions) > 0 {
		slices.SortFunc(functions, func(a, b measure.Function) int { return cmp.Compare(b.Instructions, a.Instructions) })
		functions[0].Instructions -= uint64(-missing)
	}
	return functions
}

// subtract takes back instructions that were counted in advance and will not run.
func (t *task) subtract(over codecache.Overcount) {
	t.counted -= over.Instructions
	t.replay(over)
	if t.run.profile != nil && over.Instructions != 0 {
		t.translation.overcounts[over]++
	}
}

// replay brings the thread's shadow stack up to date, if it has one.
func (t *task) replay(over codecache.Overcount) {
	if t.shadow.Heap != nil {
		t.replayHeap(over)
	} else if t.shadow.Stack != nil {
		t.space.cache.Replay(t.translation.area, over, t.shadow)
	}
}

// openSegment opens the file that a segment maps. The file is nil if it has since been replaced or deleted.
func (t *task) openSegment(segment codecache.Segment) (path string, file *os.File, err error) {
	if image := t.space.imageAt(segment); image != nil {
		return image.openOriginal()
	}
	r, err := t.vmaAt(segment.Start)
	path = strings.TrimSuffix(r.path, " (deleted)")
	for _, link := range []string{t.ProcPath("exe"), t.ProcPath("root") + path} {
		if id, _ := fileID(link); id == segment.File && file == nil {
			file, _ = os.Open(link)
		}
	}
	return path, file, err
}
