package pipeline

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"regexp"

	"tracker/corpus/ircheck"
)

// Text sums up a module as opt prints it.
type Text struct {
	IRInstructions int64  // debug intrinsics aside, since newer releases have none
	Hash           string // blind to comments, producers and paths
	Triple         string
	Problem        ircheck.Problem
}

// Only this much of a line is held at once; initializers can be far longer.
const linePrefix = 64 << 10

var (
	originField = regexp.MustCompile(`\b(producer|filename|directory): "[^"]*"`)
	nodeNumber  = regexp.MustCompile(`![0-9]+`)
)

// ReadText sums up the output of opt -S.
func ReadText(printed io.Reader) (Text, error) {
	var (
		text       Text
		module     ircheck.Module
		digest     = sha256.New()
		reader     = bufio.NewReaderSize(printed, linePrefix)
		normaliser = normaliser{identNodes: map[string]bool{}}
	)
	for midLine, keep := false, false; ; {
		piece, more, err := reader.ReadLine()
		if errors.Is(err, io.EOF) {
			text.Hash, text.Triple, text.Problem = hex.EncodeToString(digest.Sum(nil)), module.Triple, module.Problem()
			return text, nil
		}
		if err != nil {
			return Text{}, err
		}
		if !midLine {
			if isInstruction(piece) {
				text.IRInstructions++
			}
			module.Line(piece)
			piece = normaliser.line(piece)
			keep = len(piece) > 0
		}
		if keep {
			digest.Write(piece)
			if !more {
				digest.Write([]byte{'\n'})
			}
		}
		midLine = more
	}
}

func hasPrefix(line []byte, prefix string) bool { return bytes.HasPrefix(line, []byte(prefix)) }

// isInstruction relies on the printer's layout: only instructions are indented
// by exactly two spaces, but for the end of a switch and debug records.
func isInstruction(line []byte) bool {
	body, indented := bytes.CutPrefix(line, []byte("  "))
	if !indented || len(body) == 0 || body[0] == ' ' || body[0] == ']' || body[0] == '#' {
		return false
	}
	return !hasPrefix(bytes.TrimPrefix(body, []byte("tail ")), "call void @llvm.dbg.")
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
