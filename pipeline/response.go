package pipeline

import (
	"strings"
	"unicode"

	"tracker/corpus/textfile"
)

// These limits keep the words within what a command line may hold, and end a file that names itself.
const (
	maxResponseSize  = 1 << 20
	maxResponseFiles = 100
)

// ExpandResponseFiles replaces each @FILE by the file's words, so that they are treated as any other
// argument is. A file that cannot be read is left to the tool, which reads it or says what is wrong.
func ExpandResponseFiles(args []string) []string {
	left := maxResponseFiles
	var expand func([]string) []string
	expand = func(args []string) (expanded []string) {
		for _, arg := range args {
			if name, isFile := strings.CutPrefix(arg, "@"); isFile && left > 0 {
				if text, err := textfile.Read(name, maxResponseSize); err == nil {
					left--
					expanded = append(expanded, expand(splitResponse(string(text)))...)
					continue
				}
			}
			expanded = append(expanded, arg)
		}
		return expanded
	}
	return expand(args)
}

// splitResponse splits as LLVM does. Unlike in a shell, a backslash escapes any character, even within quotes.
func splitResponse(text string) (words []string) {
	var (
		word    []byte
		quote   byte
		escaped bool
	)
	for _, c := range []byte(text) {
		switch {
		case escaped:
			word, escaped = append(word, c), false
		case c == '\\':
			escaped = true
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 || c > unicode.MaxASCII || !unicode.IsSpace(rune(c)):
			word = append(word, c)
		case len(word) > 0:
			words, word = append(words, string(word)), nil
		}
	}
	if len(word) > 0 {
		words = append(words, string(word))
	}
	return words
}
