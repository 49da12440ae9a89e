package reports

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"tracker/bench"
	"tracker/reports/compare"
	"tracker/store"
)

// absent stands for a value that was not measured.
const absent = "-"

// Plain spells out whatever in s a terminal would obey, but for line breaks and tabs.
func Plain(s string) string {
	var plain strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' {
			plain.WriteRune(r)
		} else {
			plain.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return plain.String()
}

// oneLine is Plain for a name, which must not break a table either.
func oneLine(s string) string {
	return strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(Plain(s))
}

// millions keeps decimals for small counts, where whole millions hide a change.
func millions(count *int64) string {
	switch {
	case count == nil:
		return absent
	case *count < 100e6:
		return fmt.Sprintf("%.2fM", float64(*count)/1e6)
	}
	return fmt.Sprintf("%.0fM", float64(*count)/1e6)
}

// formatter gives the way to print a unit's figures.
func formatter(unit bench.Unit) func(*int64) string {
	scaled := func(size float64, format string) func(*int64) string {
		return func(value *int64) string {
			if value == nil {
				return absent
			}
			return fmt.Sprintf(format, float64(*value)/size)
		}
	}
	switch unit {
	case bench.Nanoseconds:
		return scaled(1e6, "%.1fms")
	case bench.PeakBytes:
		return scaled(1<<20, "%.1fMiB")
	case bench.OutputBytes:
		return scaled(1<<10, "%.2fKiB")
	}
	return millions
}

// subject says what a comparison's figures are.
func subject(c *compare.Comparison) string {
	corpus := oneLine(c.Corpus)
	switch {
	case c.Stat == bench.Stats[0].Name:
		return fmt.Sprintf("Instructions executed on %s, by the %s counter", corpus, c.Counter)
	case c.Unit == bench.Events:
		return fmt.Sprintf("%s on %s, by the %s counter", c.Stat, corpus, c.Counter)
	case c.Unit == bench.OutputBytes:
		return fmt.Sprintf("%s of the outputs on %s", c.Stat, corpus)
	}
	return fmt.Sprintf("%s on %s, as the median of native runs", c.Stat, corpus)
}

// chance says how far a sampled change can be trusted, and is empty for a count.
func chance(test *compare.Test) string {
	switch {
	case test == nil:
		return ""
	case test.Significant:
		return fmt.Sprintf("significant, p=%.3f n=%d", test.P, test.Samples)
	}
	return fmt.Sprintf("may be noise, p=%.3f n=%d", test.P, test.Samples)
}

func whole(count *int64) string {
	if count == nil {
		return absent
	}
	return strconv.FormatInt(*count, 10)
}

func percent(p *float64) string {
	switch {
	case p == nil:
		return absent
	case *p == 0:
		return "0.00%"
	}
	return fmt.Sprintf("%+.2f%%", *p)
}

// withPercent gives the form "60945M (+0.12%)".
func withPercent(value string, p *float64) string {
	if p == nil {
		return value
	}
	return value + " (" + percent(p) + ")"
}

// direction is "up" or "down" for a change beyond what a rebuild alone tends to cause.
func direction(p *float64) string {
	switch {
	case p == nil || math.Abs(*p) < 0.05:
		return "flat"
	case *p > 0:
		return "up"
	}
	return "down"
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// identity says what a side is, beyond its name.
func identity(t compare.Toolchain) string {
	text := t.Version
	if t.Commit != nil {
		text = shortHash(*t.Commit) + " " + *t.Subject
	}
	if len(t.Args) > 0 {
		text += ", with " + strings.Join(t.Args, " ")
	}
	return text
}

func shortHash(commit string) string { return fmt.Sprintf("%.12s", commit) }

func outputsSummary(p compare.Pipeline) string {
	switch {
	case p.OutputsChanged == nil:
		return "No file succeeded on both sides, so no output was compared"
	case *p.OutputsChanged == 0:
		return fmt.Sprintf("0 of %s changed: all are identical", plural(p.FilesCompared, "output"))
	}
	return fmt.Sprintf("%d of %s changed", *p.OutputsChanged, plural(p.FilesCompared, "output"))
}

func statisticsSummary(p compare.Pipeline) string {
	if p.Statistics == nil {
		return "Statistics are unavailable: -stats needs both sides built with assertions or -DLLVM_FORCE_ENABLE_STATS=ON"
	}
	return fmt.Sprintf("%d of %s changed", len(compare.Moved(p.Statistics)), plural(len(p.Statistics), "statistic"))
}

// A failure is one way in which a file failed.
type failure struct {
	Where   string
	Status  store.Status
	Message string
}

func failures(f compare.File) []failure {
	if f.FromStatus == f.ToStatus && f.FromMessage == f.ToMessage {
		return []failure{{"both sides", f.FromStatus, f.FromMessage}}
	}
	var all []failure
	for _, side := range []failure{{"the old side", f.FromStatus, f.FromMessage}, {"the new side", f.ToStatus, f.ToMessage}} {
		if side.Status != store.OK {
			all = append(all, side)
		}
	}
	return all
}

// stepNote says what a commit did besides its cost.
func stepNote(step compare.Step) string {
	var notes []string
	if step.OutputsChanged != nil && *step.OutputsChanged > 0 {
		notes = append(notes, plural(*step.OutputsChanged, "output")+" changed")
	}
	if step.FilesFailed > 0 {
		notes = append(notes, plural(step.FilesFailed, "file")+" failed")
	}
	return strings.Join(notes, ", ")
}

func commitProblem(commit compare.Commit) string {
	if commit.Status == compare.BuildFailed {
		return "build failed, see " + commit.Log
	}
	return commit.Message
}

func commitsSummary(commits []compare.Commit) string {
	byStatus := map[string]int{}
	for _, commit := range commits {
		byStatus[commit.Status]++
	}
	summary := plural(byStatus[compare.Measured], "commit") + " measured"
	if failed := byStatus[compare.BuildFailed]; failed > 0 {
		summary += fmt.Sprintf(", %d failed to build", failed)
	}
	return summary
}

// firstOf returns at most n items.
func firstOf[Item any](n int, items []Item) []Item { return items[:min(n, len(items))] }

// Outputs are sized in IR instructions where all of them are IR, and else in bytes.
func sizeHeading(p compare.Pipeline) string {
	if p.MakesObjects {
		return "Bytes of output"
	}
	return "IR instructions after"
}

func outputSize(p compare.Pipeline, f compare.File) compare.Change {
	if p.MakesObjects {
		return f.OutputSize
	}
	return f.IRAfter
}
