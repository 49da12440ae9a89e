package reports

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"tracker/analysis/compare"
	"tracker/measure"
)

// A headline is how every format for people begins.
type headline struct {
	verdict  string // capitalised
	sentence prose  // follows the verdict and a colon
	notes    []note
}

// A note is a labelled sentence below the verdict.
type note struct {
	label string
	text  prose
}

func headlineOf(c *compare.Comparison) headline {
	h := headline{verdict: capitalised(string(c.Verdict))}
	add := func(label string, text prose) {
		if text != "" {
			h.notes = append(h.notes, note{label, text})
		}
	}
	if len(c.Findings) == 0 {
		h.sentence = withoutFindings(c) + "."
		add("Real, but below the limits", belowLimits(c))
	} else {
		leading, labels := c.Findings[:1:1], []string{"Cause"}
		h.sentence = claim(c, leading[0])
		if better := slices.IndexFunc(c.Findings, func(f compare.Finding) bool { return !f.Worse }); better > 0 {
			leading, labels = append(leading, c.Findings[better]), []string{"Cause of the rise", "Cause of the fall"}
			if h.sentence += ", but " + claim(c, leading[1]); leading[1].Subject == compare.OfGeomean {
				h.sentence += " overall"
			}
		}
		h.sentence += "."
		for i, f := range leading {
			if f.Subject == compare.OfFailure && f.Worse {
				add("Message", quoted(gist(f.Message)))
			} else if f.Cause != (compare.Cause{}) {
				add(labels[i], causeClause(f.Cause, cmp.Or(wholes[f.Subject], "total"))+".")
			}
		}
	}
	add("Output", outputSentence(c))
	add("Gate", gateSentence(c))
	if c.Gate != nil {
		add("Settings", settingsSentence(*c.Gate))
	}
	return h
}

func capitalised(word string) string {
	return strings.ToUpper(word[:min(len(word), 1)]) + word[min(len(word), 1):]
}

var failureVerbs = map[measure.Status]string{measure.Error: "fails", measure.Crash: "crashes", measure.Timeout: "times out"}

// claim puts a finding into words.
func claim(c *compare.Comparison, f compare.Finding) prose {
	under := " under " + quoted(f.Pipeline)
	switch f.Subject {
	case compare.OfGrowth:
		return loose(strings.TrimSuffix(f.Message, "."))
	case compare.OfFailure, compare.OfOutput:
		when, verb := "no longer", failureVerbs[f.Status]
		if f.Worse {
			when = "now"
		}
		if f.Subject == compare.OfOutput {
			verb = "loses definitions"
		}
		text := say("%s %s %s%s", quoted(f.File), when, verb, under)
		alike := func(other compare.Finding) bool {
			return other.Subject == f.Subject && other.Worse == f.Worse && other.Status == f.Status && other.Pipeline == f.Pipeline
		}
		if others := countOf(c.Findings, alike) - 1; others > 0 {
			text += say(", along with %s", plural(others, "other file"))
		}
		return text
	case compare.OfGeomean:
		return movement(c, quoted(f.Pipeline), *f.Percent)
	}
	return movement(c, quoted(cmp.Or(f.File, f.Benchmark)), *f.Percent) + under
}

// movement gives the form "O3 takes 0.38% more instructions".
func movement(c *compare.Comparison, what prose, change float64) prose {
	verb, amount := "takes", "more"
	if c.Unit == measure.OutputBytes {
		verb = "yields"
	}
	if change < 0 {
		if amount = "less"; c.Unit == measure.Events {
			amount = "fewer"
		}
	}
	return say("%s %s %s %s %s", what, verb, magnitude(change), amount, c.Metric)
}

