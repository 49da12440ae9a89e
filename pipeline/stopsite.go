package pipeline

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tracker/internal/proc"
	"tracker/measure"
)

// stopMessage returns a limit's message, with where the tool was if the dump tells.
func stopMessage(limit error, dump *proc.Dump) string {
	if dump == nil {
		return limit.Error()
	}
	site, details := stopSite(dump.Text, interruptedFrames(dump))
	if site == "" {
		return limit.Error()
	}
	return strings.ToValidUTF8(measure.WithStopSite(limit.Error(), site, details), "?")
}

// stopSite returns the pass and the tool's innermost named function, or "", and lines with the details.
func stopSite(printed string, frames []frame) (site string, details []string) {
	details = []string{"Where it was at that instant, which need not be where most of the cost is:"}
	var places []string
	if pass, unit := runningPass(printed, frames); pass != "" {
		places = append(places, pass)
		details = append(details, strings.TrimSuffix("Pass: "+pass+", on "+unit, ", on "))
	}
	isOwn := func(f frame) bool { return !f.Unnamed() && !f.Stubs() && !f.inRuntime }
	if i := slices.IndexFunc(frames, isOwn); i >= 0 {
		places = append(places, shortName(strings.ReplaceAll(frames[i].Name, "llvm::", "")))
	}
	if len(frames) > 0 {
		details = append(append(details, "Stack, innermost first:"), stackLines(frames)...)
	}
	return strings.Join(places, ": "), details
}

// The legacy pass manager prints single quotes, and the new one double quotes.
var passLine = regexp.MustCompile(`(?m)^\d+\.\tRunning pass ['"](.*?)['"](?: on (.*?))?\.?$`)

// runningPass returns the innermost pass, and the function or module that it ran on if the tool said.
// Older releases print no pass of the new pass manager, and none prints a loop pass, so the frames must tell.
func runningPass(printed string, frames []frame) (pass, unit string) {
	if all := passLine.FindAllStringSubmatch(printed, -1); all != nil {
		innermost := all[len(all)-1]
		if !measure.IsPassContainer(innermost[1]) {
			pass, _, _ = strings.Cut(innermost[1], "<")
			return pass, clipped(innermost[2])
		}
	}
	var stack []measure.Symbol
	for _, f := range frames {
		stack = append(stack, f.Symbol)
	}
	return measure.RunningPass(stack), ""
}

// stackLines lists the innermost frames. It collapses recursion by listing each function once, with a count.
func stackLines(frames []frame) (lines []string) {
	const maxLines = 12
	type entry struct {
		name  string
		count int
	}
	var entries []*entry
	listed := map[frame]*entry{}
	for _, f := range frames {
		// Several functions without a symbol may share a name, so their addresses tell them apart.
		if !f.Unnamed() {
			f.address = 0
		}
		if listed[f] == nil {
			if name := shortName(f.Name); len(entries) == 0 || entries[len(entries)-1].name != name {
				entries = append(entries, &entry{name: name})
			}
			listed[f] = entries[len(entries)-1]
		}
		listed[f].count++
	}
	left := len(frames)
	for _, e := range entries[:min(len(entries), maxLines)] {
		line := "  " + e.name
		if e.count > 1 {
			line += fmt.Sprintf(" (%d frames)", e.count)
		}
		lines, left = append(lines, line), left-e.count
	}
	if left > 0 {
		lines = append(lines, fmt.Sprintf("  ... %d more", left))
	}
	return lines
}

const maxNameWidth = 120

// shortName drops the template arguments of a long name.
func shortName(name string) string {
	if len(name) <= maxNameWidth {
		return name
	}
	var short strings.Builder
	depth := 0
	for i, c := range name {
		isOperator := strings.HasSuffix(strings.TrimRight(name[:i], "<>=-"), "operator")
		switch {
		case c == '<' && !isOperator:
			depth++
			if depth == 1 {
				short.WriteString("<...>")
			}
		case c == '>' && !isOperator && depth > 0:
			depth--
		case depth == 0:
			short.WriteRune(c)
		}
	}
	return clipped(short.String())
}

func clipped(text string) string {
	if len(text) <= maxNameWidth {
		return text
	}
	return text[:maxNameWidth] + "..."
}
