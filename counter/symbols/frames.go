package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
)

// A frame is the code that one entry (FDE) of .eh_frame describes. Stripping keeps these, since exceptions need them.
type frame struct {
	span          // of addresses
	splitOff bool // it starts with a stack frame already set up, as the cold part of a function does
}

// readFrames returns the frames in no order. It stops at the first damaged entry.
func readFrames(file *elf.File) (frames []frame) {
	section := file.Section(".eh_frame")
	if section == nil {
		return nil
	}
	data, _ := section.Data()
	const usualSize = 40 // of an entry, or a little less
	frames = make([]frame, 0, len(data)/usualSize)
	le := binary.LittleEndian
	formats := map[int]frameFormat{} // by the offset of their entry (CIE)
	for at := 0; at+8 <= len(data); {
		end := at + 4 + int(le.Uint32(data[at:]))
		if end < at+8 || end > len(data) {
			break
		}
		r := frameReader{data: data[:end], at: at + 8, base: section.Addr}
		if back := int(le.Uint32(data[at+4:])); back == 0 {
			if format := r.format(); !r.failed {
				formats[at] = format
			}
		} else if format, known := formats[at+4-back]; known {
			if f := r.frame(format); !r.failed {
				frames = append(frames, f)
			}
		}
		at = end
	}
	return frames
}

// A frameFormat is what a CIE says about the layout of its FDEs.
type frameFormat struct {
	encoding  byte // of addresses, as a DW_EH_PE constant
	augmented bool
}

// A frameReader reads one entry. Past its end it reads zeros, and sets failed.
type frameReader struct {
	data   []byte
	at     int
	base   uint64 // the address of data
	failed bool
}

func (r *frameReader) format() (format frameFormat) {
	r.fixed(1) // the version
	augmentation, _, _ := bytes.Cut(r.data[r.at:], []byte{0})
	r.skip(uint64(len(augmentation)) + 1)
	format.augmented = bytes.HasPrefix(augmentation, []byte("z"))
	if !format.augmented {
		return format
	}
	for range 4 { // two alignments, the return address's register, and the size of what follows
		r.varint()
	}
	for _, letter := range augmentation[1:] {
		switch letter {
		case 'R':
			format.encoding = byte(r.fixed(1))
		case 'P':
			r.number(byte(r.fixed(1)))
		case 'L':
			r.fixed(1)
		}
	}
	return format
}

func (r *frameReader) frame(format frameFormat) (f frame) {
	const absolute, relative = 0x00, 0x10
	switch format.encoding & 0xf0 {
	case absolute:
	case relative:
		f.start = r.base + uint64(r.at)
	default:
		r.failed = true
	}
	f.start += r.number(format.encoding)
	f.end = f.start + r.number(format.encoding)
	if format.augmented {
		r.skip(r.varint())
	}
	if r.at < len(r.data) {
		const defineCFA, defineCFAExpression, savedRegister = 0x0c, 0x0f, 0x80
		first := r.data[r.at]
		f.splitOff = first >= defineCFA && first <= defineCFAExpression || first&0xc0 == savedRegister
	}
	return f
}

func (r *frameReader) number(encoding byte) uint64 {
	const pointer, unsigned4, unsigned8, signed4, signed8 = 0x0, 0x3, 0x4, 0xb, 0xc
	switch encoding & 0x0f {
	case pointer, unsigned8, signed8:
		return r.fixed(8)
	case unsigned4:
		return r.fixed(4)
	case signed4:
		return uint64(int32(r.fixed(4)))
	}
	r.failed = true
	return 0
}

func (r *frameReader) fixed(size uint64) uint64 { return number(r.skip(size)) }

func (r *frameReader) varint() uint64 {
	n, size := binary.Uvarint(r.data[r.at:])
	r.at += max(size, 0)
	r.failed = r.failed || size <= 0
	return n
}

func (r *frameReader) skip(size uint64) []byte {
	if size > uint64(len(r.data)-r.at) {
		r.failed = true
		return nil
	}
	r.at += int(size)
	return r.data[r.at-int(size) : r.at]
}