// withoutFindings speaks of the geomean that says most.
func withoutFindings(c *compare.Comparison) prose {
	var most *compare.Pipeline
	for i, p := range c.Pipelines {
		if p.GeomeanPercent == nil {
			return say("no benchmark has a figure on both sides under %s", quoted(p.Name))
		}
		larger := most == nil || math.Abs(*p.GeomeanPercent) > math.Abs(*most.GeomeanPercent)
		if most == nil || p.Significant && !most.Significant || p.Significant == most.Significant && larger {
			most = &c.Pipelines[i]
		}
	}
	switch {
	case most == nil:
		return "nothing was measured"
	case *most.GeomeanPercent == 0 && len(c.Pipelines) > 1:
		return say("every pipeline has the same geomean of %s on both sides", c.Metric)
	case *most.GeomeanPercent == 0:
		return say("%s has the same geomean of %s on both sides", quoted(most.Name), c.Metric)
	}
	text := movement(c, quoted(most.Name), *most.GeomeanPercent)
	switch {
	case most.Significant:
		return text + say(", which is real but below the limit of %g%%", c.Limits.Geomean)
	case len(c.Pipelines) > 1:
		return text + say(", which is within noise (%s), as are the other pipelines", noiseOf(most.Geomean()))
	}
	return text + say(", which is within noise (%s)", noiseOf(most.Geomean()))
}

// belowLimits names the significant changes of the first pipeline that has any.
func belowLimits(c *compare.Comparison) prose {
	for _, p := range c.Pipelines {
		var parts []prose
		if p.Cause != (compare.Cause{}) {
			parts = append(parts, causeClause(p.Cause, "total"))
		}
		if n := countOf(p.Benchmarks, func(b compare.Benchmark) bool { return b.Significant }); n > 0 {
			parts = append(parts, prose(plural(n, "benchmark")))
		}
		if n := significantFiles(p); n > 0 {
			parts = append(parts, prose(plural(n, "file")))
		}
		if text := joined(parts, "; "); text != "" && len(c.Pipelines) > 1 {
			return say("under %s, %s.", quoted(p.Name), text)
		} else if text != "" {
			return text + "."
		}
	}
	return ""
}

func significantFiles(p compare.Pipeline) int {
	return countOf(p.Moved, func(f compare.File) bool { return f.Significant })
}

// wholes name what a cause's impact is a share of.
var wholes = map[compare.Subject]string{compare.OfBenchmark: "benchmark", compare.OfFile: "file"}

func causeClause(cause compare.Cause, whole string) prose {
	var parts []prose
	if p := cause.Pass; p != nil {
		share := say("of the %s", whole)
		if p.Partial {
			share = "on the files traced"
		}
		parts = append(parts, say("the %s %s (%s %s)", passKind(*p), quoted(p.Name), percent(&p.Impact), share))
	}
	if f := cause.Function; f != nil {
		kind := "function"
		if f.FromCalls == 0 && f.ToCalls == 0 {
			kind = "code"
		}
		facts := joined([]prose{say("%s of the %s", percent(&f.Impact), whole), functionChange(*f)}, "; ")
		parts = append(parts, say("the %s %s (%s)", kind, quoted(f.Name), facts))
	}
	return joined(parts, " and ")
}

// causeName is a cause in a table's cell.
func causeName(cause *compare.Cause) prose {
	switch {
	case cause == nil:
	case cause.Pass != nil:
		return quoted(cause.Pass.Name)
	case cause.Function != nil:
		return quoted(cause.Function.Name)
	}
	return ""
}

var (
	complaint = regexp.MustCompile(`(?m)^.*(LLVM ERROR|Assertion .* failed|UNREACHABLE|error:).*$`)
	stackDump = regexp.MustCompile(`^(PLEASE submit|Stack dump|\d+\.\t)|0x[0-9a-f]{6}`)
)

// gist is LLVM's complaint in a failure's message, or else the last thing that
// the tool said besides its stack dump, or else how it ended.
func gist(message string) string {
	lines := slices.DeleteFunc(strings.Split(message, "\n"), stackDump.MatchString)
	if len(lines) == 0 {
		return message
	}
	return cmp.Or(complaint.FindString(message), lines[max(len(lines)-2, 0)])
}

