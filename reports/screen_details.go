package reports

import (
	"cmp"
	"slices"
	"strings"

	"tracker/analysis/compare"
	"tracker/analysis/stackdiff"
)

// addDetails offers what explains the headline's pipeline, the most telling first.
// The sections that are specific to a command follow the table of passes.
func (s *screen) addDetails(c *compare.Comparison, specific ...section) {
	var findings []*part
	if c.Gate != nil { // each of them needs a fix or an acceptance
		s.addGroup(tablePart(otherFindingsSection(c), rankSummary, listedShown))
	} else {
		findings = detailParts(leastRows, otherFindingsSection(c))
	}
	focus := focusOf(c)
	if focus < 0 {
		return
	}
	p := c.Pipelines[focus]
	benchmarks, files, memory := costParts(c, p)
	if len(c.Findings) > 0 && c.Findings[0].OfMemory() {
		benchmarks, memory = append(memory, benchmarks...), nil
	}
	details := slices.Concat(
		detailParts(len(c.Commits), commitsSection(c, focus)),
		[]*part{messagePart(c), hunkPart(p), doubtsPart(c, p)},
		detailParts(leastRows, passesSection(p)), benchmarks, findings,
		detailParts(fewShown, append(specific, functionsSection(p))...),
		files, memory,
		detailParts(fewShown, outputsSection(p), statisticsSection(p)),
		detailParts(onlyCounted, stackCausesSection(p), patchSection(p), heapFilesSection(p), heapCausesSection(p),
			nativeSection(p), opcodesSection(p), remarksSection(p)))
	details = filter(details, func(p *part) bool { return p != nil })
	if len(c.Pipelines) > 1 {
		s.addGroup(&part{name: "details of other pipelines", rank: rankDetail, items: len(c.Pipelines) - 1})
		headFirstShown(details, clip(prosef("Under %s:", userText(p.Name)).plain(cellWidth)))
	}
	for _, detail := range details {
		s.addGroup(detail)
	}
}

// onlyCounted is the number of rows to show of a table that is left to --verbose.
const onlyCounted = 0

func detailParts(most int, sections ...section) (parts []*part) {
	for _, s := range sections {
		parts = append(parts, tablePart(s, rankDetail, most))
	}
	return parts
}

// costParts only counts the rows of a table that is all noise, or whose figures the screen has already.
func costParts(c *compare.Comparison, p compare.Pipeline) (benchmarks, files, memory []*part) {
	const mostBenchmarks = 12
	showIf := func(wanted bool, most int, s section) []*part {
		if !wanted {
			most = onlyCounted
		}
		return detailParts(most, s)
	}
	if isOneFile(c) {
		return nil, nil, nil
	}
	isListed := func(subject compare.Subject) bool {
		return slices.ContainsFunc(otherFindings(c), func(f compare.Finding) bool {
			return f.Subject == subject && f.Metric == c.Metric
		})
	}
	if len(p.Benchmarks) > 1 {
		peakMoved := func(b compare.Benchmark) bool { return b.PeakMemory.Significant }
		memory = showIf(slices.ContainsFunc(p.Benchmarks, peakMoved), mostBenchmarks, memorySection(c, p))
	}
	if len(p.Benchmarks) > 1 && len(c.Pipelines) == 1 {
		moved := p.Significant || significantBenchmarks(p) > 0
		table := benchmarksSection(mainMetric(c, p))
		table.summary = nil // see doubtsPart
		benchmarks = showIf(moved && !isListed(compare.OfBenchmark), mostBenchmarks, table)
	}
	files = showIf(significantFiles(p) > 0 && !isListed(compare.OfFile), fewShown, movedSection(c, p))
	return benchmarks, files, append(memory, detailParts(onlyCounted, memoryFilesSection(c, p))...)
}

// headFirstShown puts a heading above whichever of these parts is the first to be shown.
func headFirstShown(parts []*part, heading string) {
	for i, p := range parts {
		render := p.render
		p.render = func(items int) rendering {
			r := render(items)
			if !slices.ContainsFunc(parts[:i], func(earlier *part) bool { return earlier.shown > 0 }) {
				r.lines = slices.Insert(r.lines, 0, heading)
			}
			return r
		}
	}
}

