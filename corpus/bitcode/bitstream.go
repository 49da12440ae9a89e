package bitcode

import (
	"encoding/binary"
	"slices"
)

// The IDs that start an entry of a block. Higher ones name an abbreviation.
const (
	endBlock = iota
	enterSubblock
	defineAbbreviation
	unabbreviatedRecord
	firstAbbreviation
)

const (
	blockInfoBlock = 0
	setBlockRecord = 1
)

// An encoding says how an abbreviation stores an operand.
type encoding uint64

const (
	literal encoding = iota
	fixed
	variable
	array
	char6
	blob
)

type operand struct {
	encoding
	value uint64 // a literal's value, or a width in bits
}

type abbreviation []operand

// A bitstream reads LLVM's container format: https://llvm.org/docs/BitCodeFormat.html.
// Once it has failed, all that it reads is zero, which ends every block.
type bitstream struct {
	data      []byte
	at        uint64 // in bits
	failed    bool
	blockInfo map[uint64][]abbreviation // by block ID
	record    record
}

// A record is valid until the next is read.
type record struct {
	code     uint64
	operands []uint64
	blob     []byte
}

// A block is one that has been entered, and must then be read or skipped.
type block struct {
	id, idWidth, end uint64
}

func (s *bitstream) left() uint64 { return 8*uint64(len(s.data)) - s.at }

func (s *bitstream) require(condition bool) bool {
	if !condition {
		s.failed, s.at = true, 8*uint64(len(s.data))
	}
	return condition
}

const maxWidth = 32

func (s *bitstream) fixed(width uint64) uint64 {
	rest := s.data[s.at/8:]
	if len(rest) < 8 {
		if !s.require(width <= s.left()) {
			return 0
		}
		rest = slices.Concat(rest, make([]byte, 8))
	}
	word := binary.LittleEndian.Uint64(rest) >> (s.at % 8)
	s.at += width
	return word & (1<<width - 1)
}

func (s *bitstream) variable(width uint64) (value uint64) {
	more := uint64(1) << (width - 1)
	for shift := uint64(0); ; shift += width - 1 {
		chunk := s.fixed(width)
		value |= chunk &^ more << shift
		if chunk&more == 0 {
			return value
		}
	}
}

// length reads the number of some things, each of which takes at least size bits.
func (s *bitstream) length(width, size uint64) uint64 {
	if n := s.variable(width); s.require(n <= s.left()/size) {
		return n
	}
	return 0
}

func (s *bitstream) align() { s.fixed(-s.at % 32) }

func (s *bitstream) enter() block {
	b := block{id: s.variable(8), idWidth: s.variable(4)}
	s.align()
	words := s.fixed(32)
	if !s.require(b.idWidth <= maxWidth && 32*words <= s.left()) {
		return block{end: s.at}
	}
	b.end = s.at + 32*words
	return b
}

func (s *bitstream) skip(b block) { s.at = b.end }

// read hands on a block's records and subblocks.
func (s *bitstream) read(b block, onRecord func(*record), onBlock func(block)) {
	abbreviations := slices.Clone(s.blockInfo[b.id])
	var described uint64 // the block whose abbreviations a block info block is giving
	for {
		switch id := s.fixed(b.idWidth); {
		case id == endBlock:
			s.align()
			s.require(s.at == b.end)
			return
		case id == enterSubblock:
			onBlock(s.enter())
		case id == defineAbbreviation && b.id == blockInfoBlock:
			s.blockInfo[described] = append(s.blockInfo[described], s.readAbbreviation())
		case id == defineAbbreviation:
			abbreviations = append(abbreviations, s.readAbbreviation())
		case id == unabbreviatedRecord:
			r := s.readUnabbreviated()
			if b.id == blockInfoBlock && r.code == setBlockRecord && s.require(len(r.operands) == 1) {
				described = r.operands[0]
			}
			onRecord(r)
		case s.require(id-firstAbbreviation < uint64(len(abbreviations))):
			onRecord(s.readAbbreviated(abbreviations[id-firstAbbreviation]))
		}
	}
}

// maxOperands is far more than any of LLVM's abbreviations has. A literal takes no bits, so
// without a limit a small file could take very long.
const maxOperands = 64

func (s *bitstream) readAbbreviation() (a abbreviation) {
	for range s.length(5, 4) {
		if s.fixed(1) == 1 {
			a = append(a, operand{literal, s.variable(8)})
			continue
		}
		o := operand{encoding: encoding(s.fixed(3))}
		s.require(fixed <= o.encoding && o.encoding <= blob)
		if o.encoding == fixed || o.encoding == variable {
			o.value = s.variable(5)
			if o.value == 0 {
				o.encoding = literal
			}
			s.require(o.value <= maxWidth)
		}
		a = append(a, o)
	}
	s.require(len(a) > 0 && len(a) <= maxOperands && a[0].isScalar())
	for i, o := range a {
		s.require(o.encoding != array || i == len(a)-2 && a[i+1].isScalar() && a[i+1].encoding != literal)
	}
	return a
}

func (o operand) isScalar() bool { return o.encoding != array && o.encoding != blob }

func (s *bitstream) scalar(o operand) uint64 {
	switch o.encoding {
	case fixed:
		return s.fixed(o.value)
	case variable:
		return s.variable(o.value)
	case char6:
		return uint64("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"[s.fixed(6)])
	}
	return o.value
}

func (s *bitstream) startRecord(code uint64) *record {
	s.record = record{code: code, operands: s.record.operands[:0]}
	return &s.record
}

func (s *bitstream) readUnabbreviated() *record {
	r := s.startRecord(s.variable(6))
	for range s.length(6, 6) {
		r.operands = append(r.operands, s.variable(6))
	}
	return r
}

func (s *bitstream) readAbbreviated(a abbreviation) *record {
	r := s.startRecord(s.scalar(a[0]))
	for i := 1; i < len(a); i++ {
		switch a[i].encoding {
		case array:
			i++
			for range s.length(6, 1) {
				r.operands = append(r.operands, s.scalar(a[i]))
			}
		case blob:
			size := s.length(6, 8)
			s.align()
			if s.require(8*size <= s.left()) {
				r.blob = s.data[s.at/8:][:size]
				s.at += 8 * size
				s.align()
			}
		default:
			r.operands = append(r.operands, s.scalar(a[i]))
		}
	}
	return r
}
