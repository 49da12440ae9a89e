package reports

import (
	"net/url"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzUsersTextStaysText(f *testing.F) {
	f.Add("=cmd;@x \x1b[2J\x00 <b>é\xff, a/b=c-19\n")
	f.Add("PLEASE submit a bug report\nStack dump:\nLLVM ERROR: x\nkilled by SIGABRT")
	f.Fuzz(func(t *testing.T, text string) {
		for _, shown := range []string{OneLine(text), autoQuote(text).plain(sentenceWidth), autoQuote(errorLine(text)).plain(sentenceWidth), escapeFormula(text)} {
			if !utf8.ValidString(shown) || strings.ContainsFunc(shown, unicode.IsControl) {
				t.Errorf("a terminal would obey %q", shown)
			}
		}
		if ours := autoQuote(text).render(verbatim, func(string) string { return "" }); strings.ContainsAny(ours, "<>[]*_`|@#\\&") {
			t.Errorf("markup is left unquoted in %q", ours)
		}
		for cell := range strings.SplitSeq(escapeFormula(text), ";") {
			if strings.IndexAny(cell, "=+-@") == 0 {
				t.Errorf("%q is a formula", cell)
			}
		}
		name := benchfmtName(text)
		if back, _ := url.PathUnescape(name); back != text || strings.ContainsAny(name, " /=\n") {
			t.Errorf("%q does not stand for the text", name)
		}
	})
}
