package pipeline

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"tracker/counter/symbols"
	"tracker/internal/proc"
	"tracker/measure"
)

// A frame is one entry of a backtrace.
type frame struct {
	measure.Symbol
	address   uint64
	inRuntime bool // of C or C++, as malloc is
}

// frameAddress matches a frame as LLVM prints it with a symbolizer or with dladdr, or as glibc does.
var frameAddress = regexp.MustCompile(`(?m)^(?: *#\d+ |\d+ +\S+ +|\S*\[)0x([0-9a-f]+)\b`)

var runtimeLibrary = regexp.MustCompile(`^(libc|libm|libpthread|ld-musl|libstdc\+\+|libc\+\+)[.-]`)

// interruptedFrames returns the frames of a dump's backtrace below the signal handler, innermost first.
// The names come from the files' symbols, as a profile's do: the tool prints only those that it exports.
func interruptedFrames(dump *proc.Dump) []frame {
	space := addressSpace{mappings: dump.Mappings, tables: map[string]*symbols.File{}}
	defer space.close()
	var addresses []uint64
	for _, match := range frameAddress.FindAllStringSubmatch(dump.Text, -1) {
		if address, err := strconv.ParseUint(match[1], 16, 64); err == nil {
			addresses = append(addresses, address)
		}
	}
	var frames []frame
	for i, address := range addresses[space.handlerDepth(addresses):] {
		// All but the first are return addresses, which may be the first byte of the next function.
		frames = append(frames, frame{space.symbolAt(address - uint64(min(i, 1))), address, space.inRuntime(address)})
	}
	return frames
}

// An addressSpace names the code of a process that has ended.
type addressSpace struct {
	mappings []proc.Mapping
	tables   map[string]*symbols.File // by path
	open     []*os.File
}

// handlerDepth returns the number of frames up to and including the signal trampoline, or all if there is none.
func (s *addressSpace) handlerDepth(addresses []uint64) int {
	for i, address := range addresses {
		// The trampoline is the first frame in libc, which seldom has its symbol. A static tool may have it.
		if s.inRuntime(address) || s.symbolAt(address).Name == "__restore_rt" {
			return i + 1
		}
	}
	return len(addresses)
}

func (s *addressSpace) inRuntime(address uint64) bool {
	m, mapped := s.mappingAt(address)
	return mapped && runtimeLibrary.MatchString(filepath.Base(m.Path))
}

func (s *addressSpace) mappingAt(address uint64) (proc.Mapping, bool) {
	i := slices.IndexFunc(s.mappings, func(m proc.Mapping) bool { return m.Start <= address && address < m.End })
	if i < 0 {
		return proc.Mapping{}, false
	}
	return s.mappings[i], true
}

func (s *addressSpace) symbolAt(address uint64) measure.Symbol {
	unknown := measure.Symbol{Name: measure.UnnamedPrefix + "in unknown code"}
	m, mapped := s.mappingAt(address)
	if !mapped {
		return unknown
	}
	if s.tables[m.Path] == nil {
		file, err := os.Open(m.Path)
		if err != nil {
			return unknown
		}
		s.open = append(s.open, file)
		s.tables[m.Path] = symbols.Read(m.Path, file)
	}
	return s.tables[m.Path].At(address - m.Start + m.Offset).Symbol
}

func (s *addressSpace) close() {
	for _, file := range s.open {
		file.Close()
	}
}
