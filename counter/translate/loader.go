//go:build linux && amd64

package translate

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"tracker/counter/codecache"
)

// The AT_ keys of the auxiliary vector.
const (
	atPhdr, atPhent, atPhnum, atPagesz          = 3, 4, 5, 6
	atBase, atFlags, atEntry                    = 7, 8, 9
	atUID, atEUID, atGID, atEGID                = 11, 12, 13, 14
	atPlatform, atHwcap, atClktck, atSecure     = 15, 16, 17, 23
	atRandom, atHwcap2, atExecfn, atMinsigstksz = 25, 26, 31, 51
)

// relocateProgram moves what exec has loaded to fixed addresses, and builds a new stack.
func (t *task) relocateProgram(first bool) error {
	const longMode = 0x33
	if t.regs.Cs != longMode || t.regs.Rsp < 1<<32 {
		return refuse("build it for 64 bits, or "+useAnother, "it is a 32-bit program")
	}
	vmas, err := t.vmas()
	if err != nil {
		return err
	}
	stack := vmas[slices.IndexFunc(vmas, func(v vma) bool { return t.regs.Rsp < v.end })]
	start, err := t.readStartupStack(stack.end)
	if err != nil {
		return err
	}
	if err := t.installInjectStub(); err != nil {
		return fmt.Errorf("preparing the process for counting: %w", err)
	}
	if first {
		if err := t.prepareFirstProcess(); err != nil {
			return err
		}
	}
	calls, err := t.moveImages(vmas, start.aux)
	if err != nil {
		return err
	}
	content := start.build(t)
	t.regs.Rsp = stackTop - uint64(len(content))
	t.regs.Rax = 0
	size := roundUp(uint64(len(content)), pageSize) + initialStack
	protection := uint64(readWrite)
	if stack.executable() {
		protection |= unix.PROT_EXEC
	}
	calls = append(calls, mmapAnonymous(stackTop-size, size, protection, unix.MAP_FIXED|unix.MAP_GROWSDOWN))
	if _, err := t.inject(calls...); err != nil {
		return err
	}
	_, err = t.WriteAt(content, int64(t.regs.Rsp))
	return err
}

// prepareFirstProcess sets up the state that all the command's processes inherit.
func (t *task) prepareFirstProcess() error {
	t.filters = new(ruleSet)
	rules := always
	if t.run.clocked {
		rules |= whenClocked
	}
	if t.run.files != nil {
		rules |= whenListing
	}
	if t.run.view != nil {
		rules |= whenIsolated
		if err := t.resetInherited(); err != nil {
			return err
		}
	}
	return t.installFilter(rules)
}

// moveImages returns the calls that bring the executable and its loader below
// codecache.ProgramEnd, and adjusts the registers and aux to match.
func (t *task) moveImages(vmas []vma, aux map[uint64]uint64) ([]call, error) {
	var executable, loader []vma
	image, loaderPath := &executable, ""
	for _, v := range vmas {
		switch {
		case v.path == "[stack]" || strings.HasPrefix(v.path, "[v"): // the vDSO is left unused
			continue
		case v.start == aux[atBase], loaderPath != "" && v.path == loaderPath:
			image, loaderPath = &loader, v.path
		case strings.HasPrefix(v.path, "/"):
			image = &executable
		}
		*image = append(*image, v) // zero-filled data stays with the file before it
	}
	calls, moved, err := t.placeImage(executable, t.ProcPath("exe"), &t.space.executable)
	if err != nil {
		return nil, err
	}
	aux[atPhdr] += moved
	aux[atEntry] += moved
	if loader != nil {
		var more []call
		more, moved, err = t.placeImage(loader, t.ProcPath("root")+loaderPath, &t.space.loader)
		calls = append(calls, more...)
		aux[atBase] += moved
	}
	t.regs.Rip += moved
	return calls, err
}

