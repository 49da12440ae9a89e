// Package ircheck finds properties of printed IR that would make a measurement misleading.
package ircheck

import (
	"bytes"

	"tracker/measure"
)

// A Module summarizes the lines of one module. The zero value is ready to use.
type Module struct {
	Triple string

	hasData   bool
	functions map[function]int
	groups    map[string]Attributes
}

// Attributes are those of a function that keep passes from it.
type Attributes struct{ OptNone, NoInline, AlwaysInline bool }

// A function has attributes of its own, or names a group that is printed later.
type function struct {
	Attributes
	group string
}

// Line reads the next line. It does not retain the slice.
func (m *Module) Line(line []byte) {
	if len(line) == 0 || line[0] == ' ' {
		return
	}
	m.allocate()
	switch {
	case bytes.HasPrefix(line, []byte("define ")):
		m.functions[readAttributes(line)]++
	case bytes.HasPrefix(line, []byte("attributes #")):
		group := readAttributes(line)
		m.groups[group.group] = group.Attributes
	case bytes.HasPrefix(line, []byte("target triple")):
		_, quoted, _ := bytes.Cut(line, []byte(`"`))
		triple, _, _ := bytes.Cut(quoted, []byte(`"`))
		m.Triple = string(triple)
	case line[0] == '@' && !bytes.Contains(line, []byte(" = external ")), bytes.HasPrefix(line, []byte("module asm")):
		m.hasData = true
	}
}

// Define adds a function, for a caller that has no printed text.
func (m *Module) Define(attributes Attributes) {
	m.allocate()
	m.functions[function{Attributes: attributes}]++
}

// DefineData is Define for a variable, an alias or assembly.
func (m *Module) DefineData() { m.hasData = true }

func (m *Module) allocate() {
	if m.functions == nil {
		m.functions, m.groups = map[function]int{}, map[string]Attributes{}
	}
}

func readAttributes(line []byte) (f function) {
	for i, part := range bytes.Split(line, []byte(`"`)) {
		if i%2 == 1 { // in quotes
			continue
		}
		for word := range bytes.FieldsSeq(part) {
			f.OptNone = f.OptNone || string(word) == "optnone"
			f.NoInline = f.NoInline || string(word) == "noinline"
			f.AlwaysInline = f.AlwaysInline || string(word) == "alwaysinline"
			if word[0] == '#' {
				f.group = string(word)
			}
		}
	}
	return f
}

// Problem returns the problem, if any, in the lines so far. A few optnone or noinline functions are
// their author's choice, and no problem.
func (m *Module) Problem() measure.IRProblem {
	var all, optNone, noInline, alwaysInline int
	for f, n := range m.functions {
		all += n
		switch group := m.groups[f.group]; {
		case f.OptNone || group.OptNone:
			optNone += n
		case f.NoInline || group.NoInline:
			noInline += n
		case f.AlwaysInline || group.AlwaysInline:
			alwaysInline += n
		}
	}
	switch {
	case all == 0 && !m.hasData:
		return measure.EmptyModule
	case 2*optNone > all-alwaysInline:
		return measure.OptNone
	case noInline > 0 && optNone+noInline+alwaysInline == all:
		return measure.NoInline
	case m.Triple == "":
		return measure.NoTriple
	}
	return measure.NoProblem
}
