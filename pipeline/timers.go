package pipeline

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"slices"
	"strconv"

	"tracker/measure"
)

// The report gives seconds to four places, and the clock a microsecond for each instruction.
const instructionsPerTick = 100

// readTimers reads the report of -time-passes-per-run, whose rows are in the
// order of their starts and include what ran within them. The counter's clock
// adds a tick of system time each time it is asked, which a timer does as it
// starts and stops: so a row's system time says how many rows it includes.
// The spans of a time trace of the same run, if any, supply functions and starts.
func readTimers(report io.Reader, traced []measure.Span) ([]measure.Span, error) {
	var (
		spans  []measure.Span
		ends   []int // for each span, the first that is not within it
		titles = titles{}
		system = -1 // the column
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
			return nil, unreadableTrace("its timers did not run on the counter's clock")
		}
		parent := len(spans) - 1
		for parent != measure.NoParent && ends[parent] <= len(spans) {
			parent = spans[parent].Parent
		}
		title := titles.of(name)
		if title.role == measure.Phase { // only passes and analyses have timers
			title.role = measure.Pass
			if parent != measure.NoParent && spans[parent].Role != measure.Wrapper {
				title.role = measure.Analysis
			}
		}
		spans = append(spans, measure.Span{Name: title.name, Role: title.role, Parent: parent, Duration: ticks[len(ticks)-1] * instructionsPerTick})
		ends = append(ends, len(spans)+int(ticks[system]/2))
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	settleRoles(spans)
	place(spans, traced)
	takeOutChildren(spans)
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
		ticks, line = append(ticks, int64(value*1e6/instructionsPerTick+0.5)), rest
	}
	run := bytes.LastIndex(line, []byte(" #"))
	if run < 0 || len(ticks) == 0 {
		return nil, nil
	}
	return bytes.TrimSpace(line[:run]), ticks
}

// place takes each pass's function and times from its twin in the time trace.
// Whatever has none starts as early as it can.
func place(spans, traced []measure.Span) {
	twins := map[string][]measure.Span{}
	for _, span := range slices.SortedStableFunc(slices.Values(traced), func(a, b measure.Span) int { return cmp.Compare(a.Start, b.Start) }) {
		twins[span.Name] = append(twins[span.Name], span)
	}
	latest := map[int]*measure.Span{} // the last child of each parent so far
	for i := range spans {
		span := &spans[i]
		if span.Parent != measure.NoParent {
			span.Function, span.Start = spans[span.Parent].Function, spans[span.Parent].Start
		}
		if before := latest[span.Parent]; before != nil {
			span.Start = before.End()
			// The adaptor that runs loop passes has no timer. It runs LCSSA, then asks for its analyses.
			if span.Role == measure.Analysis && (before.Name == "LCSSAPass" || before.Role == measure.Analysis) {
				span.Function = before.Function
			}
		}
		if queue := twins[span.Name]; len(queue) > 0 {
			span.Function, span.Start, span.Duration = queue[0].Function, queue[0].Start, queue[0].Duration
			twins[span.Name] = queue[1:]
		}
		latest[span.Parent] = span
	}
}
