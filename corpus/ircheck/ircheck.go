// Package ircheck finds, in the text of IR, what would make a measurement mislead.
package ircheck

import (
	"bytes"
	"fmt"
	"strings"
)

// A Problem is a reason not to trust a module's counts. The values are stable,
// so they can be stored.
type Problem string

// The problems, of which a module has the first that applies.
const (
	None     Problem = ""
	Empty    Problem = "empty"
	OptNone  Problem = "optnone"
	NoInline Problem = "noinline"
	NoTriple Problem = "no-triple"
	// NoBackend is found not in the module, but by asking a toolchain about its Triple.
	NoBackend Problem = "no-backend"
	// OutdatedMetadata is found by a toolchain's verifier.
	OutdatedMetadata Problem = "outdated-metadata"
)

// A Module sums up the lines of one module. The zero value is ready to use.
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

// Line takes the next line, and does not keep it.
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
	unquoted := false
	for part := range bytes.SplitSeq(line, []byte(`"`)) {
		if unquoted = !unquoted; !unquoted {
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

// Problem judges the lines so far. A few optnone or noinline functions are
// their author's choice, and no problem.
func (m *Module) Problem() Problem {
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
		return Empty
	case 2*optNone > all-alwaysInline:
		return OptNone
	case noInline > 0 && optNone+noInline+alwaysInline == all:
		return NoInline
	case m.Triple == "":
		return NoTriple
	}
	return None
}

// Findings are the names of the files that have each problem.
type Findings map[Problem][]string

// Add notes a file's problem, which may be None.
func (f Findings) Add(problem Problem, file string) { f[problem] = append(f[problem], file) }

const remake = "make the IR with clang -O3 -Xclang -disable-llvm-passes, or give the sources to tracker corpus add"

// Warnings returns one sentence for each problem that was found.
func (f Findings) Warnings() (warnings []string) {
	for _, known := range []struct {
		problem Problem
		wording string
	}{
		{OptNone, "most functions are optnone in %s, so passes skip them; " + remake},
		{NoInline, "every function is noinline in %s, so the inliner has nothing to do; leave out -O0 and -fno-inline"},
		{NoTriple, "there is no target triple in %s, so nothing is vectorized or tuned for a CPU; add a target triple line"},
		{NoBackend, "a side lacks the target of %s, so nothing is vectorized or tuned for a CPU; add it to LLVM_TARGETS_TO_BUILD"},
		{OutdatedMetadata, "a side's verifier rejects metadata in %s, which passes may misread; make the IR with a newer clang"},
		{Empty, "the module is empty in %s, so passes have nothing to work on"},
	} {
		if files := f[known.problem]; len(files) > 0 {
			warnings = append(warnings, fmt.Sprintf(known.wording, some(files)))
		}
	}
	return warnings
}

func some(files []string) string {
	const named = 3
	if len(files) <= named {
		return strings.Join(files, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(files[:named], ", "), len(files)-named)
}
