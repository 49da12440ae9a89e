package codecache

import (
	"io"

	"golang.org/x/sys/unix"

	"tracker/counter/x86"
)

// A FileID identifies a file's content without reading it.
type FileID struct {
	Device, Inode     uint64
	Size              int64
	Modified, Changed unix.Timespec
}

// A Segment is a read-only, executable mapping of a file, below ProgramEnd.
type Segment struct {
	File       FileID
	Offset     uint64 // of Start in the file, modulo 2^64: a shifted image starts before its file does
	Start, End uint64
}

// A Module holds the translations of one Segment. Its code reaches other modules only through the lookup table. A
// process can therefore use a module whatever else it has loaded, and drops the module by unmapping the module's
// part of the table.
type Module struct {
	Segment
	// TableOffset is where the module's part starts, within the TablesSize bytes of the cache's file.
	TableOffset uint64

	index         int32
	symbols       *sharedSymbols // nil until a profile needs them
	text          []byte         // the segment's bytes, read on demand
	loaded        []bool         // for each textChunk
	buckets       []blockID      // for each bucketSize bytes of text, the list of blocks that start there
	external      map[uint32]blockID
	unlinkedCalls map[uint32]exitID // by callee, the list of calls that wait to be linked
}

const (
	textChunk  = 4096
	bucketSize = 32
)

// TablePart is where a process maps the module's part of the table.
func (m *Module) TablePart() (addr, size uint64) {
	return TableBase + m.Start*entrySize, (m.End - m.Start) * entrySize
}

// Module finds or makes the module for a segment, which process maps.
func (c *Cache) Module(s Segment, process io.ReaderAt) (*Module, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.modules {
		if m.Segment == s {
			return m, nil
		}
	}
	size := int(s.End - s.Start)
	// The gap keeps the kernel from merging two parts' mappings, which a program could see.
	m := &Module{Segment: s, TableOffset: c.tablesEnd + textChunk, index: int32(len(c.modules))}
	end := m.TableOffset + uint64(size)*entrySize
	if end > TablesSize {
		return nil, ErrFull
	}
	m.text = allocate[byte](&c.memory, size)
	m.buckets = allocate[blockID](&c.memory, size/bucketSize)
	if c.memory.err != nil {
		return nil, c.memory.err
	}
	m.loaded = make([]bool, size/textChunk)
	m.external = map[uint32]blockID{}
	m.unlinkedCalls = map[uint32]exitID{}
	c.modules = append(c.modules, m)
	c.tablesEnd = end
	if seed := c.seeds[s.File]; seed != nil {
		c.plant(seed, m, process)
	}
	return m, nil
}

func (s Segment) fileOffset(addr uint32) uint64 { return uint64(addr) - s.Start + s.Offset }

func (s Segment) Contains(addr uint64) bool { return addr >= s.Start && addr < s.End }

// code returns the text from addr on. Only what load has read is valid.
func (m *Module) code(addr uint32) []byte { return m.text[uint64(addr)-m.Start:] }

// load reads the instruction at addr from a process that maps the module.
// With no process, only what was read before is available.
func (m *Module) load(addr uint32, process io.ReaderAt) bool {
	offset := int(uint64(addr) - m.Start)
	last := min((offset+x86.MaxLen)/textChunk, len(m.loaded)-1)
	for chunk := offset / textChunk; chunk <= last; chunk++ {
		if m.loaded[chunk] {
			continue
		}
		text := m.text[chunk*textChunk:][:textChunk]
		if process == nil {
			return false
		}
		if _, err := process.ReadAt(text, int64(m.Start)+int64(chunk)*textChunk); err != nil {
			return false
		}
		m.loaded[chunk] = true
	}
	return true
}

// tableEntry is the offset in the cache's file of the table entry for addr.
func (m *Module) tableEntry(addr uint32) uint64 {
	return CodeSize + m.TableOffset + (uint64(addr)-m.Start)*entrySize
}

func (m *Module) bucket(addr uint32) *blockID { return &m.buckets[(uint64(addr)-m.Start)/bucketSize] }
