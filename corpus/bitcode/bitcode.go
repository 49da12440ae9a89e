// Package bitcode summarizes a module far faster than opt can print it. It does not verify the
// module, and it declines any for which it might disagree with the printed text.
package bitcode

import (
	"bytes"
	"math"
	"regexp"
	"slices"

	"tracker/corpus/ircheck"
	"tracker/measure"
)

// A Summary is the part of an ir.Text that does not depend on the printer.
type Summary struct {
	IRInstructions int64
	Triple         string
	Problem        measure.IRProblem
}

// The numbers in this file are those of llvm/Bitcode/LLVMBitCodes.h, where none ever changes its meaning.
const (
	moduleBlock         = 8
	attributesBlock     = 9
	attributeGroupBlock = 10
	constantsBlock      = 11
	functionBlock       = 12
	stringTableBlock    = 23
)

// Read summarizes a file, or reports false if it is damaged, or has anything that is unknown or that LLVM may expand.
func Read(file []byte) (Summary, bool) {
	m := module{counting: true}
	if !m.readFile(file) || m.bodies == 0 {
		return Summary{}, false
	}
	return Summary{m.instructions, m.check.Triple, m.check.Problem()}, true
}

// Check is Read without the instructions, and so declines only a file that is damaged or of an unknown form.
func Check(file []byte) (triple string, problem measure.IRProblem, ok bool) {
	var m module
	ok = m.readFile(file)
	return m.check.Triple, m.check.Problem(), ok
}

func (m *module) readFile(file []byte) bool {
	if !bytes.HasPrefix(file, []byte("BC\xc0\xde")) {
		return false
	}
	m.groups = map[uint64]ircheck.Attributes{}
	m.bitstream = bitstream{data: file, at: 32, blockInfo: map[uint64][]abbreviation{}}
	var modules, stringTables int
	for m.left() > 0 && m.require(m.fixed(2) == enterSubblock) {
		switch b := m.enter(); b.id {
		case moduleBlock:
			modules++
			m.read(b, m.moduleRecord, m.moduleSubblock)
		case stringTableBlock:
			stringTables++
			m.read(b, func(r *record) { m.require(!m.counting || !declinedIntrinsic.Match(r.blob)) }, m.skip)
		default:
			m.skip(b)
		}
	}
	return !m.failed && modules == 1 && stringTables == 1 && m.bodies == m.definitions
}

// Calls to debug intrinsics do not count, and a later release may replace a target's intrinsic by several instructions.
var declinedIntrinsic = regexp.MustCompile(`llvm\.(dbg|x86|arm|aarch64|amdgcn|nvvm|ppc|riscv|wasm)\.`)

type module struct {
	bitstream
	counting bool // or else the code is skipped

	check  ircheck.Module
	groups map[uint64]ircheck.Attributes // those that apply to a function, by ID
	lists  []ircheck.Attributes

	instructions        int64
	definitions, bodies int
}

func (m *module) moduleSubblock(b block) {
	switch b.id {
	case blockInfoBlock:
		m.read(b, func(*record) {}, m.skip)
	case attributeGroupBlock:
		m.read(b, m.attributeGroup, m.skip)
	case attributesBlock:
		m.read(b, m.attributeList, m.skip)
	case functionBlock:
		m.bodies++
		if m.counting {
			m.read(b, m.functionRecord, m.constantsOrSkip)
		} else {
			m.skip(b)
		}
	default:
		m.constantsOrSkip(b)
	}
}

