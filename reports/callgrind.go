package reports

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"tracker/analysis/compare"
	"tracker/analysis/flame"
	"tracker/measure"
)

// WriteCallgrind writes both sides' calls as the events Old and New, summed over the pipelines.
func WriteCallgrind(w io.Writer, e *compare.Explanation) error {
	var graph flame.CallGraph
	for _, p := range e.Pipelines {
		_, pairs := examinedFiles(p.Pipeline)
		for _, pair := range pairs {
			graph.Add(pair[0], 0)
			graph.Add(pair[1], 1)
		}
	}
	costs := graph.Costs()
	if len(costs) == 0 {
		return errors.New("no calls were recorded: " + needsBothSides)
	}
	return writeCallgrind(w, e.File, costs, event{"Old", e.From.Name}, event{"New", e.To.Name})
}

// WriteCommandCallgrind writes the calls of one command.
func WriteCommandCallgrind(w io.Writer, commandLine string, stacks *measure.CallTree) error {
	if stacks == nil {
		return errNoStacks
	}
	var graph flame.CallGraph
	graph.Add(stacks, 0)
	return writeCallgrind(w, commandLine, graph.Costs(), event{"Ir", "the command"})
}

// An event is a column of costs.
type event struct{ name, of string }

// writeCallgrind follows "Callgrind Format Specification" in valgrind's manual.
func writeCallgrind(w io.Writer, command string, costs []flame.Cost, events ...event) error {
	out := bufio.NewWriter(w)
	figures := func(values [2]int64) string { return strings.Trim(fmt.Sprint(values[:len(events)]), "[]") }
	var total [2]int64
	for _, cost := range costs {
		if cost.Callee == nil {
			total[0], total[1] = total[0]+cost.Instructions[0], total[1]+cost.Instructions[1]
		}
	}
	fmt.Fprintf(out, "# callgrind format\nversion: 1\ncreator: tracker\ncmd: %s\npositions: line\n", OneLine(command))
	var names []string
	for _, e := range events {
		fmt.Fprintf(out, "event: %s : Instructions of %s\n", e.name, OneLine(e.of))
		names = append(names, e.name)
	}
	// callgrind_annotate takes the events as the end of the header.
	fmt.Fprintf(out, "events: %s\nsummary: %s\n", strings.Join(names, " "), figures(total))

	files, functions := aliases{}, aliases{}
	function := func(f flame.Function) string {
		if f.Recursive {
			return functions.of(f.Name + "'2") // as callgrind names it
		}
		return functions.of(f.Name)
	}
	var file string
	for i, cost := range costs {
		if i == 0 || cost.Function != costs[i-1].Function {
			file = cost.Function.File
			fmt.Fprintf(out, "\nfl=%s\nfn=%s\n", files.of(file), function(cost.Function))
		}
		if at := cmp.Or(cost.File, cost.Function.File); at != file {
			file = at
			fmt.Fprintf(out, "fi=%s\n", files.of(file))
		}
		if callee := cost.Callee; callee != nil {
			// The format has one count for all events, and readers take a call with none for a self cost.
			calls := cmp.Or(cost.Calls[1], cost.Calls[0], 1)
			fmt.Fprintf(out, "cfi=%s\ncfn=%s\ncalls=%d 0\n", files.of(callee.File), function(*callee), calls)
		}
		fmt.Fprintf(out, "%d %s\n", cost.Line, figures(cost.Instructions))
	}
	fmt.Fprintf(out, "\ntotals: %s\n", figures(total))
	return out.Flush()
}

// aliases number names, so that each is written once.
type aliases map[string]int

func (a aliases) of(name string) string {
	if number, known := a[name]; known {
		return fmt.Sprintf("(%d)", number)
	}
	a[name] = len(a) + 1
	return fmt.Sprintf("(%d) %s", len(a), cmp.Or(OneLine(name), "???"))
}
