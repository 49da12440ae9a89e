// Package translate counts instructions exactly, without hardware counters, by dynamic binary translation under
// ptrace. Every run of an executable shares one code cache. docs/counter.md gives the design.
package translate

// The names that select this counter, with an x86-64-v2 and an x86-64-v3 CPU.
const (
	Name   = "translate"
	NameV3 = "translate-v3"
)
