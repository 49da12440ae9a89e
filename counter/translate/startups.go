//go:build linux && amd64

package translate

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"tracker/counter"
	"tracker/counter/ptrace"
	"tracker/measure"
)

const (
	// A command gets a template after this many ordinary runs. Most commands never repeat.
	ordinaryRuns = 2
	// A command whose start-up depends on its folder gets no more templates than this.
	maxStaleTemplates = 3
	// Each template is a process with its memory.
	maxTemplates = 12
)

// startups has an entry for each command, apart from its folder and streams.
type startups struct {
	mu      sync.Mutex
	entries map[string]*sharedStartup
}

type sharedStartup struct {
	mu          sync.Mutex // held while a template is made
	runs, stale int
	template    atomic.Pointer[template]
}

func streamsOf(cmd counter.Command) []*os.File { return []*os.File{cmd.Stdin, cmd.Stdout, cmd.Stderr} }

// mayShareStartup requires streams that are the same when they are opened again, as a copy must do.
func mayShareStartup(cmd counter.Command) bool {
	if cmd.Tool == "" || !cmd.Isolated || cmd.Stacks || cmd.Heap || !filepath.IsAbs(cmd.Dir) {
		return false
	}
	var seen []os.FileInfo
	for _, file := range streamsOf(cmd) {
		if file == nil {
			continue
		}
		info, err := file.Stat()
		if err != nil || !info.Mode().IsRegular() ||
			slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			return false
		}
		if offset, err := file.Seek(0, io.SeekCurrent); offset != 0 || err != nil {
			return false
		}
		seen = append(seen, info)
	}
	return true
}

func (s *startups) entry(cmd counter.Command) *sharedStartup {
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = "", nil, nil, nil
	key := measure.Hash(fmt.Sprintf("%#v", cmd))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entries == nil {
		s.entries = map[string]*sharedStartup{}
	}
	if s.entries[key] == nil {
		s.entries[key] = new(sharedStartup)
	}
	return s.entries[key]
}

func (s *startups) templates() (held int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entry := range s.entries {
		if entry.template.Load() != nil {
			held++
		}
	}
	return held
}

// endAllIn ends the templates that run from a cache.
func (s *startups) endAllIn(c *sharedCache) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entry := range s.entries {
		if m := entry.template.Load(); m != nil && m.task.space.cache == c && entry.template.CompareAndSwap(m, nil) {
			m.close()
		}
	}
}

func (s *startups) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries = nil
}

func (m *template) close() {
	m.end()
	<-m.ended
}

// trace runs a command to its end, as a copy of a template if it can.
func (c *Counter) trace(ctx context.Context, r *run, cmd counter.Command) (counter.Result, error) {
	if c.Profiles() && mayShareStartup(cmd) {
		if m, inodes := c.templateFor(ctx, cmd); m != nil {
			defer c.pool.addUsers(m.task.space.cache, -1)
			if process := m.copy(); process != nil {
				r.view.inodes = inodes
				return process.Run(ctx, traceOptions, func(tree *ptrace.Tree, stop ptrace.Stop) error {
					if r.tree != nil {
						return r.handle(tree, stop)
					}
					r.tree = tree
					return m.resume(r, stop.Thread, cmd)
				})
			}
		}
	}
	return ptrace.Run(ctx, cmd, traceOptions, r.handle)
}

// templateFor finds or makes a template that holds in the command's folder, and acquires its cache.
func (c *Counter) templateFor(ctx context.Context, cmd counter.Command) (*template, map[[2]uint64]uint64) {
	entry := c.pool.startups.entry(cmd)
	entry.mu.Lock()
	defer entry.mu.Unlock()
	if entry.runs++; entry.runs <= ordinaryRuns {
		return nil, nil
	}
	if m := entry.template.Load(); m != nil {
		inodes := m.inodesIn(cmd.Dir, m.task.run.view.inodes)
		if inodes == nil {
			entry.stale++
		} else if c.pool.acquireFor(m) {
			return m, inodes
		}
		entry.template.Store(nil)
		m.close()
	}
	if entry.stale >= maxStaleTemplates || c.pool.startups.templates() >= maxTemplates {
		return nil, nil
	}
	r, err := c.newRun(cmd)
	if err != nil {
		return nil, nil
	}
	defer c.pool.returnImages(r.images)
	m := newTemplate(ctx, r, cmd)
	if m == nil {
		entry.stale++
		return nil, nil
	}
	entry.template.Store(m)
	if inodes := m.inodesIn(cmd.Dir, r.view.inodes); inodes != nil && c.pool.acquireFor(m) {
		return m, inodes
	}
	entry.stale++
	entry.template.Store(nil)
	m.close()
	return nil, nil
}

// acquireFor acquires a template's cache, unless the template has ended or its copies would run outdated code.
func (p *pool) acquireFor(m *template) bool {
	cache := m.task.space.cache
	if !p.reacquire(cache) {
		return false
	}
	cache.Reoptimize()
	if m.hasEnded() || cache.Generation() != m.generation {
		p.addUsers(cache, -1)
		return false
	}
	return true
}

func (m *template) hasEnded() bool {
	select {
	case <-m.ended:
		return true
	default:
		return false
	}
}
