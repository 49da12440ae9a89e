package pipeline

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

// addAttributes copies the output of opt -S, with attributes on every function
// that it defines. opt -force-attribute cannot name all functions before LLVM 17.
func addAttributes(printed io.Reader, out io.Writer, attributes string) error {
	reader, writer := bufio.NewReader(printed), bufio.NewWriter(out)
	for optnone := false; ; {
		line, err := reader.ReadBytes('\n')
		// The verifier rejects optnone together with optsize.
		if hasPrefix(line, "define ") && !optnone {
			at := attributePosition(line)
			line = slices.Concat(line[:at], []byte(" "+attributes), line[at:])
		}
		optnone = hasPrefix(line, "; Function Attrs:") && slices.Contains(strings.Fields(string(line)), "optnone")
		writer.Write(line)
		if errors.Is(err, io.EOF) {
			return writer.Flush()
		}
		if err != nil {
			return err
		}
	}
}

var beforeAttributes = regexp.MustCompile(`^( (local_)?unnamed_addr)?( addrspace\(\d+\))?`)

// attributePosition finds the end of the parameters in a function's first line.
func attributePosition(line []byte) int {
	quoted, named, depth := false, false, 0
	for i, c := range line {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '@':
			named = true
		case c == '(' && named:
			depth++
		case c == ')' && named:
			if depth--; depth == 0 {
				return i + 1 + len(beforeAttributes.Find(line[i+1:]))
			}
		}
	}
	return len(bytes.TrimRight(line, " {\n"))
}
