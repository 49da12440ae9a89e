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

// A headline opens the text, Markdown and HTML reports.
type headline struct {
	verdict  string // capitalised
	sentence prose  // follows the verdict and a colon
	notes    []note
}

// A note is a labelled sentence below the verdict.
type note struct {
	Label string
	Text  prose
}

func headlineOf(c *compare.Comparison) headline {
	h := headline{verdict: capitalised(string(c.Verdict))}
	add := func(label string, text prose) {
		if text != "" {
			h.notes = append(h.notes, note{label, text})
		}
	}
	stated := firstOf(1, c.Findings)
	if len(c.Findings) == 0 {
		most := mostChanged(c)
		h.sentence = withoutFindings(c, most)
		label := "Real, but below the limits"
		if most != nil && most.Significant {
			h.verdict = capitalised(outcome(c.Verdict, c.Unit, most.Geomean()))
			label = "Where"
		}
		add(label, belowLimits(c))
	} else {
		worst := c.Findings[0]
		h.sentence = describeFinding(c, worst)
		if i := slices.IndexFunc(c.Findings, func(f compare.Finding) bool { return !f.Worse }); i > 0 {
			best := c.Findings[i]
			stated = []compare.Finding{worst, best}
			h.sentence += ", but " + describeFinding(c, best)
			if best.Subject == compare.OfGeomean {
				h.sentence += " overall"
			}
			add(causeNote(c, "Cause of the rise", worst))
			add(causeNote(c, "Cause of the fall", best))
		} else {
			add(causeNote(c, "Cause", worst))
		}
	}
	h.sentence += "."
	memory, finding := memoryNote(c, stated)
	add("Memory", memory)
	if finding != nil {
		add(causeNote(c, "Cause of the memory", *finding))
	}
	add("Native runs", nativeNote(c))
	add("Output", outputSentence(c))
	if c.Gate != nil {
		add("Gate", gateSentence(c))
		add("Settings", settingsSentence(*c.Gate))
	}
	return h
}

// causeNote returns the label and the text of the note that explains a finding, if anything does.
func causeNote(c *compare.Comparison, label string, f compare.Finding) (string, prose) {
	if lead := c.LeadOf(f); lead != nil {
		return label, leadClause(lead) + "."
	}
	switch {
	case f.HeapCause != nil:
		return label, heapLeadClause(f.HeapCause) + "."
	case f.Subject == compare.OfFailure && f.Worse:
		return "Message", userText(errorLine(f.Message))
	case f.Cause == compare.Cause{}:
		return "", ""
	case f.Subject == compare.OfBenchmark || f.Subject == compare.OfFile:
		return label, causeClause(f.Cause, string(f.Subject)) + "."
	}
	return label, causeClause(f.Cause, "total") + "."
}

var failureVerbs = map[measure.Status]string{
	measure.Error: "fails", measure.Crash: "crashes", measure.Timeout: "times out",
}

func describeFinding(c *compare.Comparison, f compare.Finding) prose {
	under := " under " + userText(f.Pipeline)
	switch f.Subject {
	case compare.OfGrowth:
		return autoQuote(strings.TrimSuffix(f.Message, "."))
	case compare.OfFailure, compare.OfOutput:
		when := "no longer"
		if f.Worse {
			when = "now"
		}
		verb := failureVerbs[f.Status]
		if f.Subject == compare.OfOutput {
			verb = "loses definitions"
		}
		text := prosef("%s %s %s%s", userText(f.File), when, verb, under)
		alike := func(other compare.Finding) bool {
			return other.Subject == f.Subject && other.Worse == f.Worse &&
				other.Status == f.Status && other.Pipeline == f.Pipeline
		}
		if others := countOf(c.Findings, alike) - 1; others > 0 {
			text += prosef(", along with %s", Plural(others, "other file"))
		}
		return text
	case compare.OfGeomean:
		return describeChange(f.Metric, userText(f.Pipeline), f.Change())
	}
	return describeChange(f.Metric, userText(cmp.Or(f.File, f.Benchmark)), f.Change()) + under
}

// describeChange gives the form "O3 takes 0.38% more instructions".
func describeChange(metricName string, what prose, change compare.Change) prose {
	metric, _ := measure.MetricNamed(metricName)
	size := *change.Judged().Percent
	verb, amount := "takes", "more"
	if metric.Unit == measure.OutputBytes {
		verb = "yields"
	}
	if size < 0 && metric.Unit == measure.Events {
		amount = "fewer"
	} else if size < 0 {
		amount = "less"
	}
	if roundsToZero(3, size) {
		return prosef("%s %s under 0.001%% %s %s%s", what, verb, amount, metricNoun(metricName), netOfLayout(change))
	}
	return prosef("%s %s %s %s %s%s", what, verb, magnitude(size), amount, metricNoun(metricName), netOfLayout(change))
}