// doubtsPart says why a change may have gone unseen.
func doubtsPart(c *compare.Comparison, p compare.Pipeline) *part {
	var doubts section
	m := mainMetric(c, p)
	tooFew := cmp.Or(tooFewSamples(m, len(m.Benchmarks), "benchmark"), tooFewSamples(m, len(filesOf(m)), "file"))
	if tooFew != "" {
		doubts.addSentence("%s", tooFew)
	}
	if len(c.Findings) == 0 {
		doubts.summary = append(doubts.summary, changeCoverageSection(p).summary...)
	}
	if p.Statistics == nil {
		doubts.summary = append(doubts.summary, statisticsSection(p).summary...)
	}
	if doubts.empty() {
		return nil
	}
	return wholePart("notes", rankDetail, paragraph(doubts.sentences(), rankDetail)...)
}

// otherFailuresPart names the files that the first sentence only counts.
func otherFailuresPart(c *compare.Comparison) *part {
	if len(c.Findings) == 0 || c.Findings[0].Subject != compare.OfFailure {
		return nil
	}
	var paths []string
	for _, f := range findingsLike(c, c.Findings[0])[1:] {
		paths = append(paths, f.File)
	}
	return &part{name: "names of failures", rank: rankSummary, items: len(paths), least: 1, most: fewShown,
		render: func(n int) rendering {
			return rendering{lines: paragraph(prosef("Other files: %s.", listNames(paths, n)), rankSummary)}
		}}
}

// messagePart has the rest of the message of the headline's failure, without the frames of a stack dump.
func messagePart(c *compare.Comparison) *part {
	const most = 8
	if len(c.Findings) == 0 || c.Findings[0].Subject != compare.OfFailure || !c.Findings[0].Worse {
		return nil
	}
	f := c.Findings[0]
	var lines []string
	for line := range strings.SplitSeq(strings.TrimSpace(f.Message), "\n") {
		if line != errorLine(f.Message) && line != "" && !backtrace.MatchString(line) {
			lines = append(lines, clip("    "+Sanitize(line)))
		}
	}
	return &part{name: "lines of the message", rank: rankDetail, items: len(lines), least: 1, most: most,
		render: func(n int) rendering {
			return rendering{lines: append([]string{"The message also says:"}, lines[:n]...)}
		}}
}

// hunkPart has the costliest lines of the hunk whose cost changed most.
func hunkPart(p compare.Pipeline) *part {
	const most = 6
	hunks := knownHunks(p)
	if p.Lead == nil || len(hunks) == 0 {
		return nil
	}
	hunk := hunks[0]
	ran := filter(hunk.Lines, func(l stackdiff.PatchLine) bool { return l.Runs != [2]int64{} })
	title := prosef("The lines of %s, with their instructions and runs on %s:",
		userText(hunkName(hunk)), Plural(p.StackCoverage.Files, "file"))
	return &part{name: "lines of that hunk", rank: rankDetail, items: len(ran), least: 2, most: most,
		render: func(n int) rendering {
			hunk.Lines = costliest(ran, n)
			return rendering{lines: append(paragraph(title, rankDetail), clippedLines(Sanitize(annotated(hunk)))...)}
		}}
}

// costliest returns n of the lines in their order, without the indent that they share.
func costliest(all []stackdiff.PatchLine, n int) (lines []stackdiff.PatchLine) {
	cost := func(i int) int64 { return max(all[i].Instructions[0], all[i].Instructions[1]) }
	indent := unlimited
	for _, i := range firstInOrder(n, len(all), func(a, b int) int { return cmp.Compare(cost(b), cost(a)) }) {
		lines = append(lines, all[i])
		indent = min(indent, len(all[i].Text)-len(strings.TrimLeft(all[i].Text, " \t")))
	}
	for i := range lines {
		lines[i].Text = lines[i].Text[indent:]
	}
	return lines
}
