// Package forkserver runs one filter on many inputs, and pays for its start-up once. It holds a process, the
// template, just before that first uses stdin or stdout, and forks it for each input.
//
// For an opt that is linked to libLLVM, start-up takes longer than reading and printing a typical module.
package forkserver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"tracker/counter"
)

// ErrNotForked means that a command has not run, and the caller should start it as usual.
var ErrNotForked = errors.New("the command was not forked")

const (
	// Making a template costs about as much as this many forks save.
	plainRuns = 5
	idleTime  = 10 * time.Second
)

// A Pool has a template for each command that is run often. The zero value is ready to use.
type Pool struct {
	mutex   sync.Mutex
	servers map[string]*server
}

type server struct {
	runs     int
	ready    atomic.Bool
	requests chan request
	ended    chan struct{}
	copies   sync.WaitGroup // that are running
}

// A request is answered with the copy's process ID, or with 0.
type request struct {
	cmd    counter.Command
	forked chan int
}

// Run runs a command whose streams are all regular files. It reads stdin from the start, and appends to the others.
// Commands with the same program, arguments and environment must start up alike, and write no file as they do so.
// If the command fails, the error is an *exec.ExitError.
func (p *Pool) Run(ctx context.Context, program string, cmd counter.Command) error {
	s := p.serverFor(fmt.Sprintf("%q %q %q", program, cmd.Args, cmd.Env), cmd)
	if s == nil {
		return ErrNotForked
	}
	r := request{cmd, make(chan int, 1)}
	select {
	case s.requests <- r:
	case <-s.ended:
		return ErrNotForked
	case <-ctx.Done():
		return ctx.Err()
	}
	id := <-r.forked
	if id == 0 {
		return ErrNotForked
	}
	defer s.copies.Done()
	return wait(ctx, id)
}

// serverFor returns nil until there is a template. The run that starts one waits for it, since it lends its folder.
func (p *Pool) serverFor(key string, cmd counter.Command) *server {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.servers == nil {
		p.servers = map[string]*server{}
	}
	if p.servers[key] == nil {
		p.servers[key] = &server{requests: make(chan request), ended: make(chan struct{})}
	}
	s := p.servers[key]
	s.runs++
	if s.runs == plainRuns+1 {
		go p.serve(key, s, cmd)
	} else if !s.ready.Load() {
		return nil
	}
	return s
}

// serve leaves a server that never forked in the pool, so that the command is not tried again.
func (p *Pool) serve(key string, s *server, cmd counter.Command) {
	// A copy is killed when the thread that started the template ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	served := false
	withTemplate(cmd, func(fork func(counter.Command) (int, error)) {
		s.ready.Store(true)
		for {
			select {
			case <-time.After(idleTime):
				return
			case r := <-s.requests:
				id, err := fork(r.cmd)
				if err != nil {
					r.forked <- 0
					return
				}
				served = true
				s.copies.Add(1)
				r.forked <- id
			}
		}
	})
	close(s.ended)
	if served {
		p.mutex.Lock()
		delete(p.servers, key)
		p.mutex.Unlock()
	}
	s.copies.Wait()
}

func wait(ctx context.Context, id int) error {
	process, err := os.FindProcess(id)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = process.Kill() })() // it may have ended
	state, err := process.Wait()
	if err == nil && !state.Success() {
		return &exec.ExitError{ProcessState: state}
	}
	return err
}
