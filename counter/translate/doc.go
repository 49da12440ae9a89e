// Package translate counts instructions exactly, without hardware counters, by
// running a translation of the program that counts as it goes. Every run of an
// executable shares one translation. docs/counter.md gives the design.
package translate

// The names that select this counter, with an x86-64-v2 and an x86-64-v3 CPU.
const (
	Name   = "translate"
	NameV3 = "translate-v3"
)
