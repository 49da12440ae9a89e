package store

// varints reads numbers. Once it is damaged, they are all zero.
type varints struct {
	content []byte
	at      int
	damaged bool
}

func (v *varints) rest() []byte { return v.content[v.at:] }

func (v *varints) fail() uint64 {
	v.at, v.damaged = len(v.content), true
	return 0
}

// next is binary.Uvarint without its check for overflow, since a comparison reads some fifty million numbers.
func (v *varints) next() (number uint64) {
	for i, b := range v.content[v.at:] {
		number |= uint64(b&0x7f) << (7 * uint(i) & 63)
		if b < 0x80 {
			v.at += i + 1
			return number
		}
	}
	return v.fail()
}

// nextSigned reads what binary.AppendVarint wrote, in two's complement.
func (v *varints) nextSigned() uint64 {
	number := v.next()
	return number>>1 ^ -(number & 1)
}

// within takes a number for damage if it is more than most.
func (v *varints) within(number uint64, most int) int {
	if number > uint64(most) {
		number = v.fail()
	}
	return int(number)
}

// text reads a length, and then so many bytes.
func (v *varints) text() string {
	length := v.length()
	v.at += length
	return string(v.content[v.at-length : v.at])
}

// length reads the length of something that follows, and that takes at least a byte for each item.
func (v *varints) length() int {
	length := v.next()
	return v.within(length, len(v.rest()))
}
