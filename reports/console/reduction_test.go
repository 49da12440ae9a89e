package console

import (
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"tracker/bench/reduce"
)

func TestACommandCannotEndTheCommentThatHoldsIt(t *testing.T) {
	words := []string{"tracker", "run", "--arg", "-DA=*/", "--arg", "-DB=/* b */*/"}
	header := string(ReducedFile(&reduce.Result{Output: "a.c", Command: shellquote.Join(words...)}))
	got, err := shellquote.Split(strings.Split(header, "\n")[1])
	if err != nil || !slices.Equal(got, words) || strings.Count(header, "/*") != 1 || strings.Count(header, "*/") != 1 {
		t.Errorf("got %q, %v from:\n%s", got, err, header)
	}
}

func TestAFileWithUnknownCommentsGetsNoHeader(t *testing.T) {
	result := &reduce.Result{Output: "a.json", Command: "tracker run", After: reduce.Candidate{Text: "{}"}}
	if got := string(ReducedFile(result)); got != "{}" {
		t.Errorf("got %s", got)
	}
}
