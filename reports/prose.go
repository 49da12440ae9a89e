package reports

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Plain spells out whatever in s a terminal would obey, but for line breaks and tabs.
func Plain(s string) string { return spelledOut(s, "\n\t") }

// oneLine is Plain for a name, which must not break a table either.
func oneLine(s string) string { return spelledOut(s, "") }

func spelledOut(s, kept string) string {
	obeyed := func(r rune) bool {
		return (r < ' ' || r > '~') && !unicode.IsGraphic(r) && !strings.ContainsRune(kept, r)
	}
	if utf8.ValidString(s) && !strings.ContainsFunc(s, obeyed) {
		return s
	}
	var plain strings.Builder
	for _, r := range s {
		if obeyed(r) {
			plain.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			plain.WriteRune(r)
		}
	}
	return plain.String()
}

// Prose is one line of our own words, in which users' text stands between two
// nameMarks. It is written once, and each format sets the names off its own way.
type prose string

// nameMark is a character that oneLine lets no name hold.
const nameMark = "\x00"

func quoted(name string) prose {
	if name == "" {
		return ""
	}
	return prose(nameMark + oneLine(name) + nameMark)
}

// say formats prose. Users' text must be quoted or loose.
func say(format string, args ...any) prose { return prose(fmt.Sprintf(format, args...)) }

var (
	ordinaryWord = regexp.MustCompile(`^\(?([A-Za-z]+('s)?|[+-]?[0-9]+(\.[0-9]+)?%?)\)?[,.;:]?$`)
	commitLike   = regexp.MustCompile(`[0-9a-fA-F]{7}`)
)

// loose takes a sentence that may hold users' text anywhere, and quotes each
// word to which some format could give a meaning.
func loose(sentence string) prose {
	const longest = 1000
	var words []prose
	for word := range strings.FieldsSeq(snip(sentence, longest)) {
		if ordinaryWord.MatchString(word) && !commitLike.MatchString(word) {
			words = append(words, prose(word))
		} else if bare := strings.TrimRight(word, ",.;:"); len(word)-len(bare) == 1 {
			words = append(words, quoted(bare)+prose(word[len(bare):]))
		} else {
			words = append(words, quoted(word))
		}
	}
	return joined(words, " ")
}

// joined leaves out the empty parts.
func joined(parts []prose, separator prose) (all prose) {
	for _, part := range parts {
		if all != "" && part != "" {
			all += separator
		}
		all += part
	}
	return all
}

// listed gives the first few names, and the number of the others.
func listed(names []string, shown int) prose {
	var parts []prose
	for _, name := range firstOf(shown, names) {
		parts = append(parts, quoted(name))
	}
	if len(names) > shown {
		return joined(parts, ", ") + say(" and %d more", len(names)-shown)
	}
	return joined(parts, ", ")
}

// render passes our words through one function, and users' through another.
func (p prose) render(words, name func(string) string) string {
	pieces := strings.Split(string(p), nameMark)
	for i, piece := range pieces {
		if i%2 == 0 {
			pieces[i] = words(piece)
		} else {
			pieces[i] = name(piece)
		}
	}
	return strings.Join(pieces, "")
}

func verbatim(s string) string { return s }

// plain renders p with no markup, and no name longer than width.
func (p prose) plain(width int) string {
	return p.render(verbatim, func(name string) string { return shortName(name, width) })
}

// The widths of a name in a table and in a sentence.
const (
	cellWidth     = 60
	sentenceWidth = 100
)

var innerNamespaces = strings.NewReplacer("<llvm::", "<", " llvm::", " ", "(llvm::", "(")

// shortName fits a name into width characters. A C++ name first loses its
// template arguments, the innermost first, as its end is what tells it from others.
func shortName(name string, width int) string {
	const deepest = 3
	if utf8.RuneCountInString(name) <= width {
		return name
	}
	name = innerNamespaces.Replace(name)
	short := name
	for depth := deepest; depth > 0 && utf8.RuneCountInString(short) > width; depth-- {
		short = withoutArguments(name, depth)
	}
	return snip(short, width)
}

// withoutArguments empties the angle brackets from a depth on. It leaves a name whose brackets do not pair.
func withoutArguments(name string, from int) string {
	var short strings.Builder
	depth := 0
	for i, r := range name {
		before := name[:i]
		ofOperator := strings.HasSuffix(before, "operator") || strings.HasSuffix(before, "operator"+string(r)) || strings.HasSuffix(before, "-")
		if r == '>' && !ofOperator && depth > 0 {
			depth--
		}
		if depth < from {
			short.WriteRune(r)
		}
		if r == '<' && !ofOperator {
			if depth++; depth == from {
				short.WriteString("…")
			}
		}
	}
	if depth != 0 {
		return name
	}
	return short.String()
}

// snip takes the middle out of a text of more than width characters.
func snip(s string, width int) string {
	if utf8.RuneCountInString(s) <= width {
		return s
	}
	runes, head := []rune(s), width/2
	return string(runes[:head]) + "…" + string(runes[len(runes)-(width-head-1):])
}
