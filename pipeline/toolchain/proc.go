package toolchain

import (
	"os"
	"strconv"
	"strings"
)

// A process is its folder in /proc. Reading that, unlike a resource limit, shows
// the process nothing, and so moves no count. One that has ended has zero of everything.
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

func (p process) folder() string {
	folder, _ := os.Readlink(string(p) + "cwd")
	return folder
}

func (p process) read(name string) string {
	content, _ := os.ReadFile(string(p) + name)
	return string(content)
}

// number returns a word of text, or zero if it is absent or no number.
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

// sessionTicks changes whenever a process of the session uses the CPU.
func sessionTicks(session int) (ticks int) {
	// These count from after the name, which may hold anything.
	const itsSession, firstTime, lastTime = 3, 11, 14
	for _, p := range processes() {
		stat := p.read("stat")
		if fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:]); number(fields, itsSession) == session {
			for i := firstTime; i <= lastTime; i++ {
				ticks += number(fields, i)
			}
		}
	}
	return ticks
}
