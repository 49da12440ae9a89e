//go:build linux && amd64

package translate

import (
	"context"
	"errors"

	"tracker/counter"
	"tracker/counter/codecache"
	"tracker/counter/ptrace"
	"tracker/counter/symbols"
)

// A Counter counts by translation, or by single-stepping if it comes from Stepper.
type Counter struct {
	name      string
	model     cpuModel
	pool      *pool
	newEngine func(*pool) engine

	hugePagesUnasked func() bool
}

// New makes the translating counter. It does nothing until the first Count.
func New() (*Counter, error) { return newTranslating(v2, codecache.DefaultLimits) }

// NewV3 is New for programs that need an x86-64-v3 CPU.
func NewV3() (*Counter, error) { return newTranslating(v3, codecache.DefaultLimits) }

func newTranslating(m cpuModel, limits codecache.Limits) (*Counter, error) {
	name := Name
	if m == v3 {
		name = NameV3
	}
	newEngine := func(p *pool) engine { return &translator{pool: p} }
	return &Counter{name, m, &pool{limits: limits, largeCode: largeCode}, newEngine, hugePagesUnasked}, m.checkHost()
}

const stepperName = "single-step"

// Stepper makes a counter that shows programs the same machine, but single-steps their original code. It is some
// 100,000 times slower, and serves as the reference for c.
func (c *Counter) Stepper() *Counter {
	return &Counter{stepperName, c.model, new(pool), func(*pool) engine { return stepper{} }, c.hugePagesUnasked}
}

func (c *Counter) Name() string     { return c.name }
func (c *Counter) Identity() string { return c.name + "/" + c.model.identity() }
func (c *Counter) Profiles() bool   { return c.name != stepperName }
func (c *Counter) Flush() error     { return c.pool.flush() }

const traceOptions = ptrace.WithSeccomp | ptrace.WithExiting

// newRun takes any images that the command needs, which the caller must return.
func (c *Counter) newRun(cmd counter.Command) (r *run, err error) {
	r = &run{
		engine: c.newEngine(c.pool), model: c.model, tool: cmd.Tool, layout: newLayout(cmd.Layout), clocked: cmd.Clock,
		files: ptrace.NewFileList(cmd), tasks: map[ptrace.Thread]*task{},
		ids: processIDs{virtuals: map[int32]int32{}}, hugePages: c.hugePagesUnasked(),
	}
	if cmd.Profile && c.Profiles() {
		r.profile = new(profile)
	}
	if !cmd.NoSystemDebugFiles {
		r.debugFolder = symbols.SystemDebugFolder
	}
	switch {
	case !c.Profiles():
	case cmd.Stacks && cmd.Heap || cmd.Clock && (cmd.Stacks || cmd.Heap):
		return nil, errors.New("one run can have only one of call stacks, the heap and the instruction clock")
	case cmd.Stacks:
		r.stacks = c.pool.stackTable().NewTree()
	case cmd.Heap:
		r.stacks, r.followsHeap = c.pool.stackTable().NewSparseTree(), true
	}
	if cmd.Isolated {
		if r.view, err = newFolderView(cmd.Dir); err != nil {
			return nil, err
		}
	}
	if cmd.ShiftCode && cmd.Layout != 0 {
		r.images = c.pool.takeImages(cmd.Layout)
	}
	return r, nil
}

func (c *Counter) Count(ctx context.Context, cmd counter.Command) (counter.Result, error) {
	r, err := c.newRun(cmd)
	if err != nil {
		return counter.Result{}, err
	}
	defer c.pool.returnImages(r.images)
	defer r.close()
	result, err := c.trace(ctx, r, cmd)
	if err != nil {
		return counter.Result{}, err
	}
	result.Instructions, result.PeakMemory = r.instructions, r.peak.result()
	result.Shifted = !r.ranUnshifted
	result.Files, result.Probed = r.files.Paths()
	if r.profile != nil {
		result.Functions = r.profile.reconciled(r.instructions)
		if !r.profile.lacksAllocator {
			result.Allocations = new(r.profile.allocations)
		}
	}
	if r.largestHeap != nil {
		result.Heap = r.largestHeap.Profile(r.stacks)
	} else if r.stacks != nil {
		result.Stacks = r.stacks.Result()
	}
	return result, nil
}
