package reports

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

// unwrapped joins the lines of each paragraph of a screen.
func unwrapped(screen string) string { return strings.ReplaceAll(screen, "\n  ", " ") }

func TestEveryComparisonFitsAScreenAndAComment(t *testing.T) {
	t.Parallel()
	for seed := range uint64(120) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := newMaker(seed)
			c := m.comparison(t, seed%5 == 0)
			write := func(s Style, w io.Writer) error { return s.Write(w, c) }
			switch suspects := m.suspects(); {
			case seed%10 == 0:
				write = func(s Style, w io.Writer) error { return s.WriteExplanation(w, m.explanation(c), true) }
			case seed%7 == 0:
				write = func(s Style, w io.Writer) error {
					return s.WriteFirstBadCommit(w, suspects[0], suspects[1:], false, c)
				}
			}
			var screen, comment strings.Builder
			llvmtest.Must(t, write(Style{Format: Text}, &screen))
			llvmtest.Must(t, write(Style{Format: Markdown}, &comment))
			checkScreen(t, screen.String(), c)
			inView := linesInView(comment.String())
			if len(inView) > unfoldedLines || comment.Len() > commentLimit {
				t.Errorf("the comment has %d bytes, and in view:\n%s", comment.Len(), strings.Join(inView, "\n"))
			}
			for _, opening := range []string{unwrapped(screen.String()), strings.ReplaceAll(strings.Join(inView, "\n"), "*", "")} {
				checkOpening(t, opening, c)
			}
			if figure := absurdFigure.FindString(screen.String() + comment.String()); figure != "" {
				t.Errorf("%q is in:\n%s", figure, &comment)
			}
		})
	}
}

func checkScreen(t *testing.T, screen string, c *compare.Comparison) {
	t.Helper()
	lines := strings.Split(strings.TrimSuffix(screen, "\n"), "\n")
	if len(lines) > screenHeight || slices.ContainsFunc(lines, func(line string) bool { return widthOf(line) > screenWidth }) {
		t.Errorf("these %d lines do not fit:\n%s", len(lines), screen)
	}
	shown, cut := strings.Count(screen, "\nWarning:"), 0
	if counted := regexp.MustCompile(`warnings \((\d+)\)`).FindStringSubmatch(screen); counted != nil {
		fmt.Sscan(counted[1], &cut)
	}
	warnings := warningNotes(c)
	if shown+cut != len(warnings) {
		t.Errorf("there are %d warnings, and:\n%s", len(warnings), screen)
	}
	weighty := countOf(warnings, func(n note) bool { return n.rank == rankCaveat })
	if shown < weighty && regexp.MustCompile(`(?m)^(Benchmark|Pass,|Function,|Commit|Also over) `).MatchString(screen) {
		t.Errorf("a table took the place of a warning:\n%s", screen)
	}
}

// checkOpening looks for what is never cut.
func checkOpening(t *testing.T, opening string, c *compare.Comparison) {
	t.Helper()
	holds(t, opening, headlineOf(c).verdict+": ", "Pipeline ")
	if c.Gate != nil {
		holds(t, opening, "Gate: "+string(c.Gate.Result))
	}
	failures, mentioned := map[string]bool{}, 0
	for _, p := range c.Pipelines {
		for _, f := range p.Failed {
			failures[fmt.Sprint(failureKindOf(f), f.Path())] = true
		}
	}
	for _, list := range failureList.FindAllStringSubmatch(opening, -1) {
		files := 1
		fmt.Sscan(list[1], &files)
		mentioned += files
	}
	// The first sentence may count a file that also fails under another pipeline.
	inVerdict := len(failuresInVerdict(c))
	if mentioned > len(failures) || mentioned+inVerdict < len(failures) {
		t.Errorf("%d of %d failures are named or counted in:\n%s", mentioned, len(failures), opening)
	}
}

var failureList = regexp.MustCompile(`(?m)^(?:- )?(?:Fail|No longer failing)[a-z ]*: (\d+ files)?`)

// linesInView has the title of each outermost fold, and no blank line.
func linesInView(comment string) (lines []string) {
	depth := 0
	for line := range strings.SplitSeq(comment, "\n") {
		if depth == 0 && line != "" {
			lines = append(lines, line)
		}
		if strings.HasPrefix(line, "<details>") {
			depth++
		} else if line == "</details>" {
			depth--
		}
	}
	return lines
}

