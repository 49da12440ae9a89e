package reports

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
)

// starts match the first bytes of a page and of a comment.
var starts = map[string]*regexp.Regexp{
	".html": regexp.MustCompile(`^<!doctype html>\n(.*\n){3}<meta http-equiv="Content-Security-Policy" content="default-src`),
	".md":   regexp.MustCompile(`^(### (🔴|🟢|🟡|⚪|❔|The gate could not judge)|## The first bad commit is )`),
}

// IsReport reports whether a file is a page or a comment that the tracker wrote.
func IsReport(path string) bool {
	start := starts[filepath.Ext(path)]
	if start == nil {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 256))
	return start.Match(head)
}
