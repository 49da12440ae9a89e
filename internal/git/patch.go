package git

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tracker/internal/proc"
)

// A FilePatch is how one file differs between two trees. Arrays hold the old side, then the new.
type FilePatch struct {
	Paths [2]string // empty on a side that lacks the file
	Hunks [][]Line
}

// A Line of a hunk has the number zero on a side that lacks it. Its text has no line ending.
type Line struct {
	Numbers [2]int
	Text    string
}

// Patch returns the hunks of some files, named from the top of the repository, whatever the user's settings and
// attributes say. It detects renames among those files. A file whose content is unchanged is left out.
func (r Repo) Patch(ctx context.Context, from, to string, contextLines int, paths []string) ([]FilePatch, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	args := []string{
		"-c", "core.quotePath=true", "-c", "diff.suppressBlankEmpty=false", "diff-tree", "-r", "--patch", "--text",
		"--unified=" + strconv.Itoa(contextLines), "--inter-hunk-context=0", "--diff-algorithm=myers",
		"--indent-heuristic", "--find-renames", "-l" + strconv.Itoa(len(paths)), "--no-ext-diff", "--no-textconv",
		"--no-color", "--src-prefix=a/", "--dst-prefix=b/", from, to, "--",
	}
	for _, path := range paths {
		args = append(args, ":(top,literal)"+path)
	}
	cmd := r.command(ctx, args...)
	// These variables override the command line.
	cmd.Env = slices.DeleteFunc(cmd.Env, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_DIFF_OPTS" || strings.HasPrefix(name, "GIT_") && strings.HasSuffix(name, "_PATHSPECS")
	})
	// A partial clone would otherwise fetch into the user's repository.
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1")
	text, err := proc.Output(cmd)
	if err != nil {
		return nil, err
	}
	return parsePatch(text)
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@`)

func parsePatch(text string) (files []FilePatch, err error) {
	var file FilePatch
	var next [2]int // the number of each side's next line
	finishFile := func() {
		if len(file.Hunks) > 0 {
			files = append(files, file)
		}
		file = FilePatch{}
	}
	for row := range strings.SplitSeq(text, "\n") {
		switch inHunk := len(file.Hunks) > 0; {
		case strings.HasPrefix(row, "diff --git "):
			finishFile()
		case strings.HasPrefix(row, "@@"):
			starts := hunkHeader.FindStringSubmatch(row)
			if starts == nil {
				return nil, fmt.Errorf("git printed the hunk header %q", row)
			}
			next[0], _ = strconv.Atoi(starts[1])
			next[1], _ = strconv.Atoi(starts[2])
			file.Hunks = append(file.Hunks, nil)
		case !inHunk && strings.HasPrefix(row, "--- "):
			file.Paths[0] = headerPath(row)
		case !inHunk && strings.HasPrefix(row, "+++ "):
			file.Paths[1] = headerPath(row)
		case inHunk && row != "" && row[0] != '\\': // a backslash notes a missing last newline
			line := Line{Text: strings.TrimSuffix(row[1:], "\r")}
			for side, absent := range []byte{'+', '-'} {
				if row[0] != absent {
					line.Numbers[side] = next[side]
					next[side]++
				}
			}
			hunk := &file.Hunks[len(file.Hunks)-1]
			*hunk = append(*hunk, line)
		}
	}
	finishFile()
	return files, nil
}

// headerPath reads a row such as "--- a/name". Git quotes an odd name as C does, and puts a tab after one with a space.
func headerPath(row string) string {
	name := strings.TrimSuffix(row[len("--- "):], "\t")
	if name == "/dev/null" {
		return ""
	}
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	_, name, _ = strings.Cut(name, "/")
	return name
}