func TestAReportOnOneFileGivesItsFigureOnce(t *testing.T) {
	e := newExperiment("")
	hash := e.add("bug", "slow.ll", e.succeeded(1000e6, 80), e.succeeded(1375e6, 80))
	e.diagnostics.Passes[hash] = [2][]measure.PassCost{{{Name: "DSEPass", Instructions: 100e6}}, {{Name: "DSEPass", Instructions: 475e6}}}
	e.diagnostics.Profiles["bug"] = [2]measure.Profile{
		{function("run", 1, 50e6, 1), function("main", 3, 950e6, 1)}, {function("run", 2, 425e6, 1), function("main", 3, 950e6, 1)},
	}
	c := e.compare(t, "O3")
	c.Commits = nil
	c.DecideGate(compare.Rules{}, compare.Addendum{})
	for _, report := range []string{rendered(t, Text, c), verbose(t, c), rendered(t, Markdown, c)} {
		holds(t, report, "1000M → 1375M", "DSEPass", "failed, on 1 regression")
		if strings.Count(report, "37.5") != 1 {
			t.Errorf("the change is not there just once:\n%s", report)
		}
	}
}

func TestSeveralPipelinesGetATableOfBenchmarks(t *testing.T) {
	c := slowdown("").compare(t, "O2", "O3")
	for _, report := range []string{rendered(t, Text, c), verbose(t, c)} {
		holds(t, strings.Join(strings.Fields(report), " "), "Pipeline Instructions Peak memory Output size Outputs changed "+
			"O2 +0.50% * -0.096% -6.25% 1 of 2 O3 +0.50% * -0.096% -6.25% 1 of 2 "+
			"Benchmark O2 O3 lua +1.00% * +1.00% * zlib-19 +0.01% +0.01%")
	}
	holds(t, strings.Join(linesInView(rendered(t, Markdown, c)), "\n"), "| Benchmark | `O2` | `O3` |")
}

func TestAScreenCountsTheRowsThatItLacks(t *testing.T) {
	c := large(t, "O3")
	c.Commits = nil
	screen, functions := unwrapped(rendered(t, Text, c)), functionsSection(c.Pipelines[0]).notable
	holds(t, screen, fmt.Sprintf("compiler functions (%d)", functions-strings.Count(screen, "\nllvm::DenseMap")), "--verbose")
}

func TestAColumnWhoseRowsAreAlikeBecomesASentence(t *testing.T) {
	s := section{shown: listedShown, columns: []column{{title: "File"}, changeColumn, causeColumn, noiseColumn}}
	s.add(true, nameCell("a"), cell{text: "+1%"}, nameCell("LICM"), cell{text: "±2%"})
	s.add(true, nameCell("b"), cell{text: "+1%"}, nameCell("LICM"), cell{text: "±3%"})
	holds(t, markdownBody(s), "In every row, Cause is `LICM`.", "| File | Change | Noise |")
	if len(s.rows[0]) != len(s.columns) || len(s.columns) != 4 {
		t.Errorf("the section itself became %+v", s)
	}
}

func TestMissingStatisticsAreMentionedOnlyIfExpected(t *testing.T) {
	c := slowdown("").compare(t, "O3")
	c.Commits, c.Pipelines[0].Statistics = nil, nil
	for _, expected := range []bool{true, false} {
		c.Pipelines[0].StatisticsExpected = expected
		for _, report := range []string{rendered(t, Text, c), verbose(t, c), rendered(t, Markdown, c)} {
			if strings.Contains(report, "Statistics are unavailable") != expected {
				t.Errorf("expected is %v, and the report:\n%s", expected, report)
			}
		}
	}
}

func TestASentenceKeepsNamesApartAndPathsWhole(t *testing.T) {
	log := "/home/" + strings.Repeat("folder/", 12) + "build.log"
	sentence := prosef("%s, %s, %s", userText(lookupOf("MachineBasicBlock*")), userText(lookupOf("MachineInstr*")), userText(log))
	for _, text := range []string{strings.ReplaceAll(strings.Join(paragraph(sentence, rankCause), ""), " ", ""), sentence.markdown()} {
		holds(t, text, "MachineBasicBlock*", "MachineInstr*", log)
	}
}

func TestEachKindOfFailureHasANoteAndPipelinesShareAWarning(t *testing.T) {
	e := newExperiment("")
	ok, crash := e.succeeded(1e9, 80), measure.Measurement{Status: measure.Crash, Message: "LLVM ERROR: no\nkilled by SIGABRT"}
	e.add("a", "fine.c", ok, ok)
	e.add("a", "first.c", ok, crash)
	e.add("a", "second.c", ok, crash)
	e.add("a", "slow.c", ok, measure.Measurement{Status: measure.Timeout, Message: "no end after 60s"})
	e.add("a", "old.c", crash, crash)
	holds(t, unwrapped(rendered(t, Text, e.compare(t, "O3"))),
		"a/first.c now crashes under O3, along with 1 other file.\nOther files: a/second.c.\nMessage: LLVM ERROR: no\n",
		"Failing now: a/slow.c (timeout). Message: no end after 60s\n", "Failing on both sides: a/old.c (crash).\n")
	holds(t, rendered(t, Text, e.compare(t, "O2", "O3")), "\nWarning: O2, O3: the sums leave out 4 of 5 files")
}
