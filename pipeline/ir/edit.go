package ir

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

// AddAttributes copies the output of opt -S, adding attributes to every function
// that it defines. opt -force-attribute cannot name all functions before LLVM 17.
func AddAttributes(printed io.Reader, out io.Writer, attributes string) error {
	optnone := false
	return editLines(printed, out, func(line string) string {
		// The verifier rejects optnone together with optsize.
		if strings.HasPrefix(line, "define ") && !optnone {
			at := attributePosition(line)
			line = line[:at] + " " + attributes + line[at:]
		}
		optnone = strings.HasPrefix(line, "; Function Attrs:") && slices.Contains(strings.Fields(line), "optnone")
		return line
	})
}

var beforeAttributes = regexp.MustCompile(`^( (local_)?unnamed_addr)?( addrspace\(\d+\))?`)

// attributePosition finds the end of the parameters in a function's first line.
func attributePosition(line string) int {
	var quoted, named bool
	depth := 0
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
			depth--
			if depth == 0 {
				return i + 1 + len(beforeAttributes.FindString(line[i+1:]))
			}
		}
	}
	return len(strings.TrimRight(line, " {\n"))
}

// attachment matches the metadata of an instruction, as in ", !tbaa.struct !36".
var attachment = regexp.MustCompile(`, !([\w.-]+) !\d+`)

// MetadataKinds returns the kinds of metadata on the instructions in text, such as the verifier's messages.
func MetadataKinds(text string) (kinds []string) {
	for _, match := range attachment.FindAllStringSubmatch(text, -1) {
		if !slices.Contains(kinds, match[1]) {
			kinds = append(kinds, match[1])
		}
	}
	return kinds
}

// DropMetadata copies the output of opt -S without these kinds of metadata on instructions.
func DropMetadata(printed io.Reader, out io.Writer, kinds []string) error {
	return editLines(printed, out, func(line string) string {
		if !strings.HasPrefix(line, "  ") || !strings.Contains(line, ", !") {
			return line
		}
		return attachment.ReplaceAllStringFunc(line, func(found string) string {
			if slices.Contains(kinds, attachment.FindStringSubmatch(found)[1]) {
				return ""
			}
			return found
		})
	})
}

func editLines(in io.Reader, out io.Writer, edit func(line string) string) error {
	reader, writer := bufio.NewReader(in), bufio.NewWriter(out)
	for {
		line, err := reader.ReadString('\n')
		writer.WriteString(edit(line))
		if errors.Is(err, io.EOF) {
			return writer.Flush()
		}
		if err != nil {
			return err
		}
	}
}
