package trace

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"slices"
	"strconv"

	"tracker/measure"
)

// The report gives seconds to four decimal places, and the clock advances a microsecond per instruction.
const instructionsPerTick = 100

// ReadTimers reads the report of -time-passes-per-run, whose rows are sorted by start and
// give inclusive times. The counter's clock adds one tick of system time per reading, and a
// timer reads it on starting and stopping, so a row's system time counts the rows nested in it.
// traced, if not nil, is a time trace of the same command, and supplies the functions.
func ReadTimers(report io.Reader, traced []measure.Span) ([]measure.Span, error) {
	var (
		spans  []measure.Span
		ends   []int // for each span, the index after its last descendant
		labels = labelCache{}
		system = -1 // the column of system time
	)
	lines := bufio.NewScanner(report)
	for lines.Scan() {
		line := lines.Bytes()
		if before, _, found := bytes.Cut(line, []byte("--System Time--")); found {
			system = bytes.Count(before, []byte("Time"))
		}
		name, ticks := timerRow(line)
		if name == nil {
			continue
		}
		if system < 0 || system >= len(ticks) || ticks[system]%2 != 1 {
			return nil, unreadable("its timers did not run on the counter's clock")
		}
		parent := len(spans) - 1
		for parent != measure.NoParent && ends[parent] <= len(spans) {
			parent = spans[parent].Parent
		}
		label := labels.of(name)
		if label.role == measure.Phase { // only passes and analyses have timers
			label.role = measure.Pass
			if parent != measure.NoParent && spans[parent].Role != measure.Wrapper {
				label.role = measure.Analysis
			}
		}
		spans = append(spans, measure.Span{Name: label.name, Role: label.role, Parent: parent,
			Duration: ticks[len(ticks)-1] * instructionsPerTick})
		ends = append(ends, len(spans)+int(ticks[system]/2))
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	inferRoles(spans)
	alignWithTrace(spans, traced)
	setSelfCosts(spans)
	return spans, nil
}

// timerRow reads a line such as "  0.0003 (  0.1%)  1.2500 ( 12.0%)  DSEPass #2".
// The name is nil for any other line.
func timerRow(line []byte) (name []byte, ticks []int64) {
	ticks = make([]int64, 0, 4)
	for {
		cell, rest, found := bytes.Cut(line, []byte("%)"))
		if !found {
			break
		}
		seconds, _, _ := bytes.Cut(cell, []byte("("))
		value, err := strconv.ParseFloat(string(bytes.TrimSpace(seconds)), 64)
		if err != nil {
			return nil, nil
		}
		ticks = append(ticks, int64(value*1e6/instructionsPerTick+0.5))
		line = rest
	}
	run := bytes.LastIndex(line, []byte(" #"))
	if run < 0 || len(ticks) == 0 {
		return nil, nil
	}
	return bytes.TrimSpace(line[:run]), ticks
}

// alignWithTrace copies each span's function from the same run of that pass in the time trace.
// Timers have no start, so each span starts as early as it can.
func alignWithTrace(spans, traced []measure.Span) {
	byName := map[string][]measure.Span{}
	byStart := func(a, b measure.Span) int { return cmp.Compare(a.Start, b.Start) }
	for _, span := range slices.SortedStableFunc(slices.Values(traced), byStart) {
		byName[span.Name] = append(byName[span.Name], span)
	}
	lastChild := map[int]*measure.Span{} // so far, by parent
	for i := range spans {
		span := &spans[i]
		if span.Parent != measure.NoParent {
			span.Function, span.Start = spans[span.Parent].Function, spans[span.Parent].Start
		}
		if before := lastChild[span.Parent]; before != nil {
			span.Start = before.End()
			// The adaptor that runs loop passes has no timer. It runs LCSSA, then asks for its analyses.
			if span.Role == measure.Analysis && (before.Name == "LCSSAPass" || before.Role == measure.Analysis) {
				span.Function = before.Function
			}
		}
		if queue := byName[span.Name]; len(queue) > 0 {
			span.Function, byName[span.Name] = queue[0].Function, queue[1:]
		}
		lastChild[span.Parent] = span
	}
}
