// Package codecache translates x86-64 code into code that counts its own instructions. The translations are kept
// in one file that any number of processes map and none can write. The package knows nothing of how those
// processes are controlled.
//
// Start with trace.go for how instructions are counted, and emit.go for the generated code.
package codecache

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"tracker/counter/x86"
)

// ErrFull means that the cache has no room left, not even in its reserve.
var ErrFull = errors.New("its translated code does not fit the code cache")

// A Cache holds the translations for one executable and all that it loads. It only grows, so a thread can stay in code
// that has since been replaced. It is safe for concurrent use.
type Cache struct {
	mu     sync.Mutex
	fd     int
	file   []byte
	limits Limits
	mode   Mode

	decoder    x86.Decoder
	asm        x86.Assembler
	trapAt     uint32 // the address after the trampoline's system call
	logFull    uint32 // the address of the exit for a full log
	returnMiss returnMiss
	hugeUpTo   int
	tablesEnd  uint64 // how much of TablesSize the modules use

	memory      arena
	modules     []*Module
	blocks      list[blockID, block]
	fragments   list[fragmentID, fragment]
	exits       list[exitID, exit]
	pcMap       list[int32, pcEntry]
	counters    counters
	attribution attribution
	replay      replaySteps

	seeds       map[FileID]*fileSeed
	symbolFiles []io.Closer
}

// Limits tune a cache. They affect no count.
type Limits struct {
	// Code is the size in bytes at which the cache is Full.
	Code int
	// Reoptimize is the number of observed instructions at which the cache is first reoptimized.
	Reoptimize uint64
}

// DefaultLimits keep two thirds of the cache in reserve for multithreaded processes, which cannot move to a new
// cache. They reoptimize at the break-even point: when the time that it would have saved so far is about its cost.
var DefaultLimits = Limits{Code: CodeSize / 3, Reoptimize: 3 << 30}

// A Mode says what a cache's code does besides counting, which makes it slower.
type Mode uint8

const (
	Plain      Mode = iota
	Clocked         // it implements the instruction clock; see clock.go
	Logged          // it logs its path, for the call stacks; see log.go
	HeapLogged      // it also logs what functions are given and return, for the heap
)

func (m Mode) logs() bool { return m >= Logged }

// New makes an empty cache.
func New(limits Limits, mode Mode) (*Cache, error) {
	fd, err := newMemfd("code-cache", CodeSize+TablesSize)
	if err != nil {
		return nil, fmt.Errorf("creating the code cache (a large sparse file: see ulimit -f): %w", err)
	}
	c := &Cache{fd: fd, limits: limits, mode: mode}
	c.blocks.reserve(&c.memory, maxCounters)
	c.fragments.reserve(&c.memory, 2*maxCounters)
	c.exits.reserve(&c.memory, maxCounters/2)
	c.pcMap.reserve(&c.memory, 4*maxCounters)
	c.counters.reserve(&c.memory)
	c.attribution.reserve(&c.memory)
	if mode.logs() {
		c.replay.reserve(&c.memory)
	}
	if err := errors.Join(c.memory.err, c.mapAndSeal()); err != nil {
		c.Close()
		return nil, fmt.Errorf("mapping the code cache (it needs address space: see ulimit -v): %w", err)
	}
	c.asm = x86.Assembler{Code: c.file[:0:CodeSize], Base: CodeBase}
	c.emitTrampoline()
	c.emitReturnMiss()
	if mode.logs() {
		c.emitLogFull()
	}
	return c, nil
}

// mapAndSeal makes the only writable mapping that the file will ever have.
func (c *Cache) mapAndSeal() (err error) {
	if c.file, err = c.memory.mapShared(c.fd, 0, CodeSize+TablesSize); err != nil {
		return err
	}
	return seal(c.fd, unix.F_SEAL_FUTURE_WRITE)
}

// Close frees the cache. Existing mappings in other processes stay valid.
func (c *Cache) Close() error {
	for _, file := range c.symbolFiles {
		file.Close()
	}
	return errors.Join(unix.Close(c.fd), c.memory.free())
}

func (c *Cache) FD() int { return c.fd }

func (c *Cache) Mode() Mode { return c.mode }

// Size is the number of bytes of translated code.
func (c *Cache) Size() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.asm.Code)
}

// Full reports that processes should move on to a new cache.
func (c *Cache) Full() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.full()
}

func (c *Cache) full() bool {
	return len(c.asm.Code) > c.limits.Code || c.fill() > 1.0/3 || c.tablesEnd > TablesSize/2
}

// exhausted reports that the largest possible batch might no longer fit.
func (c *Cache) exhausted() bool { return c.fill() > 5.0/6 }

func (c *Cache) fill() float64 {
	return max(float64(len(c.asm.Code))/CodeSize, c.blocks.fill(), c.fragments.fill(), c.exits.fill(), c.pcMap.fill(),
		c.counters.edges.fill())
}

// publish atomically changes four bytes of the file, which other processes may be using.
func (c *Cache) publish(offset uint64, value uint32) {
	atomic.StoreUint32((*uint32)(unsafe.Pointer(&c.file[offset])), value)
}
