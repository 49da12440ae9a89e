//go:build linux && amd64

package translate

import (
	"context"
	"errors"

	"golang.org/x/sys/cpu"

	"tracker/bench/counter"
	"tracker/bench/counter/codecache"
	"tracker/bench/counter/ptrace"
)

// machine names all that a program is shown: the CPU, the addresses, the random
// bytes and the system-call rules. Change it with any of them.
const machine = "x86-64-v2/1"

// A Counter implements counter.Counter.
type Counter struct {
	name      string
	pool      *pool
	newEngine func(*pool) engine
}

// New makes the translating counter. It does nothing until the first Count.
func New() (*Counter, error) { return newWithLimits(codecache.DefaultLimits) }

func newWithLimits(limits codecache.Limits) (*Counter, error) {
	newEngine := func(p *pool) engine { return &translator{pool: p} }
	return &Counter{Name, &pool{limits: limits}, newEngine}, checkHost()
}

// NewStepper makes a counter that shows programs the same machine, but runs
// their own code and lets the CPU stop after each instruction. It is some
// 100,000 times slower, and is there to check the other.
func NewStepper() (*Counter, error) {
	return &Counter{"single-step", new(pool), func(*pool) engine { return stepper{} }}, checkHost()
}

func checkHost() error {
	if x := cpu.X86; !x.HasSSE42 || !x.HasSSSE3 || !x.HasPOPCNT || !x.HasCX16 {
		return errors.New("the translate counter needs an x86-64-v2 CPU (SSE4.2): give this virtual machine the host's CPU model")
	}
	return nil
}

func (c *Counter) Name() string     { return c.name }
func (c *Counter) Identity() string { return c.name + "/" + machine }
func (c *Counter) Explains() bool   { return c.name == Name }
func (c *Counter) Close() error     { return c.pool.close() }

func (c *Counter) Count(ctx context.Context, cmd counter.Command) (result counter.Result, err error) {
	r := &run{
		engine: c.newEngine(c.pool), layout: newLayout(cmd.Layout), clocked: cmd.Clock,
		files: ptrace.NewFileList(cmd), tasks: map[ptrace.Thread]*task{},
	}
	if cmd.Profile && c.Explains() {
		r.profile = new(profile)
	}
	if cmd.Isolated {
		if r.view, err = newFolderView(cmd.Dir); err != nil {
			return result, err
		}
	}
	defer r.close()
	result, err = ptrace.Run(ctx, cmd, ptrace.WithSeccomp|ptrace.WithExiting, r.handle)
	if err != nil {
		return counter.Result{}, err
	}
	result.Instructions, result.Files = r.instructions, r.files.Paths()
	if r.profile != nil {
		result.Functions = r.profile.balanced(r.instructions)
	}
	return result, nil
}
