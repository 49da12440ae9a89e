//go:build linux && amd64

package translate

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// privateMemory returns the bytes of the program's anonymous pages and its copies of files' pages, resident or in swap.
// A page that was only read is neither.
func (t *task) privateMemory() (uint64, error) {
	vmas, err := t.vmas()
	if err != nil {
		return 0, err
	}
	// smaps takes several times as long, because it also looks at each page of every file.
	pages, err := t.anonymousPages(t.space.privateSpans(vmas)...)
	if err == nil && (!t.space.forked || t.space.inherited != nil || pages.shared == 0) {
		return pages.own * pageSize, nil
	}
	smaps, err := os.ReadFile(t.ProcPath("smaps"))
	if err != nil {
		return 0, err
	}
	return privateInSmaps(string(smaps), t.space.mayHavePrivatePages)
}

func (s *addressSpace) privateSpans(vmas []vma) (spans []span) {
	for _, v := range vmas {
		switch last := len(spans) - 1; {
		case !s.mayHavePrivatePages(v):
		case last >= 0 && spans[last].end == v.start:
			spans[last].end = v.end
		default:
			spans = append(spans, span{v.start, v.end})
		}
	}
	return spans
}

// mayHavePrivatePages is false for the counter's own memory too, and for the stack that it has replaced.
func (s *addressSpace) mayHavePrivatePages(v vma) bool {
	ofKernel := v.path == "[stack]" || strings.HasPrefix(v.path, "[v")
	return strings.HasSuffix(v.permissions, "p") && !ofKernel && !reserved(v.start, v.end-v.start) &&
		!s.neverWritable(span{v.start, v.end})
}

func (s *addressSpace) neverWritable(at span) bool {
	holds := func(m mapping) bool { return m.matchesFile && m.Start <= at.start && at.end <= m.End }
	return slices.ContainsFunc(s.low, holds)
}

// A span is the addresses from start up to end, which are those of pages.
type span struct{ start, end uint64 }

type pageCounts struct {
	own    uint64
	shared uint64 // with another process since a fork, or the kernel's one page of zeros
}

// The bits of an entry of /proc/PID/pagemap.
const (
	pageExclusive = 1 << 56
	pageGuard     = 1 << 58
	pageOfFile    = 1 << 61
	pageSwapped   = 1 << 62
	pagePresent   = 1 << 63
)

var errSparse = errors.New("too many addresses to look at each")

// A pageSet is the sorted addresses of some pages.
type pageSet []uint64

func (p pageSet) overlaps(s span) bool {
	i, _ := slices.BinarySearch(p, s.start)
	return i < len(p) && p[i] < s.end
}

// ownPages returns the pages that make up the private memory of a process that has never forked.
func (t *task) ownPages(vmas []vma) (pageSet, error) {
	pages := pageSet{}
	err := t.readPageTables(t.space.privateSpans(vmas), func(addr, entry uint64) {
		var counts pageCounts
		if counts.add(entry); counts.own != 0 {
			pages = append(pages, addr)
		}
	})
	return pages, err
}

// anonymousPages counts the pages of some spans, which must be in order. What a copy has from its template is its own.
func (t *task) anonymousPages(spans ...span) (counts pageCounts, err error) {
	inherited := t.space.inherited
	err = t.readPageTables(spans, func(addr, entry uint64) {
		for len(inherited) > 0 && inherited[0] < addr {
			inherited = inherited[1:]
		}
		if len(inherited) > 0 && inherited[0] == addr {
			entry |= pageExclusive
		}
		counts.add(entry)
	})
	return counts, err
}

// readPageTables visits each page that is in memory or in swap.
func (t *task) readPageTables(spans []span, visit func(addr, entry uint64)) error {
	const entrySize, maxBytes = 8, 2 << 30
	var bytes uint64
	for _, s := range spans {
		bytes += s.end - s.start
	}
	if bytes > maxBytes {
		return errSparse
	}
	pagemap, err := unix.Open(t.ProcPath("pagemap"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(pagemap)
	var buffer [2048 * entrySize]byte
	for _, s := range spans {
		for page, end := s.start/pageSize, s.end/pageSize; page < end; page += uint64(len(buffer)) / entrySize {
			entries := buffer[:min(uint64(len(buffer)), (end-page)*entrySize)]
			if n, _ := unix.Pread(pagemap, entries, int64(page*entrySize)); n < len(entries) {
				return unix.EIO
			}
			for addr := page * pageSize; len(entries) > 0; addr, entries = addr+pageSize, entries[entrySize:] {
				if entry := binary.LittleEndian.Uint64(entries); entry&(pagePresent|pageSwapped) != 0 {
					visit(addr, entry)
				}
			}
		}
	}
	return nil
}

func (c *pageCounts) add(entry uint64) {
	switch {
	case entry&(pageOfFile|pageGuard) != 0:
	case entry&(pageSwapped|pageExclusive) != 0:
		c.own++
	case entry&pagePresent != 0:
		c.shared++
	}
}

// privateInSmaps sums the wanted entries of /proc/PID/smaps.
func privateInSmaps(smaps string, wanted func(vma) bool) (bytes uint64, err error) {
	if smaps == "" {
		return 0, unix.ESRCH
	}
	var counted bool
	var swap uint64
	for line := range strings.Lines(smaps) {
		name, value, _ := strings.Cut(line, " ")
		if !strings.HasSuffix(name, ":") {
			counted = wanted(parseVMA(line))
		}
		if !counted || name != "Anonymous:" && name != "Swap:" && name != "SwapPss:" {
			continue
		}
		kibibytes, err := strconv.ParseUint(strings.Trim(value, " kB\n"), 10, 64)
		switch {
		case err != nil:
			return 0, fmt.Errorf("reading smaps: %w", err)
		case name == "Anonymous:":
			bytes += kibibytes << 10
		case name == "Swap:":
			swap = kibibytes << 10
		case kibibytes > 0: // without any SwapPss, what is in swap is a tmpfs file's
			bytes += swap
		}
	}
	return bytes, nil
}
