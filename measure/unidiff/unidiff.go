// Package unidiff reads and shortens unified diffs. A change lists its removed lines before its added
// ones, so a diff that simply stops shows rewritten code as deleted. Here a cut keeps both sides, and is marked.
package unidiff

import (
	"slices"
	"strings"
)

// A Kind says what a line of a diff is.
type Kind int

const (
	Context Kind = iota
	Removed
	Added
	FileHeader
	HunkHeader
	CutMark
)

// A Line has its sign and its newline. The two lines of a FileHeader count as one.
type Line struct {
	Kind Kind
	Text string
}

// markPrefix begins with a backslash, as does diff's own remark on a missing newline.
const markPrefix = `\ Cut: `

// RestCut marks a cut of unknown size.
const RestCut = markPrefix + "the rest is not shown, on either side.\n"

// Parse splits a diff into lines. The remark on a missing newline is part of the line before it.
func Parse(diff string) (lines []Line) {
	texts := slices.Collect(strings.Lines(diff))
	for i := 0; i < len(texts); i++ {
		switch text := texts[i]; {
		case startsFile(texts[i:]):
			lines = append(lines, Line{FileHeader, text + texts[i+1]})
			i++
		case strings.HasPrefix(text, markPrefix):
			lines = append(lines, Line{CutMark, text})
		case text[0] == '\\' && len(lines) > 0:
			lines[len(lines)-1].Text += text
		default:
			lines = append(lines, Line{kindOfSign[text[0]], text})
		}
	}
	return lines
}

var kindOfSign = map[byte]Kind{'-': Removed, '+': Added, '@': HunkHeader}

// startsFile needs both lines of the header, since a removed line may begin with two dashes.
func startsFile(texts []string) bool {
	return len(texts) > 1 && strings.HasPrefix(texts[0], "--- from") && strings.HasPrefix(texts[1], "+++ to")
}

func (l Line) changed() bool { return l.Kind == Removed || l.Kind == Added }

func count(lines []Line, kind Kind) (n int) {
	for _, line := range lines {
		if line.Kind == kind {
			n++
		}
	}
	return n
}

func join(lines []Line) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line.Text)
	}
	return text.String()
}