// placeImage identifies and checks the file at path, and records its image in the address space.
// If the image is position-independent, it returns the calls that move it, and by how much.
func (t *task) placeImage(image []vma, path string, file *codecache.FileID) (calls []call, moved uint64, err error) {
	if *file, err = fileID(path); err != nil {
		return nil, 0, err
	}
	if err := t.checkISALevel(path); err != nil {
		return nil, 0, err
	}
	start, end := image[0].start, image[len(image)-1].end
	if start >= 1<<40 { // the kernel loads position-independent files far above this
		// The original stays mapped, unused.
		if base, err := t.mapShifted(path, *file); base != 0 || err != nil {
			return nil, base - start, err
		}
		addr, ok := t.space.findLow(end-start, hugePage)
		if !ok {
			return nil, 0, errTooLarge
		}
		moved = addr - start
	} else if end > codecache.ProgramEnd {
		return nil, 0, errTooLarge
	}
	for _, v := range image {
		size := v.end - v.start
		if moved != 0 {
			calls = append(calls, mremapFixed(v.start, size, size, v.start+moved))
		}
		t.space.insert(mapping{
			Segment:     codecache.Segment{File: *file, Offset: v.offset, Start: v.start + moved, End: v.end + moved},
			matchesFile: strings.HasPrefix(v.path, "/") && v.permissions[1] != 'w',
			executable:  v.executable(),
		})
	}
	return calls, moved, nil
}

var errTooLarge = refuse(useAnother,
	"its executable and libraries do not fit in the first %d MiB of addresses", codecache.ProgramEnd>>20)

// A startupStack is what exec leaves on the stack.
type startupStack struct {
	args, env []string
	fileName  string
	aux       map[uint64]uint64
}

func (t *task) readStartupStack(end uint64) (startupStack, error) {
	stack := make([]byte, end-t.regs.Rsp)
	if _, err := t.ReadAt(stack, int64(t.regs.Rsp)); err != nil {
		return startupStack{}, err
	}
	words := stack[8:] // past argc
	next := func() uint64 {
		word := binary.LittleEndian.Uint64(words)
		words = words[8:]
		return word
	}
	text := func(addr uint64) string {
		before, _, _ := bytes.Cut(stack[addr-t.regs.Rsp:], []byte{0})
		return string(before)
	}
	s := startupStack{aux: map[uint64]uint64{}}
	for _, list := range []*[]string{&s.args, &s.env} {
		for addr := next(); addr != 0; addr = next() {
			*list = append(*list, text(addr))
		}
	}
	for key := next(); key != 0; key = next() {
		s.aux[key] = next()
	}
	s.fileName = text(s.aux[atExecfn])
	return s, nil
}

// build returns the content of a stack that ends at stackTop. It reveals nothing about the host's kernel or CPU,
// and leaves out the vDSO, whose code differs from kernel to kernel.
func (s startupStack) build(t *task) []byte {
	random := make([]byte, 16)
	t.random.Read(random)
	items := slices.Concat([]string{string(random), "x86_64"}, s.args, s.env, []string{s.fileName, ""})
	data := []byte(strings.Join(items, "\x00"))
	data = append(data, make([]byte, roundUp(uint64(len(data))+8, 16)-uint64(len(data))+t.run.layout.stack)...)
	addr := stackTop - uint64(len(data))
	next := func() uint64 { // the address of the next item
		at := addr
		addr += uint64(len(items[0])) + 1
		items = items[1:]
		return at
	}

	randomAt, platformAt := next(), next()
	words := []uint64{uint64(len(s.args))}
	for _, list := range [][]string{s.args, s.env} {
		for range list {
			words = append(words, next())
		}
		words = append(words, 0)
	}
	for _, key := range []uint64{atPhdr, atPhent, atPhnum, atPagesz, atBase, atFlags, atEntry,
		atUID, atEUID, atGID, atEGID, atClktck, atSecure} {
		words = append(words, key, s.aux[key])
	}
	words = append(words, atHwcap, baselineFeatures, atHwcap2, 0, atMinsigstksz, maxXSaveSize,
		atRandom, randomAt, atPlatform, platformAt, atExecfn, next(), 0, 0)
	words = append(words, make([]uint64, len(words)%2)...)
	stack, _ := binary.Append(nil, binary.LittleEndian, words)
	return append(stack, data...)
}
