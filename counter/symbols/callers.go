package symbols

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A callerIndex finds the code that calls an unnamed function, jumps to it or takes its address. Decoding all of a
// large library takes seconds, so the index comes from a search for opcodes, and confirm decodes what matters.
type callerIndex struct {
	file *File

	starts  []uint64 // the address of each function
	buckets []bucket // for each bucketSize bytes from starts[0] on

	// By function, the code with bytes that read as a reference to it.
	named   multimap // indexes into the file's parts, without the stubs
	unnamed multimap // other functions

	decoded map[span]decodedCode
}

// A bucket turns away most addresses without a look at starts, which is too large for the CPU's cache.
type bucket struct {
	first    int32  // of the functions at or after it
	occupied uint32 // a bit for each granule bytes in which one starts
}

const (
	granule    = 16
	bucketSize = 32 * granule
)

func indexCallers(f *File, functions []unnamedFunction) *callerIndex {
	c := &callerIndex{
		file: f, starts: make([]uint64, len(functions)), decoded: map[span]decodedCode{},
		named: newMultimap(len(functions)), unnamed: newMultimap(len(functions)),
	}
	const reach = 1 << 31 // of a displacement
	for i, fn := range functions {
		c.starts[i] = fn.address
		if distance := fn.address - c.starts[0]; distance < reach {
			for uint64(len(c.buckets)) <= distance/bucketSize {
				c.buckets = append(c.buckets, bucket{first: int32(i)})
			}
			c.buckets[distance/bucketSize].occupied |= 1 << (distance % bucketSize / granule)
		}
	}
	c.readSites(functions)
	return c
}

func (c *callerIndex) readSites(functions []unnamedFunction) {
	const chunk = 128 << 10 // it fits in the CPU's cache
	f := c.file
	buffer := make([]byte, chunk+scanPadding)
	for _, s := range f.sections {
		var part, function int // the first that end after the last site
		found := func(offset uint64, callee int) {
			for part < len(f.parts) && f.parts[part].end <= offset {
				part++
			}
			for function < len(functions) && functions[function].end <= offset {
				function++
			}
			switch {
			case function < len(functions) && functions[function].start <= offset:
				c.unnamed.add(callee, function)
			case part < len(f.parts) && f.parts[part].start <= offset && !isStubs(f.parts[part].name):
				c.named.add(callee, part)
			}
		}
		for at := uint64(0); at < s.Size; at += chunk {
			n, _ := f.content.ReadAt(buffer[:min(chunk+longestSite-1, s.Size-at)], int64(s.Offset+at))
			if n == 0 {
				break
			}
			c.scan(buffer[:n], min(n, chunk), s.Offset+at, s.Addr+at, found)
		}
	}
}

const (
	callOpcode, jumpOpcode, leaOpcode = 0xe8, 0xe9, 0x8d

	longestSite = 6
	scanPadding = 8
)

// scan finds, in order, what looks like a call, a jmp or a RIP-relative lea with a function's start as its operand, and
// begins in the first size bytes. It reads up to scanPadding bytes past the block of 64 that has the last of them.
func (c *callerIndex) scan(code []byte, size int, offset, address uint64, found func(offset uint64, callee int)) {
	for block := 0; block < size; block += 64 {
		for set := opcodesIn((*[64 + scanPadding]byte)(code[block : block+64+scanPadding])); set != 0; set &= set - 1 {
			at := block + bits.TrailingZeros64(set)
			end := at + 5
			if code[:cap(code)][at] == leaOpcode {
				end++
			}
			if end > len(code) {
				continue
			}
			target := address + uint64(end) + uint64(int32(binary.LittleEndian.Uint32(code[end-4:])))
			if c.mayStartAt(target) {
				if i, ok := c.functionAt(target); ok {
					found(offset+uint64(at), i)
				}
			}
		}
	}
}

// opcodesIn has a bit for each of 64 bytes that scan looks for. It compares eight at a time.
func opcodesIn(code *[64 + scanPadding]byte) (set uint64) {
	const each, low, gather = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	const modRMMask, ripRelative = 0xc7, 0x05
	for at := 56; at >= 0; at -= 8 {
		opcodes, modRMs := binary.LittleEndian.Uint64(code[at:]), binary.LittleEndian.Uint64(code[at+1:])
		// A byte of these is zero where it matches.
		transfer := (opcodes | (callOpcode^jumpOpcode)*each) ^ jumpOpcode*each
		lea := (opcodes ^ leaOpcode*each) | (modRMs&(modRMMask*each) ^ ripRelative*each)
		neither := (transfer&low + low | transfer) & (lea&low + low | lea) // in the top bit of each byte
		set = set<<8 | ^(neither|low)*gather>>56
	}
	return set
}

func (c *callerIndex) mayStartAt(address uint64) bool {
	distance := address - c.starts[0]
	i := distance / bucketSize
	return i < uint64(len(c.buckets)) && c.buckets[i].occupied>>(distance%bucketSize/granule)&1 != 0
}

// functionAt finds the unnamed function that starts at an address.
func (c *callerIndex) functionAt(address uint64) (index int, ok bool) {
	if !c.mayStartAt(address) {
		return 0, false
	}
	distance := address - c.starts[0]
	b := c.buckets[distance/bucketSize]
	i := int(b.first) + bits.OnesCount32(b.occupied&(1<<(distance%bucketSize/granule)-1))
	for i < len(c.starts)-1 && c.starts[i] < address {
		i++
	}
	return i, c.starts[i] == address
}

// confirm reports whether an instruction of a caller refers to a function. The middle of another instruction can
// look the same, by a chance that differs with each link.
func (c *callerIndex) confirm(caller span, function int) bool {
	return slices.Contains(c.decode(caller).targets, int32(function))
}

type decodedCode struct {
	hash    uint64
	targets []int32 // the unnamed functions that it refers to
}

// decode remembers its results, since most callers run too, and then need their hash.
func (c *callerIndex) decode(code span) decodedCode {
	d, known := c.decoded[code]
	if known {
		return d
	}
	f, h := c.file, hashers.Get().(*hasher)
	defer hashers.Put(h)
	d.hash = h.hash(h.read(f.content, code), f.image)
	address, targets := f.sections.address(code.start), make([]int32, 0, 64)
	for _, r := range h.references {
		if i, ok := c.functionAt(address + r.distance); ok {
			targets = append(targets, int32(i))
		}
	}
	d.targets = append(d.targets, targets...)
	c.decoded[code] = d
	return d
}
