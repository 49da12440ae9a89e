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
	groups    map[string]attributes
}

type attributes struct{ optNone, noInline, alwaysInline bool }

// A function has attributes of its own, or names a group that is printed later.
type function struct {
	attributes
	group string
}

// Line reads the next line. It does not retain the slice.
func (m *Module) Line(line []byte) {
	if len(line) == 0 || line[0] == ' ' {
		return
	}
	if m.functions == nil {
		m.functions, m.groups = map[function]int{}, map[string]attributes{}
	}
	switch {
	case bytes.HasPrefix(line, []byte("define ")):
		m.functions[readAttributes(line)]++
	case bytes.HasPrefix(line, []byte("attributes #")):
		group := readAttributes(line)
		m.groups[group.group] = group.attributes
	case bytes.HasPrefix(line, []byte("target triple")):
		_, quoted, _ := bytes.Cut(line, []byte(`"`))
		triple, _, _ := bytes.Cut(quoted, []byte(`"`))
		m.Triple = string(triple)
	case line[0] == '@' && !bytes.Contains(line, []byte(" = external ")), bytes.HasPrefix(line, []byte("module asm")):
		m.hasData = true
	}
}

func readAttributes(line []byte) (f function) {
	for i, part := range bytes.Split(line, []byte(`"`)) {
		if i%2 == 1 { // in quotes
			continue
		}
		for word := range bytes.FieldsSeq(part) {
			f.optNone = f.optNone || string(word) == "optnone"
			f.noInline = f.noInline || string(word) == "noinline"
			f.alwaysInline = f.alwaysInline || string(word) == "alwaysinline"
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
		case f.optNone || group.optNone:
			optNone += n
		case f.noInline || group.noInline:
			noInline += n
		case f.alwaysInline || group.alwaysInline:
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
