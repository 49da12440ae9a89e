package reports

import (
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
)

// The default text report fits a screen of this size.
const (
	screenHeight = 40
	screenWidth  = 100
)

func widthOf(s string) int { return text.StringWidthWithoutEscSequences(s) }

// splitAt returns as much of s as fits in width columns, and the rest.
func splitAt(s string, width int) (head, rest string) {
	for i, r := range s {
		if width -= text.RuneWidth(r); width < 0 {
			return s[:i], s[i:]
		}
	}
	return s, ""
}

// clip cuts the end off a line that is wider than the screen.
func clip(line string) string {
	line = strings.TrimRight(strings.ReplaceAll(line, "\t", "  "), " \n")
	if widthOf(line) <= screenWidth {
		return line
	}
	head, _ := splitAt(line, screenWidth-1)
	return head + "…"
}

// wrap breaks prose into lines, indents all but the first, and keeps each name on one line if it can.
func (p prose) wrap(shorten shortener) (lines []string) {
	const indent, spaceInName = "  ", userTextMark
	glued := p.render(verbatim, func(name string) string {
		return strings.ReplaceAll(shorten(name), " ", spaceInName)
	})
	line := ""
	for word := range strings.SplitSeq(glued, " ") {
		word = strings.ReplaceAll(word, spaceInName, " ")
		switch {
		case line == "":
			line = word
		case widthOf(line+" "+word) <= screenWidth:
			line += " " + word
		default:
			lines, line = append(lines, line), indent+word
		}
		for widthOf(line) > screenWidth {
			head, rest := splitAt(line, screenWidth)
			lines, line = append(lines, head), indent+rest
		}
	}
	return append(lines, line)
}

// A shellAtom is a character of a command, with any backslash that escapes it.
type shellAtom struct {
	text  string
	quote rune // the one that is open before it, or 0
}

// shellWords splits a command at the spaces that a shell would.
func shellWords(command string) (words [][]shellAtom) {
	var word []shellAtom
	var quote rune
	escaped := false
	for _, r := range command {
		switch {
		case escaped:
			word[len(word)-1].text += string(r)
			escaped = false
			continue
		case r == ' ' && quote == 0:
			words, word = append(words, word), nil
			continue
		}
		word = append(word, shellAtom{string(r), quote})
		switch {
		case r == quote:
			quote = 0
		case r == '\\' && quote != '\'':
			escaped = true
		case (r == '\'' || r == '"') && quote == 0:
			quote = r
		}
	}
	return append(words, word)
}

// wrapCommand breaks a command into lines that a shell joins again.
func wrapCommand(command string) (lines []string) {
	const indent, room = "    ", screenWidth - len(` \`)
	line := indent
	for i, word := range shellWords(command) {
		width := 0
		for _, atom := range word {
			width += widthOf(atom.text)
		}
		if i > 0 && widthOf(line)+1+width > room {
			lines, line = append(lines, line+` \`), indent+" "
		}
		if i > 0 {
			line += " "
		}
		for _, atom := range word {
			if widthOf(line+atom.text) > room {
				// An indent would split the word, and between single quotes a backslash joins nothing.
				quote := either(new(atom.quote == '\''), "'", "")
				lines, line = append(lines, line+quote+`\`), quote
			}
			line += atom.text
		}
	}
	return append(lines, line)
}