// mostChanged returns a pipeline that has no geomean, or else the one whose geomean
// changed most, preferring a significant change. It is nil without pipelines.
func mostChanged(c *compare.Comparison) (most *compare.Pipeline) {
	size := func(p *compare.Pipeline) float64 { return math.Abs(*p.Geomean().Judged().Percent) }
	for i := range c.Pipelines {
		p := &c.Pipelines[i]
		if p.GeomeanPercent == nil {
			return p
		}
		if most == nil || p.Significant && !most.Significant || p.Significant == most.Significant && size(p) > size(most) {
			most = p
		}
	}
	return most
}

func withoutFindings(c *compare.Comparison, most *compare.Pipeline) prose {
	switch {
	case most == nil:
		return "nothing was measured"
	case most.GeomeanPercent == nil:
		return prosef("no benchmark has a figure on both sides under %s", userText(most.Name))
	case *most.GeomeanPercent == 0 && len(c.Pipelines) > 1:
		return prosef("every pipeline has the same geomean of %s on both sides", c.Metric)
	case *most.GeomeanPercent == 0:
		return prosef("%s has the same geomean of %s on both sides", userText(most.Name), c.Metric)
	}
	text := describeChange(c.Metric, userText(most.Name), most.Geomean())
	_, limit := c.Limits.OfSums(c.Metric)
	switch {
	case most.Significant:
		return text + prosef("; real, and below the limit of %g%%", limit)
	case len(c.Pipelines) > 1:
		return text + prosef(", which is within noise (%s), as are the other pipelines", noiseOf(most.Geomean()))
	}
	return text + prosef(", which is within noise (%s)", noiseOf(most.Geomean()))
}

// belowLimits names the significant changes of the first pipeline that has any.
func belowLimits(c *compare.Comparison) prose {
	for _, p := range c.Pipelines {
		var parts []prose
		if p.Lead != nil {
			parts = append(parts, leadClause(p.Lead))
		} else if p.Cause != (compare.Cause{}) {
			parts = append(parts, causeClause(p.Cause, "total"))
		}
		if n := countOf(p.Benchmarks, func(b compare.Benchmark) bool { return b.Significant }); n > 0 {
			parts = append(parts, prose(Plural(n, "benchmark")))
		}
		if n := significantFiles(p); n > 0 {
			parts = append(parts, prose(Plural(n, "file")))
		}
		if p.Lead != nil && len(parts) > 1 { // a lead is whole sentences, and may end with a number of files
			parts = []prose{parts[0] + ". Beyond noise: " + joinProse(parts[1:], " and ")}
		}
		if len(parts) > 0 && len(c.Pipelines) > 1 {
			return prosef("under %s, %s.", userText(p.Name), joinProse(parts, "; "))
		} else if len(parts) > 0 {
			return joinProse(parts, "; ") + "."
		}
	}
	return ""
}

func significantFiles(p compare.Pipeline) int {
	return countOf(p.Moved, func(f compare.File) bool { return f.Significant })
}

// causeClause names a cause, with its impact as a percentage of whole, and its share of the change.
func causeClause(cause compare.Cause, whole string) prose {
	var parts []prose
	if p := cause.Pass; p != nil {
		impact := prosef("%s of the %s", percent(&p.Impact), whole)
		share := shareClause(cause.PassShare, "the change")
		if p.Partial {
			impact = prosef("%s on the files traced", percent(&p.Impact))
			share = shareClause(cause.PassShare, "their change")
		}
		parts = append(parts, prosef("the %s %s (%s%s)", passKind(*p), userText(p.Name), impact, share))
	}
	if f := cause.Function; f != nil {
		kind := "function"
		if f.FromCalls == 0 && f.ToCalls == 0 {
			kind = "code"
		}
		size := prosef("%s of the %s%s", percent(&f.Impact), whole, shareClause(cause.FunctionShare, "the change"))
		facts := joinProse([]prose{size, functionChange(*f), callersClause(*f)}, "; ")
		parts = append(parts, prosef("the %s %s (%s)", kind, userText(f.Name), facts))
	}
	return joinProse([]prose{joinProse(parts, " and "), spreadClause(cause.Spread)}, "; ")
}

func shareClause(share *compare.Share, change string) prose {
	switch {
	case share == nil:
		return ""
	case share.NetOf != "":
		return prosef(", %.0f%% of %s net of %s", share.Percent, change, userText(share.NetOf))
	}
	return prosef(", %.0f%% of %s", share.Percent, change)
}

func spreadClause(spread *compare.Spread) prose {
	if spread == nil {
		return ""
	}
	return prosef("%d%% of the change is spread over %s", compare.SpreadPercent, Plural(spread.Functions, "function"))
}

