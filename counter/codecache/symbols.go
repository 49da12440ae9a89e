package codecache

import (
	"os"
	"strings"
	"sync"

	"tracker/counter/heap"
	"tracker/counter/symbols"
	"tracker/measure"
)

// sharedSymbols are a file's symbols, which are slow to read, for all the caches that descend from one seed.
type sharedSymbols struct {
	mu      sync.Mutex
	symbols *symbols.File
	content *os.File // nil if the file is gone
	users   int

	findAllocator sync.Once
	allocator     heap.Allocator
}

// ReadSymbols reads a module's symbols, unless it has them already. open returns nil for a file that is gone;
// otherwise the cache takes ownership of the file.
func (c *Cache) ReadSymbols(m *Module, debugFolder string,
	open func(Segment) (path string, file *os.File, err error)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m.symbols != nil {
		return nil
	}
	path, file, err := open(m.Segment)
	switch {
	case err != nil:
		return err
	case file == nil:
		m.symbols = &sharedSymbols{symbols: symbols.Read(path, strings.NewReader(""))}
	default:
		m.symbols = &sharedSymbols{symbols: symbols.ReadWith(debugFolder, path, file), content: file}
	}
	c.symbolFiles = append(c.symbolFiles, m.symbols.share())
	return nil
}

// share adds a user, who must call Close.
func (s *sharedSymbols) share() *sharedSymbols {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users++
	return s
}

func (s *sharedSymbols) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users--
	if s.users > 0 || s.content == nil {
		return nil
	}
	s.symbols.Close()
	return s.content.Close()
}

func (s *sharedSymbols) At(offset uint64) symbols.Extent {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.symbols.At(offset)
}

func (s *sharedSymbols) Around(offset uint64) symbols.Extent {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.symbols.Around(offset)
}

func (s *sharedSymbols) LinesAt(offset uint64) []measure.SourceLine {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.symbols.LinesAt(offset)
}

func (s *sharedSymbols) HasLines() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.symbols.HasLines()
}

func (s *sharedSymbols) Callee(offset, distance uint64) (callee symbols.Extent, linkedName string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.symbols.Callee(offset, distance)
}

// Allocator returns nil if the file has none.
func (s *sharedSymbols) Allocator() heap.Allocator {
	s.findAllocator.Do(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.allocator = heap.Find(s.symbols)
	})
	return s.allocator
}
