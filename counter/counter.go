// Package counter defines the interface for counting a command's instructions. The packages beneath it implement
// the counters, and none of them knows about LLVM.
package counter

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"syscall"

	"tracker/internal/proc"
	"tracker/measure"
)

// A Counter counts the instructions that a command and all its descendants
// execute in user space. It is safe for concurrent use.
type Counter interface {
	// Name is the value of --counter that selects it.
	Name() string
	// Identity changes whenever the same command could get another count.
	// Counts are comparable only when their identities are equal.
	Identity() string
	// Profiles reports whether the counter supports a Command's Profile, Stacks, Heap, Layout and Clock,
	// and gives a Result's PeakMemory and Allocations.
	Profiles() bool
	// Count runs cmd to its end. A command that fails or crashes is a Result,
	// not an error. When ctx ends, Count kills the whole process tree and
	// returns ctx.Err(). No process outlives the call, or the calling process.
	Count(ctx context.Context, cmd Command) (Result, error)
	// Flush frees the translated code that commands share. No command may be
	// running. The counter holds nothing else, and stays usable.
	Flush() error
}

// A Command is one invocation, spelled out in full: nothing is inherited.
type Command struct {
	Path string   // the executable; PATH is not searched
	Args []string // the whole argv, Args[0] included
	Env  []string
	Dir  string // empty for the caller's own

	// Regular files give repeatable counts; a pipe's reads vary in size.
	// A nil file is the null device.
	Stdin, Stdout, Stderr *os.File

	// Isolated also resets what a process inherits besides its environment,
	// such as its stack limit and ignored signals, and hides where Dir and the
	// links in it really are, as far as the counter can.
	Isolated bool

	// Tool, if set, identifies the program together with its libraries, and changes no count. Commands share
	// translated code only if it is equal. Isolated ones that differ only in Dir and the streams may also share
	// their start-up; the caller's offsets in those files then stay at the start.
	Tool string

	// ListFiles asks for Result.Files, and changes no count. Every counter supports it.
	ListFiles bool

	// Profile asks for Result.Functions, and changes no count.
	Profile bool
	// Stacks asks for Result.Stacks, and changes no count. It is several times slower, and excludes Clock.
	Stacks bool
	// Heap asks for Result.Heap, and changes no count. It is as slow as Stacks, and excludes that and Clock.
	Heap bool
	// NoSystemDebugFiles keeps names independent of which debug packages this machine has. It must be the same for
	// all commands between two calls of Flush.
	NoSystemDebugFiles bool
	// Layout selects where the heap, the stack and the mappings lie. Zero is the default, and each other number is
	// another fixed layout.
	Layout int
	// ShiftCode has a Layout move position-independent code and its static data too, by parts of a page, as a
	// rebuild does. Each such layout needs a translation of its own.
	ShiftCode bool
	// Clock makes every clock, the date too, show one microsecond for each
	// instruction that the thread has executed. That is also getrusage's user time.
	// Its system time is 100 microseconds for each earlier getrusage of the
	// thread, which tells how timers nest, and the rest is zero.
	Clock bool
}

// IsolatedDir is the path by which an isolated command knows its Dir, wherever that is.
const IsolatedDir = proc.Cwd

// A Result is what one command cost, and how its first process ended.
type Result struct {
	Instructions uint64
	ExitCode     int               // -1 when a signal ended it
	Signal       syscall.Signal    // 0 when it exited
	Hardware     *measure.Hardware // nil unless the counter reads the CPU's own counters
	// Shifted reports that ShiftCode could move all the code that ran.
	Shifted bool
	// PeakMemory is the most private memory, in bytes, that any one of its processes had written and not given back.
	// It is nil if the counter cannot tell.
	PeakMemory *uint64
	// Functions are those that ran, each Symbol once, in no order. They add up to Instructions.
	Functions []measure.Function
	// Allocations are the program's calls to its allocator for memory, each request once. They come with Functions, and
	// are nil if any process had no allocator that can be recognized.
	Allocations *uint64
	// Stacks add up to Instructions, unless a thread was killed. They are nil if there are too many to hold.
	Stacks *measure.CallTree
	// Heap is of the process with the highest peak. It is nil if there are too many stacks to hold.
	Heap *measure.HeapProfile
	// Files are the files and folders that the command or a descendant opened for
	// reading or executed, or tried to, sorted and each once. Paths that it also
	// opened to create, truncate or only write are left out, as are the interpreters
	// that the kernel loads. An absolute path is as the program spelled it. A relative
	// one is joined to the real path of its folder, and is not cleaned.
	Files []string
	// Probed are the other paths that an isolated command asked about, as stat and access do.
	Probed []string
}

// A Refusal is the error for a program that a counter cannot count exactly.
// It is about that program: other commands can still be counted.
type Refusal struct {
	Reason string
	Remedy string // what the user can do
	// Instead names a counter that can count this program, if there is one. Untouched then reports that the
	// command has had no effect yet, so it is safe to restart.
	Instead   string
	Untouched bool

	Program     string // the path of its executable
	CommandLine string
	Process     int // from 1, in the order that the command started them; 0 if unknown
}

func (r *Refusal) Error() string {
	text := "cannot count " + cmp.Or(r.Program, "this program")
	switch {
	case r.Process == 1:
		text += " (the command's first process)"
	case r.Process > 1:
		text += fmt.Sprintf(" (process %d of the command, run as %.100q)", r.Process, r.CommandLine)
	}
	text += ": " + r.Reason
	if r.Remedy != "" {
		text += "; " + r.Remedy
	}
	return text
}
