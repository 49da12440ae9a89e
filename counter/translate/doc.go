// Package translate counts instructions exactly, without hardware counters, by dynamic binary translation under
// ptrace. docs/counter.md says what a program sees, and which programs are refused.
//
// # Translation
//
// The tracer starts a command and maps a code cache into it, read-only. Every run of an executable shares one cache
// (pool.go). Package codecache translates each basic block, x86-64 to x86-64, when it is first reached. A branch to
// untranslated code traps to the tracer, which translates the target and patches the branch, so that it traps only
// once. An indirect branch finds its target in a table, and traps only on a miss.
//
// Blocks are joined into traces of known length, and only the edges that leave a trace have counters. The count is
// their weighted sum, and each function's cost follows from the same counters. As a cache's profile grows, its code
// is translated again with the hot side of each branch on the trace.
//
// # Stops
//
// A seccomp filter stops the program only at the system calls that have a rule (syscalls.go). Those rules fix its
// addresses, clocks, random bytes and process IDs. For a signal, the thread is stepped to the start of one of the
// program's own instructions, so that the handler sees the program's own registers (signals.go).
//
// A command that repeats is forked from a template process, which is held at the end of its start-up (template.go).
// Its count, profile and peak memory equal those of an ordinary run.
//
// # Other caches
//
// The instruction clock, call stacks, the heap and each shifted layout need other code, and so a cache of their own.
// Each is filled in one go from the first cache's profile (seeds.go). For stacks and the heap, the code logs its path,
// and the tracer replays the log on a shadow stack. For the heap it does so before any system call that gives pages
// back, while the page tables still show which were written (heap.go).
//
// # The reference
//
// A second engine single-steps the original code under the same rules (stepper.go). The tests require the two counts
// to be equal in every function, and the program to behave as it does natively.
package translate

// The names that select this counter, with an x86-64-v2 and an x86-64-v3 CPU.
const (
	Name   = "translate"
	NameV3 = "translate-v3"
)
