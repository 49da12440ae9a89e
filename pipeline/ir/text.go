// Package ir summarizes, edits and compares what a compiler writes: IR as opt -S
// prints it, and object files. It runs nothing.
package ir

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"regexp"
	"strings"

	"tracker/corpus/ircheck"
	"tracker/measure"
)

// NormalizerVersion identifies what ReadText and ReadObject leave out of a hash.
// Raise it with any change to those rules: hashes of two versions are never compared.
const NormalizerVersion = 1

// Text is the summary of a printed module.
type Text struct {
	IRInstructions int64            // without debug intrinsics, since newer releases have none
	Opcodes        map[string]int64 // the same, by opcode
	Definitions    int64            // that no pass may drop
	Hash           string           // ignores comments, producers and paths
	Triple         string
	Problem        measure.IRProblem
}

// Only this much of a line is held at once; initializers can be far longer.
const linePrefix = 64 << 10

var (
	originField = regexp.MustCompile(`\b(producer|filename|directory): "[^"]*"`)
	nodeNumber  = regexp.MustCompile(`![0-9]+`)
)

// ReadText summarizes the output of opt -S.
func ReadText(printed io.Reader) (Text, error) {
	var module ircheck.Module
	text := Text{Opcodes: map[string]int64{}}
	opcodes := map[string]*int64{} // pointers, so that counting a known opcode allocates no key
	digest := sha256.New()
	err := normalize(printed, digest, func(line []byte) {
		module.Line(line)
		if isRequiredDefinition(line) {
			text.Definitions++
		}
		if name := opcode(line); name != nil {
			count := opcodes[string(name)]
			if count == nil {
				count = new(int64)
				opcodes[string(name)] = count
			}
			*count++
		}
	})
	if err != nil {
		return Text{}, err
	}
	text.Hash = hex.EncodeToString(digest.Sum(nil))
	text.Triple, text.Problem = module.Triple, module.Problem()
	for name, count := range opcodes {
		text.Opcodes[name] = *count
		text.IRInstructions += *count
	}
	return text, nil
}

// Normalize copies a printed module without its comments, producers and paths.
func Normalize(printed io.Reader, to io.Writer) error { return normalize(printed, to, func([]byte) {}) }

// normalize also calls visit with the start of each line as it was printed.
func normalize(printed io.Reader, to io.Writer, visit func(line []byte)) error {
	reader, kept := bufio.NewReaderSize(printed, linePrefix), bufio.NewWriter(to)
	idents := map[string]bool{}
	var midLine, keep bool
	for {
		piece, more, err := reader.ReadLine()
		if errors.Is(err, io.EOF) {
			return kept.Flush()
		}
		if err != nil {
			return err
		}
		if !midLine {
			visit(piece)
			piece = normalizeLine(piece, idents)
			keep = len(piece) > 0
		}
		if keep {
			kept.Write(piece)
			if !more {
				kept.WriteByte('\n')
			}
		}
		midLine = more
	}
}

func hasPrefix(line []byte, prefix string) bool { return bytes.HasPrefix(line, []byte(prefix)) }

var (
	global = regexp.MustCompile(`^@(?:"[^"]*"|\S+) = `)
	// These linkages mark a declaration, or a definition that passes may drop.
	droppable = regexp.MustCompile(
		`^(private|internal|available_externally|linkonce|linkonce_odr|appending|external|extern_weak) `)
)

// isInstrumentation matches reserved names, which come and go with the compiler's flags.
func isInstrumentation(name string) bool { return strings.HasPrefix(name, "__") }

// isRequiredDefinition counts aliases too, since a function that is merged with another becomes one.
func isRequiredDefinition(line []byte) bool {
	if rest, isFunction := bytes.CutPrefix(line, []byte("define ")); isFunction {
		return !droppable.Match(rest)
	}
	if !hasPrefix(line, "@") {
		return false
	}
	name := global.Find(line)
	return name != nil && !isInstrumentation(string(name[1:])) && !droppable.Match(line[len(name):])
}

// opcode returns nil for a line that is no instruction. It relies on the
// printer's layout: a line that is indented by exactly two spaces is an
// instruction, the end of a switch or a debug record.
func opcode(line []byte) []byte {
	body, indented := bytes.CutPrefix(line, []byte("  "))
	if !indented || len(body) == 0 || body[0] == ' ' || body[0] == ']' || body[0] == '#' {
		return nil
	}
	if body[0] == '%' {
		afterName := " = "
		if hasPrefix(body, `%"`) {
			afterName = `" = `
		}
		_, body, _ = bytes.Cut(body, []byte(afterName))
	}
	word, rest, _ := bytes.Cut(body, []byte(" "))
	if bytes.HasSuffix(word, []byte("tail")) { // also musttail and notail
		word, rest, _ = bytes.Cut(rest, []byte(" "))
	}
	if hasPrefix(rest, "void @llvm.dbg.") {
		return nil
	}
	return bytes.TrimSuffix(word, []byte(",")) // as in "unreachable, !dbg !1"
}

// normalizeLine returns nil to drop a line. It collects in idents the nodes that !llvm.ident lists.
func normalizeLine(line []byte, idents map[string]bool) []byte {
	switch {
	case len(line) == 0, line[0] == ';', hasPrefix(line, "source_filename = "):
		return nil
	case hasPrefix(line, "!llvm.ident = "):
		for _, node := range nodeNumber.FindAll(line, -1) {
			idents[string(node)] = true
		}
		return nil
	case line[0] == '!':
		node, rest, _ := bytes.Cut(line, []byte(" = "))
		if idents[string(node)] {
			return nil
		}
		kind := bytes.TrimPrefix(rest, []byte("distinct "))
		if hasPrefix(kind, "!DIFile(") || hasPrefix(kind, "!DICompileUnit(") {
			return originField.ReplaceAll(line, []byte("$1"))
		}
	case line[0] != ' ':
		// A label's predecessors are listed in use-list order, which is not part of the IR.
		i := bytes.LastIndex(line, []byte("; preds = "))
		if i >= 0 && bytes.HasSuffix(bytes.TrimRight(line[:i], " "), []byte(":")) {
			return line[:i]
		}
	}
	return line
}
