package pipeline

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

// NormalizerVersion names the rules by which ReadText and ReadObject reduce an
// output to what its hash covers. Raise it with any change to them: hashes of
// two versions are never compared.
const NormalizerVersion = 1

// Text sums up a module as opt prints it.
type Text struct {
	IRInstructions int64            // debug intrinsics aside, since newer releases have none
	Opcodes        map[string]int64 // the same, by opcode
	Definitions    int64            // that no pass may drop
	Hash           string           // blind to comments, producers and paths
	Triple         string
	Problem        measure.IRProblem
}

// Only this much of a line is held at once; initializers can be far longer.
const linePrefix = 64 << 10

var (
	originField = regexp.MustCompile(`\b(producer|filename|directory): "[^"]*"`)
	nodeNumber  = regexp.MustCompile(`![0-9]+`)
)

// ReadText sums up the output of opt -S.
func ReadText(printed io.Reader) (Text, error) {
	var module ircheck.Module
	var definitions int64
	opcodes, digest := map[string]*int64{}, sha256.New()
	err := normalise(printed, digest, func(line []byte) {
		module.Line(line)
		if isRequiredDefinition(line) {
			definitions++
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
	text := Text{Opcodes: map[string]int64{}, Hash: hex.EncodeToString(digest.Sum(nil)), Triple: module.Triple, Problem: module.Problem()}
	text.Definitions = definitions
	for name, count := range opcodes {
		text.Opcodes[name] = *count
		text.IRInstructions += *count
	}
	return text, nil
}

// normalise copies what matters of a printed module, and shows the start of
// each line, as it was printed, to see.
func normalise(printed io.Reader, to io.Writer, see func(line []byte)) error {
	reader, kept := bufio.NewReaderSize(printed, linePrefix), bufio.NewWriter(to)
	normaliser := normaliser{identNodes: map[string]bool{}}
	for midLine, keep := false, false; ; {
		piece, more, err := reader.ReadLine()
		if errors.Is(err, io.EOF) {
			return kept.Flush()
		}
		if err != nil {
			return err
		}
		if !midLine {
			see(piece)
			piece = normaliser.line(piece)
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
	// Passes may drop what has one of these linkages, or it is no definition.
	droppable = regexp.MustCompile(`^(private|internal|available_externally|linkonce|linkonce_odr|appending|external|extern_weak) `)
)

// isInstrumentation reports a name that compilers reserve, and that comes and goes with their flags.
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
// printer's layout: only instructions are indented by exactly two spaces, but
// for the end of a switch and debug records.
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

type normaliser struct {
	identNodes map[string]bool // the metadata that !llvm.ident lists
}

// line returns what matters of a line, which may be nothing.
func (n normaliser) line(line []byte) []byte {
	switch {
	case len(line) == 0, line[0] == ';', hasPrefix(line, "source_filename = "):
		return nil
	case hasPrefix(line, "!llvm.ident = "):
		for _, node := range nodeNumber.FindAll(line, -1) {
			n.identNodes[string(node)] = true
		}
		return nil
	case line[0] == '!':
		node, rest, _ := bytes.Cut(line, []byte(" = "))
		if n.identNodes[string(node)] {
			return nil
		}
		if kind := bytes.TrimPrefix(rest, []byte("distinct ")); hasPrefix(kind, "!DIFile(") || hasPrefix(kind, "!DICompileUnit(") {
			return originField.ReplaceAll(line, []byte("$1"))
		}
	case line[0] != ' ':
		// A label's predecessors are listed in the order of its uses in memory.
		if i := bytes.LastIndex(line, []byte("; preds = ")); i >= 0 && bytes.HasSuffix(bytes.TrimRight(line[:i], " "), []byte(":")) {
			return line[:i]
		}
	}
	return line
}
