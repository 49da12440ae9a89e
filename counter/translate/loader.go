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

// The entries of the auxiliary vector that a program gets.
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
	regions, err := t.vmas()
	if err != nil {
		return err
	}
	stack := regions[slices.IndexFunc(regions, func(r vma) bool { return t.regs.Rsp < r.end })]
	start, err := t.readStartupStack(stack.end)
	if err != nil {
		return err
	}
	if err := t.installInjectStub(); err != nil {
		return fmt.Errorf("preparing the process for counting: %w", err)
	}
	if first {
		rules := always
		if t.run.clocked {
			rules |= whenClocked
		}
		if t.run.files != nil {
			rules |= whenListing
		}
		if t.filters = new(ruleSet); t.run.view != nil {
			rules, err = rules|whenIsolated, t.isolate()
		}
		if err == nil {
			err = t.installFilter(rules)
		}
		if err != nil {
			return err
		}
	}
	calls, err := t.moveImages(regions, start.aux)
	if err != nil {
		return err
	}
	content := start.build(t)
	t.regs.Rsp, t.regs.Rax = stackTop-uint64(len(content)), 0
	size, protection := roundUp(uint64(len(content)), pageSize)+initialStack, uint64(readWrite)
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

// moveImages gives the calls that bring the executable and its loader below
// codecache.ProgramEnd, and adjusts the registers and aux to match.
func (t *task) moveImages(regions []vma, aux map[uint64]uint64) (calls []call, err error) {
	var executable, loader []vma
	image, loaderPath := &executable, ""
	for _, r := range regions {
		switch {
		case r.path == "[stack]" || strings.HasPrefix(r.path, "[v"): // the vDSO is left unused
			continue
		case r.start == aux[atBase], loaderPath != "" && r.path == loaderPath:
			image, loaderPath = &loader, r.path
		case strings.HasPrefix(r.path, "/"):
			image = &executable
		}
		*image = append(*image, r) // zero-filled data stays with the file before it
	}
	if t.space.executable, err = fileID(t.ProcPath("exe")); err != nil {
		return nil, err
	}
	if err := t.checkISALevel(t.ProcPath("exe")); err != nil {
		return nil, err
	}
	calls, moved, err := t.space.place(executable, t.space.executable)
	aux[atPhdr] += moved
	aux[atEntry] += moved
	if err == nil && loader != nil {
		path := t.ProcPath("root") + loaderPath
		if t.space.loader, err = fileID(path); err != nil {
			return nil, err
		}
		if err := t.checkISALevel(path); err != nil {
			return nil, err
		}
		var more []call
		more, moved, err = t.space.place(loader, t.space.loader)
		calls = append(calls, more...)
		aux[atBase] += moved
	}
	t.regs.Rip += moved
	return calls, err
}

// place records an image in the address space, and moves it there if it must.
func (s *addressSpace) place(image []vma, file codecache.FileID) (calls []call, moved uint64, err error) {
	start, end := image[0].start, image[len(image)-1].end
	// The kernel puts whatever can be moved far above this.
	if fixed := start < 1<<40; !fixed {
		addr, ok := s.findLow(end-start, hugePage)
		if !ok {
			return nil, 0, errTooLarge
		}
		moved = addr - start
	} else if end > codecache.ProgramEnd {
		return nil, 0, errTooLarge
	}
	for _, r := range image {
		size := r.end - r.start
		if moved != 0 {
			calls = append(calls, call{unix.SYS_MREMAP, r.start, size, size, unix.MREMAP_MAYMOVE | unix.MREMAP_FIXED, r.start + moved})
		}
		s.insert(mapping{
			Segment:     codecache.Segment{File: file, Offset: r.offset, Start: r.start + moved, End: r.end + moved},
			matchesFile: strings.HasPrefix(r.path, "/") && r.permissions[1] != 'w',
			executable:  r.executable(),
		})
	}
	return calls, moved, nil
}

var errTooLarge = refuse(useAnother,
	"its executable and libraries do not fit in the first %d MiB of addresses", codecache.ProgramEnd>>20)

// startupStack is what the kernel left on the stack.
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
	next := func() (word uint64) { word, words = binary.LittleEndian.Uint64(words), words[8:]; return word }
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

// build gives the stack that ends at stackTop. It tells nothing of the kernel or
// the CPU, and leaves out the vDSO, whose code differs from kernel to kernel.
func (s startupStack) build(t *task) []byte {
	random := make([]byte, 16)
	t.random.Read(random)
	items := slices.Concat([]string{string(random), "x86_64"}, s.args, s.env, []string{s.fileName, ""})
	data := []byte(strings.Join(items, "\x00"))
	data = append(data, make([]byte, roundUp(uint64(len(data))+8, 16)-uint64(len(data))+t.run.layout.stack)...)
	addr := stackTop - uint64(len(data))
	next := func() (at uint64) { at, addr, items = addr, addr+uint64(len(items[0]))+1, items[1:]; return at }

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
