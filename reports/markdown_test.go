package reports

import (
	"fmt"
	"html"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tracker/pipeline/toolchain/llvmtest"
)

// parsed returns the HTML that GitHub's parser makes of a comment.
func parsed(t testing.TB, comment string) string {
	cmd := exec.Command("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough", "-e", "footnotes")
	cmd.Stdin = strings.NewReader(comment)
	out, err := cmd.Output()
	llvmtest.Must(t, err)
	return string(out)
}

var (
	codeElement = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)
	tag         = regexp.MustCompile(`<[^>]*>`)
	// What GitHub makes a mention, a reference, an emoji or a formula, outside code.
	meaningful = regexp.MustCompile(`[@#$]|GH-|:smile:|deadbeef|www`)
)

func TestNoNameBecomesMarkupInAComment(t *testing.T) {
	outsideCode := func(words string) string {
		var comment strings.Builder
		firstBad := Suspect{Name: words, Subject: words}
		llvmtest.Must(t, Style{Format: Markdown}.WriteFirstBadCommit(&comment, firstBad, nil, false, example(t, words)))
		return html.UnescapeString(codeElement.ReplaceAllString(parsed(t, comment.String()), ""))
	}
	tags := func(page string) string { return strings.Join(tag.FindAllString(page, -1), "") }
	want := tags(outsideCode("x-x"))
	pieces := []string{
		"`", "``", "```", "\n", "\r", " ", "|", `\`, "*", "_", "~~", "<b>", "</details>", "<!--", "&amp;", "[a](b)", "![", "[^1]", "\x00", ":", ".", "\n# ", "\n> ",
		"@someone", "#12", "GH-12", ":smile:", "$x$", "deadbeef", "www.example.com", "a@example.com", "https://example.com",
	}
	rapid.Check(t, func(t *rapid.T) {
		words := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6).Draw(t, "words"), "")
		if page := outsideCode(words); tags(page) != want || meaningful.MatchString(page) {
			t.Fatalf("%q became markup:\n%s", words, page)
		}
	})
}

func TestACommentShowsANameAsItIs(t *testing.T) {
	const name = "a|b `c` <T>"
	page := parsed(t, rendered(t, Markdown, example(t, name)))
	holds(t, html.UnescapeString(page), "<td align=\"left\"><code>lua/"+name+"</code></td>", "<h3>🔴 Regression: <code>"+name+"/b.c</code>")
}

func TestACommentAlwaysFits(t *testing.T) {
	var pipelines []string
	for i := range 300 {
		pipelines = append(pipelines, fmt.Sprint(strings.Repeat("`😀", 200), i))
	}
	long := example(t, strings.Repeat("`😀", 50_000))
	for _, comment := range []string{rendered(t, Markdown, slowdown("words").compare(t, pipelines...)), rendered(t, Markdown, long)} {
		if len(comment) > commentLimit || strings.Count(comment, "<details") != strings.Count(comment, "</details>") {
			t.Errorf("the comment has %d bytes, or a fold that does not end", len(comment))
		}
		holds(t, comment, "### 🔴 Regression", "**Old:**", "did not fit")
	}
	if comment := rendered(t, Markdown, large(t, "O3")); strings.Contains(comment, "did not fit") {
		t.Errorf("one large pipeline does not fit:\n%s", comment)
	}
}
