package proc

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A process is the path of its folder in /proc. Polling /proc, unlike an rlimit, is invisible to the
// process, and so changes no instruction count. A process that has exited reads as all zeros.
type process string

func processes() (all []process) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	for _, name := range names {
		if name[0] >= '0' && name[0] <= '9' {
			all = append(all, process("/proc/"+name+"/"))
		}
	}
	return all
}

// ages remembers which processes are older than the tracker, and so are none of its tools. Most of a machine's are.
type ages struct {
	older map[process]bool
	since time.Time
}

// agesLifetime bounds the harm if, between two listings, an older process exits and a tool is given its ID.
const agesLifetime = 10 * time.Second

var ownStart = sync.OnceValue(func() int { return process("/proc/self/").stat().start })

// younger lists the processes that the tracker may have started.
func (a *ages) younger() []process {
	known := a.older
	if time.Since(a.since) > agesLifetime {
		known, a.since = nil, time.Now()
	}
	a.older = make(map[process]bool, len(known))
	return slices.DeleteFunc(processes(), func(p process) bool {
		older, ok := known[p]
		if !ok {
			s := p.stat()
			older = s.state != "" && s.start < ownStart()
		}
		a.older[p] = older
		return older
	})
}

func (p process) id() int {
	id, _ := strconv.Atoi(path.Base(string(p)))
	return id
}

// threads returns the folders of the threads, which have the same files as a process's.
func (p process) threads() (all []process) {
	entries, _ := os.ReadDir(string(p) + "task")
	for _, entry := range entries {
		all = append(all, p+process("task/"+entry.Name()+"/"))
	}
	return all
}

func (p process) descendsFrom(ancestor int) bool {
	parent := p.stat().parent
	return parent == ancestor || parent != 0 && process(fmt.Sprintf("/proc/%d/", parent)).descendsFrom(ancestor)
}

// catches reports whether the process has a handler for a signal.
func (p process) catches(signal syscall.Signal) bool {
	var caught uint64
	_, rest, _ := strings.Cut(p.read("status"), "\nSigCgt:")
	_, err := fmt.Sscanf(rest, "%x", &caught)
	return err == nil && caught&(1<<(signal-1)) != 0
}

// A Mapping is a range of addresses that holds a file's content from Offset on.
type Mapping struct {
	Start, End, Offset uint64
	Path               string
}

func (p process) mappings() (all []Mapping) {
	for line := range strings.SplitSeq(p.read("maps"), "\n") {
		var m Mapping
		var permissions string
		_, err := fmt.Sscanf(line, "%x-%x %s %x", &m.Start, &m.End, &permissions, &m.Offset)
		if slash := strings.Index(line, " /"); err == nil && slash >= 0 {
			m.Path = line[slash+1:]
			all = append(all, m)
		}
	}
	return all
}

func (p process) cwd() string {
	dir, _ := os.Readlink(string(p) + "cwd")
	return dir
}

func (p process) read(name string) string {
	content, _ := os.ReadFile(string(p) + name)
	return string(content)
}

// number parses words[i], or returns zero if that word is absent or malformed.
func number(words []string, i int) (n int) {
	if i < len(words) {
		n, _ = strconv.Atoi(words[i])
	}
	return n
}

// privateMemory leaves out mapped files, and the code that the counter shares.
func (p process) privateMemory() int64 {
	const resident, shared = 1, 2
	pages := strings.Fields(p.read("statm"))
	return int64(number(pages, resident)-number(pages, shared)) * int64(os.Getpagesize())
}

// A processStat is part of a process's or a thread's stat file.
type processStat struct {
	state   string
	parent  int
	session int
	start   int           // in ticks since boot
	cpu     time.Duration // including reaped children
}

func (p process) stat() (s processStat) {
	// Fields are numbered from the end of the command name, which may hold any character.
	const parent, session, firstTime, lastTime, start = 1, 3, 11, 14, 19
	const tick = 10 * time.Millisecond
	text := p.read("stat")
	fields := strings.Fields(text[strings.LastIndex(text, ")")+1:])
	if len(fields) > 0 {
		s.state, s.parent, s.session = fields[0], number(fields, parent), number(fields, session)
		s.start = number(fields, start)
	}
	for i := firstTime; i <= lastTime; i++ {
		s.cpu += tick * time.Duration(number(fields, i))
	}
	return s
}

// awake reports whether a thread is running, waiting for a CPU or a disk, or stopped.
func (s processStat) awake() bool { return strings.ContainsAny(s.state, "RDTt") }

// awake reports whether some thread is awake.
func (p process) awake() bool {
	return slices.ContainsFunc(p.threads(), func(thread process) bool { return thread.stat().awake() })
}

// SessionCPU returns the CPU time of a session's live processes. It changes whenever one of them runs.
func SessionCPU(session int) (cpu time.Duration) {
	for _, p := range processes() {
		if s := p.stat(); s.session == session {
			cpu += s.cpu
		}
	}
	return cpu
}
