//go:build linux && amd64

package translate

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"tracker/counter"
	"tracker/counter/codecache"
	"tracker/counter/ptrace"
)

// A template is a process that is held at the end of its start-up, with its count so far. A command that would
// start up in the same way runs as a copy of it.
type template struct {
	startup
	task       task // as it was then; its run and its address space have not changed since
	counts     codecache.SavedCounts
	overcounts map[codecache.Overcount]uint64
	pages      pageSet
	generation uint64 // of its cache

	requests chan chan<- *ptrace.Parked // for a copy; the answer is nil if there can be no more
	end      context.CancelFunc
	ended    chan struct{}
}

var errNoTemplate = errors.New("the process cannot be a template")

// newTemplate uses a run to start up a command, without its streams. It returns nil if the process cannot be copied.
// Whatever has gone wrong then, an ordinary run will show it.
func newTemplate(ctx context.Context, r *run, cmd counter.Command) *template {
	life, end := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, end)()
	m := &template{
		startup: startup{dir: cmd.Dir}, requests: make(chan chan<- *ptrace.Parked), end: end, ended: make(chan struct{}),
	}
	if !m.addFile(cmd.Path) {
		end()
		return nil
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, r.startingUp = nil, nil, nil, true
	held := make(chan struct{})
	go func() {
		defer close(m.ended)
		defer end()
		defer r.close()
		_, _ = ptrace.Run(life, cmd, traceOptions, func(tree *ptrace.Tree, stop ptrace.Stop) error {
			t := r.tasks[stop.Thread]
			if stop.Kind == ptrace.Signaled || stop.Kind == ptrace.Exited {
				return errNoTemplate
			}
			if stop.Kind == ptrace.Exec {
				m.inherited = stop.Thread.Descriptors()
			}
			if entering := stop.Kind == ptrace.Syscall && !t.inSyscall; !entering {
				return r.handle(tree, stop)
			}
			if t.Registers(&t.regs) != nil || t.space.cache.Trapped(t.regs.Rip) || m.includes(t) {
				return r.handle(tree, stop)
			}
			if m.hold(t) == nil {
				close(held)
				m.serve(life, t)
			}
			return errNoTemplate
		})
	}()
	select {
	case <-held:
		return m
	case <-m.ended:
		return nil
	}
}

// hold saves the state of a task just before the system call that it is entering.
func (m *template) hold(t *task) (err error) {
	const syscallSize = 2
	// Copies would share the offset of any other file.
	if m.inherited == nil || !slices.Equal(t.Descriptors(), m.inherited) {
		return errNoTemplate
	}
	vmas, err := t.vmas()
	if err != nil {
		return err
	}
	for _, v := range vmas { // the kernel opened some of these
		if strings.HasPrefix(v.path, "/") && !m.addFile(v.path) {
			return errNoTemplate
		}
	}
	if m.pages, err = t.ownPages(vmas); err != nil {
		return err
	}
	t.regs.Rax, t.regs.Orig_rax = t.regs.Orig_rax, noSyscall
	t.regs.Rip -= syscallSize
	m.task, m.overcounts = *t, maps.Clone(t.translation.overcounts)
	m.counts, m.generation = t.space.cache.Save(t.translation.area), t.space.cache.Generation()

	t.run.pin.unpin()
	t.space.readAtEnd, t.run.profile = true, nil
	t.finish()
	t.run.engine.close()
	// Whoever watches the command's folder must not find the template there.
	return t.changeFolder("/")
}

func (t *task) changeFolder(path string) error {
	const pathAt = callsBase + pageSize // the scratch space is too small for a real path
	if err := poke(t, pathAt, append([]byte(path), 0)); err != nil {
		return err
	}
	_, err := t.inject(call{unix.SYS_CHDIR, pathAt})
	return err
}

func (m *template) serve(ctx context.Context, t *task) {
	for {
		select {
		case <-ctx.Done():
			return
		case answer := <-m.requests:
			parked, err := t.forkParked()
			if err != nil {
				answer <- nil
				return
			}
			answer <- &parked
		}
	}
}

func (t *task) forkParked() (ptrace.Parked, error) {
	id, err := t.inject(call{unix.SYS_CLONE, ptrace.CloneSibling})
	if err != nil {
		return ptrace.Parked{}, err
	}
	child := *t
	child.Thread = ptrace.Thread(id)
	t.run.tree.Adopt(child.Thread)
	// While it is parked, only this keeps it from outliving the tracer.
	if _, err := child.inject(call{unix.SYS_PRCTL, unix.PR_SET_PDEATHSIG, uint64(unix.SIGKILL)}); err != nil {
		return ptrace.Parked{}, err
	}
	blocked, err := t.Blocked()
	if err == nil {
		err = child.SetBlocked(blocked)
	}
	if err != nil {
		return ptrace.Parked{}, err
	}
	return t.run.tree.Park(child.Thread)
}

// copy returns nil if the template has ended.
func (m *template) copy() *ptrace.Parked {
	answer := make(chan *ptrace.Parked, 1)
	select {
	case m.requests <- answer:
		return <-answer
	case <-m.ended:
		return nil
	}
}

// resume makes a copy the first process of a run, as if that had come so far by itself.
func (m *template) resume(r *run, process ptrace.Thread, cmd counter.Command) error {
	was := m.task.run
	r.files, r.peak, r.ranUnshifted, r.clock = was.files.Clone(), was.peak, was.ranUnshifted, was.clock
	if !r.clock.started.IsZero() {
		r.clock.started = time.Now()
	}
	r.ids.template = int32(m.task.Thread)
	s := m.task.space.copy()
	s.forked, s.inherited, s.bound = true, m.pages, memoryBound{}

	t := &task{Thread: process, run: r, filters: new(*m.task.filters), regs: m.task.regs}
	if err := t.join(s); err != nil {
		return err
	}
	t.random, t.counted, t.systemTime = new(*m.task.random), m.task.counted, m.task.systemTime
	maps.Copy(t.translation.overcounts, m.overcounts)
	m.counts.Restore(t.translation.area)
	if err := r.engine.(*translator).mapAreas(t, m.threadCalls...); err != nil {
		return err
	}
	if err := t.changeFolder(cmd.Dir); err != nil {
		return err
	}
	if err := t.openStreams(cmd); err != nil {
		return err
	}
	return t.resume(0)
}

func (t *task) openStreams(cmd counter.Command) error {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	var calls []call
	for number, file := range streamsOf(cmd) {
		if file == nil {
			file = null
		}
		flags, err := unix.FcntlInt(file.Fd(), unix.F_GETFL, 0)
		if err != nil {
			return err
		}
		opened, err := t.openTracerFD(int(file.Fd()), uint64(flags&(unix.O_ACCMODE|unix.O_APPEND)))
		if err != nil {
			return err
		}
		calls = append(calls, call{unix.SYS_DUP2, opened, uint64(number)}, call{unix.SYS_CLOSE, opened})
	}
	_, err = t.inject(calls...)
	return err
}
