package reports

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"tracker/measure"
)

// Sanitize escapes the characters that could control a terminal, except for newlines and tabs.
func Sanitize(s string) string { return escapeControls(s, "\n\t") }

// OneLine is Sanitize, but also escapes newlines and tabs, which would break a table.
func OneLine(s string) string { return escapeControls(s, "") }

func escapeControls(s, kept string) string {
	isControl := func(r rune) bool {
		return (r < ' ' || r > '~') && !unicode.IsGraphic(r) && !strings.ContainsRune(kept, r)
	}
	if utf8.ValidString(s) && !strings.ContainsFunc(s, isControl) {
		return s
	}
	var plain strings.Builder
	for _, r := range s {
		if isControl(r) {
			plain.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			plain.WriteRune(r)
		}
	}
	return plain.String()
}

// Prose is one line of a report in no particular format. Text that comes from users stands
// between two userTextMarks, so that each format can escape it and set it off as code.
type prose string

// userTextMark cannot occur in user text, since OneLine escapes it.
const userTextMark = "\x00"

func userText(name string) prose {
	if name == "" {
		return ""
	}
	return prose(userTextMark + OneLine(name) + userTextMark)
}

// prosef is Sprintf for prose. User text must first pass through userText or autoQuote.
func prosef(format string, args ...any) prose { return prose(fmt.Sprintf(format, args...)) }

var (
	ordinaryWord = regexp.MustCompile(`^\(?([A-Za-z]+('s)?|[+-]?[0-9]+(\.[0-9]+)?%?)\)?[,.;:]?$`)
	commitLike   = regexp.MustCompile(`[0-9a-fA-F]{7}`)
)

// autoQuote converts a sentence that may hold user text anywhere. It marks as
// user text each word that some format could read as markup or as a reference.
func autoQuote(sentence string) prose {
	const longest = 1000
	var words []prose
	for word := range strings.FieldsSeq(elide(sentence, longest)) {
		if ordinaryWord.MatchString(word) && !commitLike.MatchString(word) {
			words = append(words, prose(word))
		} else if bare := strings.TrimRight(word, ",.;:"); len(word)-len(bare) == 1 {
			words = append(words, userText(bare)+prose(word[len(bare):]))
		} else {
			words = append(words, userText(word))
		}
	}
	// Marked words in a row, such as those of a quotation, are set off as one.
	return prose(strings.ReplaceAll(string(joinProse(words, " ")), userTextMark+" "+userTextMark, " "))
}

// joinProse leaves out the empty parts.
func joinProse(parts []prose, separator prose) (all prose) {
	for _, part := range parts {
		if all != "" && part != "" {
			all += separator
		}
		all += part
	}
	return all
}

// listNames gives the first few names, and the number of the others.
func listNames(names []string, shown int) prose {
	var parts []prose
	for _, name := range firstOf(shown, names) {
		parts = append(parts, userText(name))
	}
	if len(names) > shown {
		return joinProse(parts, ", ") + prosef(" and %d more", len(names)-shown)
	}
	return joinProse(parts, ", ")
}

// render passes the report's own words through one function, and user text through the other.
func (p prose) render(words, name func(string) string) string {
	pieces := strings.Split(string(p), userTextMark)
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
func (p prose) plain(width int) string { return p.render(verbatim, p.shortener(width)) }

// The widths of a name in a table and in a sentence.
const (
	cellWidth     = 60
	sentenceWidth = 100
)

var innerNamespaces = strings.NewReplacer("<llvm::", "<", " llvm::", " ", "(llvm::", "(")

// shortName fits a name into width characters. A C++ name first loses its template
// arguments, the innermost first, since the end of the name is what identifies it.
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
	if (measure.Symbol{Name: name}).Unnamed() {
		short = shortDescription(short, width)
	}
	return elide(short, width)
}

// descriptionCuts take from the description of a function without a symbol what says least first.
var descriptionCuts = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`^(\(no symbol\)) in [^,]*,`), "$1,"},
	{regexp.MustCompile(` (llvm|clang)::`), " "},
	{regexp.MustCompile(`a virtual function of`), "a method of"},
	{regexp.MustCompile(` and others$`), " etc."},
	{regexp.MustCompile(` …?(::)?(\w+(<…>)?|\(anonymous namespace\))::`), " …::"},
	{regexp.MustCompile(`, (\d+ calls below|called by) `), ", under "},
}

// shortDescription keeps the end of the name in a description whole, as far as it can.
func shortDescription(description string, width int) string {
	for _, cut := range descriptionCuts {
		for before := ""; description != before && utf8.RuneCountInString(description) > width; {
			before, description = description, cut.pattern.ReplaceAllString(description, cut.with)
		}
	}
	return description
}

// withoutArguments empties the angle brackets at depth from and deeper.
// A name with unbalanced brackets is returned as it is.
func withoutArguments(name string, from int) string {
	var short strings.Builder
	depth := 0
	for i, r := range name {
		before := name[:i]
		inOperator := strings.HasSuffix(strings.TrimSuffix(before, string(r)), "operator") ||
			strings.HasSuffix(before, "-")
		if r == '>' && !inOperator && depth > 0 {
			depth--
		}
		if depth < from {
			short.WriteRune(r)
		}
		if r == '<' && !inOperator {
			depth++
			if depth == from {
				short.WriteString("…")
			}
		}
	}
	if depth != 0 {
		return name
	}
	return short.String()
}

// elide takes the middle out of a text of more than width characters.
func elide(s string, width int) string {
	if utf8.RuneCountInString(s) <= width {
		return s
	}
	runes := []rune(s)
	head := width / 2
	return string(runes[:head]) + "…" + string(runes[len(runes)-(width-head-1):])
}
