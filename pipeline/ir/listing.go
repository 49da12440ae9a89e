package ir

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// A listing is a printed module, split into functions, without the numbers that a change
// elsewhere would shift: attribute groups are expanded, and every metadata node is !_.
type listing struct {
	names  []string // of the functions that it defines, in order
	bodies map[string]string
	rest   []string // the other lines
}

func newListing(text string) listing {
	groups := map[string]string{}
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, "attributes "); ok {
			number, attributes, _ := strings.Cut(rest, " = ")
			groups[number] = strings.Trim(attributes, "{ }\n")
		}
	}
	l := listing{bodies: map[string]string{}}
	var body strings.Builder
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "attributes ") {
			continue
		}
		line = replaceNames(line, "!#", func(name string) string {
			if name[0] == '!' && len(name) > 1 && '0' <= name[1] && name[1] <= '9' {
				return "!_"
			}
			return cmp.Or(groups[name], name)
		})
		if strings.HasSuffix(line, " \n") { // a label's padding before its removed comment
			line = strings.TrimRight(line, " \n") + "\n"
		}
		if body.Len() == 0 && !strings.HasPrefix(line, "define ") {
			l.rest = append(l.rest, line)
			continue
		}
		body.WriteString(line)
		if line == "}\n" {
			function := body.String()
			start := strings.IndexByte(function, '@') + 1
			name := strings.Trim(function[start:nameEnd(function, start)], `"`)
			l.names = append(l.names, name)
			l.bodies[name] = function
			body.Reset()
		}
	}
	return l
}

// nameEnd returns where the name that starts at an offset ends.
func nameEnd(line string, start int) int {
	if strings.HasPrefix(line[start:], `"`) {
		return start + 2 + strings.IndexByte(line[start+1:], '"')
	}
	end := start
	for end < len(line) && isNameByte(line[end]) {
		end++
	}
	return end
}

func isNameByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("._$-", c) >= 0
}

// replaceNames rewrites each name that starts with one of the sigils, outside strings.
func replaceNames(line, sigils string, replace func(name string) string) string {
	var rewritten strings.Builder
	stops := sigils + `"`
	var at, copied int
	for {
		skip := strings.IndexAny(line[at:], stops)
		if skip < 0 {
			break
		}
		start := at + skip
		if line[start] == '"' {
			at = nameEnd(line, start)
			continue
		}
		at = nameEnd(line, start+1)
		if name := replace(line[start:at]); name != line[start:at] {
			rewritten.WriteString(line[copied:start])
			rewritten.WriteString(name)
			copied = at
		}
	}
	if copied == 0 {
		return line
	}
	return rewritten.String() + line[copied:]
}

// A body is the lines of a function, with a % before each label, as in the label's uses.
type body struct {
	lines   []string
	defined map[string]bool // its values and blocks
}

func newBody(text string) body {
	b := body{slices.Collect(strings.Lines(text)), map[string]bool{}}
	for i, line := range b.lines {
		if i > 0 && line[0] != ' ' && line[0] != '}' {
			b.lines[i] = "%" + line
		}
		if name := definedBy(b.lines[i]); name != "" {
			b.defined[name] = true
		}
	}
	return b
}

func definedBy(line string) string {
	line = strings.TrimPrefix(line, "  ")
	if !strings.HasPrefix(line, "%") {
		return ""
	}
	return line[:nameEnd(line, 1)]
}

// renamed returns the lines with other names for the values and blocks.
func (b body) renamed(rename func(string) string) (lines []string) {
	for _, line := range b.lines {
		lines = append(lines, replaceNames(line, "%", func(name string) string {
			if b.defined[name] {
				return rename(name)
			}
			return name
		}))
	}
	return lines
}

// renamedLike gives an old function's values and blocks the names that they
// have in the new one, because inserting one instruction renumbers all the later ones.
func renamedLike(oldText, newText string) string {
	old, new := newBody(oldText), newBody(newText)
	names := map[string]string{}
	pair := func(i, j int) {
		if from, to := definedBy(old.lines[i]), definedBy(new.lines[j]); from != "" && to != "" {
			names[from] = to
		}
	}
	anonymous := func(string) string { return "%" }
	i, j := 0, 0
	end := lcs.Diff{Start: len(old.lines), End: len(old.lines), ReplStart: len(new.lines), ReplEnd: len(new.lines)}
	for _, change := range append(lcs.DiffLines(old.renamed(anonymous), new.renamed(anonymous)), end) {
		for ; i < change.Start && j < change.ReplStart; i, j = i+1, j+1 {
			pair(i, j)
		}
		// An instruction that was edited in place is still the same value.
		for ; j < change.ReplEnd; j++ {
			const lookahead = 8
			wanted := opcode([]byte(new.lines[j]))
			sameOpcode := func(line string) bool { return bytes.Equal(opcode([]byte(line)), wanted) }
			if skip := slices.IndexFunc(old.lines[i:min(i+lookahead, change.End)], sameOpcode); skip >= 0 {
				pair(i+skip, j)
				i += skip + 1
			}
		}
		i, j = change.End, change.ReplEnd
	}
	var text strings.Builder
	for _, line := range old.renamed(func(name string) string {
		if names[name] == "" && new.defined[name] {
			return name + ".old"
		}
		return cmp.Or(names[name], name)
	}) {
		text.WriteString(strings.TrimPrefix(line, "%"))
	}
	if text.String() == newText { // the names are all that differs
		return oldText
	}
	return text.String()
}

var stringAttribute = regexp.MustCompile(` "[^"]*"="[^"]*"`)

// withoutSharedStrings drops the string attributes that two functions share.
// The target's attributes alone fill several rows of a screen.
func withoutSharedStrings(old, new string) (string, string) {
	oldHead, oldRest, _ := strings.Cut(old, "\n")
	newHead, newRest, _ := strings.Cut(new, "\n")
	for _, attribute := range stringAttribute.FindAllString(oldHead, -1) {
		if strings.Contains(newHead, attribute) {
			oldHead = strings.Replace(oldHead, attribute, "", 1)
			newHead = strings.Replace(newHead, attribute, "", 1)
			old, new = oldHead+"\n"+oldRest, newHead+"\n"+newRest
		}
	}
	return old, new
}
