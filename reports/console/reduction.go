package console

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"tracker/bench/reduce"
	"tracker/corpus"
	"tracker/reports"
)

// WriteReduction renders the result of tracker reduce.
func WriteReduction(w io.Writer, f reports.Format, result *reduce.Result) error {
	if f == reports.JSON {
		return reports.WriteJSON(w, result)
	}
	rows := [][]string{{"", "Lines", "Bytes", "Old", "New", "Ratio"}}
	if result.Language == reduce.IR {
		rows[0][1], rows[0][2] = "Functions", "IR instructions"
	}
	before := candidateRow("Input", result.Language, result.Before)
	if result.Source != nil {
		source := candidateRow("Source", reduce.Source, *result.Source)
		before[0], source[1], source[2] = "Its IR", reports.Absent, reports.Absent
		rows = append(rows, source)
	}
	rows = append(rows, before, candidateRow("Reduced", result.Language, result.After))
	var notes string
	for _, note := range result.Notes {
		notes += reports.OneLine(note) + "\n"
	}
	return printf(w, "Wrote %s, which keeps the %s.\n\n%s\n%s"+
		"Costs are %s, without start-up. %s tried; %s.\nTo reproduce it:\n    %s\n",
		reports.OneLine(result.Output), result.Noun(), reports.Table("lrrrrr", rows...), notes,
		reports.CostName(result.Metric), reports.Plural(result.Tries, "candidate"),
		stopReason(result), reports.OneLine(result.Command))
}

func stopReason(r *reduce.Result) string {
	reducer := "C-Vise"
	if r.Language == reduce.IR {
		reducer = "llvm-reduce"
	}
	switch r.Stopped {
	case reduce.Finished:
		return reducer + " can remove no more"
	case reduce.OutOfTime:
		return "stopped at --time-limit, and reducing the result goes on from there"
	case reduce.Interrupted:
		return "interrupted, and reducing the result goes on from there"
	}
	return reducer + " failed before it was done"
}

func candidateRow(label string, language reduce.Language, c reduce.Candidate) []string {
	to, ratio := string(c.ToStatus), reports.Absent
	if c.To != nil {
		to = reports.Millions(c.To)
	}
	if c.Ratio != nil {
		ratio = fmt.Sprintf("%.3f", *c.Ratio)
	}
	if language == reduce.IR {
		return []string{label, fmt.Sprint(c.Functions), fmt.Sprint(c.IRInstructions), reports.Millions(c.From), to, ratio}
	}
	return []string{label, fmt.Sprint(c.Lines), fmt.Sprint(c.Bytes), reports.Millions(c.From), to, ratio}
}

// lineComments start a comment in the files of opt, llc and other tools.
var lineComments = map[string]string{
	".ll": ";", ".mir": "#", ".mlir": "//", ".td": "//", ".cl": "//", ".cu": "//", ".hip": "//", ".hlsl": "//",
	".f": "!", ".f90": "!", ".f95": "!", ".f03": "!", ".f08": "!",
}

// inBlockComment keeps a shell's words from ending a comment, or starting one. Empty quotes do not change a word.
func inBlockComment(command string) string {
	return strings.ReplaceAll(strings.ReplaceAll(command, "*/", "*''/"), "/*", "/''*")
}

// ReducedFile returns the result, below a comment with the command that
// reproduces it. A file whose language has no known comments is left bare.
func ReducedFile(r *reduce.Result) []byte {
	noun, command := r.Noun(), reports.OneLine(r.Command)
	// C89 and some assemblers have no other kind of comment.
	if corpus.Matches(corpus.SourcePatterns, r.Output) {
		command = inBlockComment(command)
		return fmt.Appendf(nil, "/* This shows the %s:\n     %s\n*/\n\n%s", noun, command, r.After.Text)
	}
	if mark, known := lineComments[strings.ToLower(filepath.Ext(r.Output))]; known {
		return fmt.Appendf(nil, "%s This shows the %s:\n%[1]s   %[3]s\n\n%s", mark, noun, command, r.After.Text)
	}
	return []byte(r.After.Text)
}

// ReductionProgress returns a function that shows the best result so far, now and then, and each new note.
func ReductionProgress(w io.Writer, limit time.Duration) func(*reduce.Result) {
	const interval = 5 * time.Second
	var (
		shown time.Time
		notes int
	)
	return func(r *reduce.Result) {
		for ; notes < len(r.Notes); notes++ {
			fmt.Fprintln(w, reports.OneLine(r.Notes[notes]))
		}
		size := reports.Plural(r.After.Lines, "line") + " and " + reports.Plural(r.After.Bytes, "byte")
		if r.Language == reduce.IR {
			size = reports.Plural(r.After.Functions, "function") + " and " +
				reports.Plural(int(r.After.IRInstructions), "IR instruction")
		}
		switch {
		case shown.IsZero():
			fmt.Fprintf(w, "Reducing a %s from %s, for up to %v; Ctrl-C keeps the best so far\n", r.Noun(), size, limit)
		case time.Since(shown) < interval:
			return
		default:
			fmt.Fprintf(w, "  %s, after %s\n", size, reports.Plural(r.Tries, "candidate"))
		}
		shown = time.Now()
	}
}