func (m *module) moduleRecord(r *record) {
	const version, triple, assembly, variable, function, alias, ifunc = 1, 2, 4, 7, 8, 14, 15
	switch r.code {
	case version:
		m.require(slices.Equal(r.operands, []uint64{2}))
	case triple:
		var name []byte
		for _, c := range r.operands {
			m.require(' ' <= c && c <= '~' && c != '"' && c != '\\') // the printer would escape it
			name = append(name, byte(c))
		}
		m.check.Triple = string(name)
	case assembly, alias, ifunc:
		m.check.DefineData()
	case variable:
		const initializer, linkage, external = 4, 5, 0 // two operands, and a linkage
		if m.require(len(r.operands) > linkage) && (r.operands[initializer] != 0 || r.operands[linkage] != external) {
			m.check.DefineData()
		}
	case function:
		const isDeclaration, attributes = 4, 6 // operands
		if !m.require(len(r.operands) > attributes && r.operands[attributes] <= uint64(len(m.lists))) ||
			r.operands[isDeclaration] != 0 {
			return
		}
		var own ircheck.Attributes
		if list := r.operands[attributes]; list > 0 {
			own = m.lists[list-1]
		}
		m.definitions++
		m.check.Define(own)
	}
}

// attributeGroup reads an ID, the index of what the group applies to, and attributes, each after its form.
func (m *module) attributeGroup(r *record) {
	const (
		group, functionIndex                      = 3, math.MaxUint32
		plain, withNumber, named, namedWithString = 0, 1, 3, 4
		alwaysInline, noInline, optNone           = 2, 14, 37
	)
	if !m.require(r.code == group && len(r.operands) >= 2) || r.operands[1] != functionIndex {
		return
	}
	rest := r.operands[2:]
	take := func() (next uint64) {
		if m.require(len(rest) > 0) {
			next, rest = rest[0], rest[1:]
		}
		return next
	}
	skipString := func() {
		for take() != 0 {
		}
	}
	var found ircheck.Attributes
	for len(rest) > 0 {
		switch take() {
		case plain:
			kind := take()
			found.AlwaysInline = found.AlwaysInline || kind == alwaysInline
			found.NoInline = found.NoInline || kind == noInline
			found.OptNone = found.OptNone || kind == optNone
		case withNumber:
			take()
			take()
		case namedWithString:
			skipString()
			skipString()
		case named:
			skipString()
		default:
			m.require(false)
		}
	}
	m.groups[r.operands[0]] = found
}

// attributeList reads the IDs of some groups, of which one at most is for the function.
func (m *module) attributeList(r *record) {
	const list = 2
	m.require(r.code == list)
	var found ircheck.Attributes
	for _, id := range r.operands {
		if group, ok := m.groups[id]; ok {
			found = group
		}
	}
	m.lists = append(m.lists, found)
}

// codes returns a set of record codes, which are all small.
func codes(members ...int) (set codeSet) {
	for _, code := range members {
		set[code] = true
	}
	return set
}

type codeSet [128]bool

func (s *codeSet) has(code uint64) bool { return code < uint64(len(s)) && s[code] }

var (
	// FUNC_CODE_INST_*
	instructions = codes(2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 15, 16, 19, 20, 23, 24, 26, 27, 28, 29, 30, 31, 34,
		36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 56, 57, 58, 59)
	// The number of blocks, debug locations, operand bundles, users of block addresses, and debug records.
	annotations = codes(1, 33, 35, 55, 60, 61, 62, 63, 64, 65, 66)
	// CST_CODE_*, without the expressions other than getelementptr.
	lastingConstants = codes(1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 18, 20, 21, 22, 23, 24, 26, 27, 28, 29, 30, 31, 32)
	// ptrtoint, inttoptr, bitcast and addrspacecast.
	lastingCasts = codes(9, 10, 11, 12)
)

func (m *module) functionRecord(r *record) {
	if instructions.has(r.code) {
		m.instructions++
	} else {
		m.require(annotations.has(r.code))
	}
}

// constantsOrSkip declines the constant expressions that LLVM has been replacing by instructions as it reads them.
func (m *module) constantsOrSkip(b block) {
	if b.id != constantsBlock || !m.counting {
		m.skip(b)
		return
	}
	m.read(b, func(r *record) {
		const cast = 11
		m.require(lastingConstants.has(r.code) || r.code == cast && len(r.operands) > 0 && lastingCasts.has(r.operands[0]))
	}, m.skip)
}