func outputSentence(c *compare.Comparison) prose {
	changed, compared, unchecked, blameless := 0, 0, 0, 0
	for _, p := range c.Pipelines {
		changed, compared, unchecked = changed+len(p.Changed), compared+p.FilesCompared, unchecked+len(p.Unchecked)
		blameless += p.Blamed(compare.ByPrinter) + p.Blamed(compare.Unstable)
	}
	var text prose
	switch {
	case compared == 0:
		return ""
	case unchecked == compared:
		return say("unchecked in %d of %d.", unchecked, compared)
	case changed == 0:
		text = say("identical in %d of %d", compared-unchecked, compared)
	case blameless > 0:
		text = say("changed in %d of %d, though in %d not by the passes", changed, compared, blameless)
	default:
		text = say("changed in %d of %d", changed, compared)
	}
	if unchecked > 0 {
		text += say("; unchecked in %d", unchecked)
	}
	return text + "."
}

func gateSentence(c *compare.Comparison) prose {
	if c.Gate == nil {
		return ""
	}
	accepted := countOf(c.Findings, func(f compare.Finding) bool { return f.Accepted != "" })
	open := slices.DeleteFunc(slices.Clone(c.Findings), func(f compare.Finding) bool { return !f.Worse || f.Accepted != "" })
	switch {
	case c.Gate.Result == compare.Undecided:
		return "undecided, because " + loose(c.Gate.Reason) + "."
	case c.Gate.Result == compare.Passed && accepted > 0:
		return say("passed, with %s.", plural(accepted, "accepted regression"))
	case c.Gate.Result == compare.Passed:
		return "passed."
	case slices.ContainsFunc(open, func(f compare.Finding) bool { return f.Percent == nil }):
		return say("failed, on %s.", plural(len(open), "finding"))
	}
	return say("failed, on %s. If the cost is intended, add an %s with a reason and a bound to %s.",
		plural(len(open), "finding"), quoted("[[accept]]"), quoted("tracker.toml"))
}

// settingsSentence tells of the settings that the change edits, and whose the gate went by.
func settingsSentence(gate compare.Gate) prose {
	consequences := []struct {
		use  compare.SettingUse
		text prose
	}{
		{compare.BaselineUsed, "the gate went by the baseline's"},
		{compare.ChangeUsed, "the gate went by the change's own"},
		{compare.EachUsed, "each side was built its own way"},
	}
	var sentences []prose
	for _, consequence := range consequences {
		var edits []prose
		for _, edit := range gate.Edits {
			if edit.Use == consequence.use {
				edits = append(edits, editClause(edit))
			}
		}
		if len(edits) == 0 {
			continue
		}
		sentence := say("%s; %s", joined(edits, ", "), consequence.text)
		if consequence.use == compare.BaselineUsed && gate.ResultIfEdited != "" {
			sentence += say(" (by the change's, its result would be: %s)", gate.ResultIfEdited)
		}
		sentences = append(sentences, sentence)
	}
	if len(sentences) == 0 {
		return ""
	}
	if !slices.ContainsFunc(gate.Edits, func(edit compare.SettingEdit) bool { return edit.From != edit.To }) {
		return say("the change edits %s.", joined(sentences, ". It also edits "))
	}
	return say("the change edits %s: %s.", quoted("tracker.toml"), joined(sentences, ". It also edits "))
}

func editClause(edit compare.SettingEdit) prose {
	if edit.From == edit.To {
		return loose(edit.Key)
	}
	value := func(text string) prose {
		return cmp.Or(quoted(snip(strings.Trim(text, "[]"), sentenceWidth)), "nothing")
	}
	return say("%s from %s to %s", quoted(edit.Key), value(edit.From), value(edit.To))
}
