package reports

import (
	"regexp"
	"slices"
	"strings"

	"tracker/analysis/compare"
	"tracker/measure"
)

// failureKinds sort every failed file. The first that matches has it.
var failureKinds = []struct {
	label   string
	matches func(compare.File) bool
}{
	{"Failed for a reason outside the compiler", func(f compare.File) bool { return f.Transient }},
	{"Failing now", func(f compare.File) bool { return f.FromStatus == measure.OK }},
	{"No longer failing", func(f compare.File) bool { return f.ToStatus == measure.OK }},
	{"Failing on both sides", func(compare.File) bool { return true }},
}

// A failure is a file that failed under one pipeline.
type failure struct {
	compare.File
	pipeline string
}

// findingsLike returns the files that fail as a finding's does, or lose definitions as it does, with that one.
func findingsLike(c *compare.Comparison, f compare.Finding) []compare.Finding {
	return filter(c.Findings, func(other compare.Finding) bool {
		return other.Subject == f.Subject && other.Worse == f.Worse &&
			other.Status == f.Status && other.Pipeline == f.Pipeline
	})
}

// failuresInVerdict are those that the first sentence names or counts.
func failuresInVerdict(c *compare.Comparison) (all []compare.Finding) {
	for _, f := range statedFindings(c) {
		if f.Subject == compare.OfFailure {
			all = append(all, findingsLike(c, f)...)
		}
	}
	return all
}

// failureNotes name or count every failed file that the first sentence leaves out, in a note for each kind.
func failureNotes(c *compare.Comparison) (notes []note) {
	stated := failuresInVerdict(c)
	kinds := make([][]failure, len(failureKinds))
	type key struct {
		kind int
		path string
	}
	seen := map[key]bool{}
	for _, p := range c.Pipelines {
		for _, f := range p.Failed {
			isStated := func(s compare.Finding) bool { return s.Pipeline == p.Name && s.File == f.Path() }
			if k := (key{failureKindOf(f), f.Path()}); !seen[k] && !slices.ContainsFunc(stated, isStated) {
				seen[k], kinds[k.kind] = true, append(kinds[k.kind], failure{f, p.Name})
			}
		}
	}
	for kind, failures := range kinds {
		if len(failures) == 0 {
			continue
		}
		text := listFailures(c, failures) + "."
		line := errorLine(failures[0].ToMessage)
		if line != "" && (len(stated) == 0 || line != errorLine(stated[0].Message)) {
			text += prosef(" %s: %s", either(new(len(failures) == 1), "Message", "First message"), userText(line))
		}
		notes = append(notes, note{failureKinds[kind].label, text, rankVerdict})
	}
	return notes
}

func listFailures(c *compare.Comparison, failures []failure) prose {
	const named = 2
	var first []prose
	for _, f := range firstOf(named, failures) {
		status := f.ToStatus
		if status == measure.OK {
			status = f.FromStatus
		}
		first = append(first, prosef("%s (%s%s)", userText(f.Path()), status, underPipeline(c, f.pipeline)))
	}
	if len(failures) == 1 {
		return first[0]
	}
	return prosef("%d files, %s%s", len(failures), either(new(len(failures) > named), "such as ", ""),
		joinProse(first, " and "))
}

func failureKindOf(f compare.File) (kind int) {
	for !failureKinds[kind].matches(f) {
		kind++
	}
	return kind
}

// underPipeline is empty where there is only that one.
func underPipeline(c *compare.Comparison, name string) prose {
	if len(c.Pipelines) == 1 && c.Pipelines[0].Name == name {
		return ""
	}
	return " under " + userText(name)
}

var (
	llvmError = regexp.MustCompile(`(?m)^.*(LLVM ERROR|Assertion .* failed|UNREACHABLE|error:).*$`)
	backtrace = regexp.MustCompile(`^(PLEASE submit|Stack dump)|0x[0-9a-f]{6}`)
	stackDump = regexp.MustCompile(`^\d+\.\t|` + backtrace.String())
)

// errorLine picks one line of a failure's message: where a limit stopped the tool, or else LLVM's error,
// or else the tool's last line outside the stack dump, or else the final line, which says how the tool ended.
func errorLine(message string) string {
	if line, ok := measure.StopLine(message); ok {
		return line
	}
	lines := slices.DeleteFunc(strings.Split(message, "\n"), stackDump.MatchString)
	if len(lines) == 0 {
		return message
	}
	if line := llvmError.FindString(message); line != "" {
		return line
	}
	return lines[max(len(lines)-2, 0)]
}
