// Package translate counts instructions exactly, without hardware counters, by
// running a translation of the program that counts as it goes. Every run of an
// executable shares one translation. docs/counter.md gives the design.
package translate

// Name selects this counter.
const Name = "translate"