// causeNames returns the pass and the function of a cause, as far as they are known.
func causeNames(cause *compare.Cause) (names []prose) {
	if cause != nil && cause.Pass != nil {
		names = append(names, userText(cause.Pass.Name))
	}
	if cause != nil && cause.Function != nil {
		names = append(names, userText(cause.Function.Name))
	}
	return names
}

var (
	llvmError = regexp.MustCompile(`(?m)^.*(LLVM ERROR|Assertion .* failed|UNREACHABLE|error:).*$`)
	stackDump = regexp.MustCompile(`^(PLEASE submit|Stack dump|\d+\.\t)|0x[0-9a-f]{6}`)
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

func outputSentence(c *compare.Comparison) prose {
	var changed, compared, unchecked, notByPasses int
	for _, p := range c.Pipelines {
		changed += len(p.Changed)
		compared += p.FilesCompared
		unchecked += len(p.Unchecked)
		notByPasses += p.Blamed(compare.ByPrinter) + p.Blamed(compare.Unstable)
	}
	var text prose
	switch {
	case compared == 0:
		return ""
	case unchecked == compared:
		return prosef("unchecked in %d of %d.", unchecked, compared)
	case changed == 0:
		text = prosef("identical in %d of %d", compared-unchecked, compared)
	case notByPasses > 0:
		text = prosef("changed in %d of %d, though in %d not by the passes", changed, compared, notByPasses)
	default:
		text = prosef("changed in %d of %d", changed, compared)
	}
	if unchecked > 0 {
		text += prosef("; unchecked in %d", unchecked)
	}
	return text + "."
}

func gateSentence(c *compare.Comparison) prose {
	accepted := countOf(c.Findings, func(f compare.Finding) bool { return f.Accepted != "" })
	open := filter(c.Findings, func(f compare.Finding) bool { return f.Worse && f.Accepted == "" })
	switch {
	case c.Gate.Result == compare.Undecided:
		return "undecided, because " + autoQuote(c.Gate.Reason) + "."
	case c.Gate.Result == compare.Passed && accepted > 0:
		return prosef("passed, with %s.", Plural(accepted, "accepted regression"))
	case c.Gate.Result == compare.Passed:
		return "passed."
	case slices.ContainsFunc(open, func(f compare.Finding) bool { return f.Percent == nil }):
		return prosef("failed, on %s.", Plural(len(open), "finding"))
	}
	var ofMemory prose
	if slices.ContainsFunc(open, compare.Finding.OfMemory) {
		ofMemory = prosef(" One for memory also needs %s.", userText(`stat = "peak-memory"`))
	}
	return prosef("failed, on %s. If the cost is intended, add an %s with a reason and a bound to %s.%s",
		Plural(len(open), "finding"), userText("[[accept]]"), userText("tracker.toml"), ofMemory)
}

// settingsSentence lists the settings that the change edits, and says which side's values the gate used.
func settingsSentence(gate compare.Gate) prose {
	consequences := map[compare.SettingUse]prose{
		compare.BaselineUsed: "the gate went by the baseline's",
		compare.ChangeUsed:   "the gate went by the change's own",
		compare.EachUsed:     "each side was built its own way",
	}
	var sentences []prose
	for _, use := range []compare.SettingUse{compare.BaselineUsed, compare.ChangeUsed, compare.EachUsed} {
		var edits []prose
		for _, edit := range gate.Edits {
			if edit.Use == use {
				edits = append(edits, editClause(edit))
			}
		}
		if len(edits) == 0 {
			continue
		}
		sentence := prosef("%s; %s", joinProse(edits, ", "), consequences[use])
		if use == compare.BaselineUsed && gate.ResultIfEdited != "" {
			sentence += prosef(" (by the change's, its result would be: %s)", gate.ResultIfEdited)
		}
		sentences = append(sentences, sentence)
	}
	if len(sentences) == 0 {
		return ""
	}
	if !slices.ContainsFunc(gate.Edits, func(edit compare.SettingEdit) bool { return edit.From != edit.To }) {
		return prosef("the change edits %s.", joinProse(sentences, ". It also edits "))
	}
	return prosef("the change edits %s: %s.", userText("tracker.toml"), joinProse(sentences, ". It also edits "))
}

func editClause(edit compare.SettingEdit) prose {
	if edit.From == edit.To {
		return autoQuote(edit.Key)
	}
	value := func(text string) prose {
		return cmp.Or(userText(elide(strings.Trim(text, "[]"), sentenceWidth)), "nothing")
	}
	return prosef("%s from %s to %s", userText(edit.Key), value(edit.From), value(edit.To))
}
