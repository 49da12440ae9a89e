package proc

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A process is the path of its folder in /proc. Polling /proc, unlike an rlimit, is invisible to the
// process, and so changes no instruction count. A process that has exited reads as all zeros.
type process string

func processes() (all []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if name := entry.Name(); name[0] >= '0' && name[0] <= '9' {
			all = append(all, process("/proc/"+name+"/"))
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
	session int
	cpu     time.Duration // including reaped children
}

func (p process) stat() (s processStat) {
	// Fields are numbered from the end of the command name, which may hold any character.
	const session, firstTime, lastTime = 3, 11, 14
	const tick = 10 * time.Millisecond
	text := p.read("stat")
	fields := strings.Fields(text[strings.LastIndex(text, ")")+1:])
	if len(fields) > 0 {
		s.state, s.session = fields[0], number(fields, session)
	}
	for i := firstTime; i <= lastTime; i++ {
		s.cpu += tick * time.Duration(number(fields, i))
	}
	return s
}

// awake reports whether some thread is running, waiting for a CPU or a disk, or stopped.
func (p process) awake() bool {
	threads, _ := os.ReadDir(string(p) + "task")
	return slices.ContainsFunc(threads, func(thread os.DirEntry) bool {
		return strings.ContainsAny((p + process("task/"+thread.Name()+"/")).stat().state, "RDTt")
	})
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
