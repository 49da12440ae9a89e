package reports

import (
	"cmp"
	"math"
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
	rank  rank
}

// sentence has any label before the text.
func (n note) sentence() prose { return joinProse([]prose{prose(n.Label), n.Text}, ": ") }

func headlineOf(c *compare.Comparison) headline {
	h := headline{verdict: capitalised(string(c.Verdict))}
	add := func(rank rank, label string, text prose) {
		if text != "" {
			h.notes = append(h.notes, note{label, text, rank})
		}
	}
	addCause := func(rank rank, label string, f compare.Finding) {
		label, text := causeNote(c, label, f)
		add(rank, label, text)
	}
	switch stated := statedFindings(c); len(stated) {
	case 0:
		most := mostChanged(c)
		h.sentence = withoutFindings(c, most)
		label := "Real, though the geomean does not show it"
		if most != nil && most.Significant {
			h.verdict = capitalised(outcome(c.Verdict, c, most.Geomean()))
			label = "Where"
		}
		add(rankCause, label, belowLimits(c))
	case 1:
		h.sentence = describeFinding(c, stated[0])
		addCause(rankCause, "Cause", stated[0])
	default:
		worst, best := stated[0], stated[1]
		h.sentence = describeFinding(c, worst) + ", but " + describeFinding(c, best)
		if best.Subject == compare.OfGeomean {
			h.sentence += " overall"
		}
		_, ofRise := causeNote(c, "", worst)
		if _, ofFall := causeNote(c, "", best); ofFall == ofRise {
			addCause(rankCause, "Cause of both", worst)
		} else {
			addCause(rankCause, "Cause of the rise", worst)
			addCause(rankSummary, "Cause of the fall", best)
		}
	}
	h.sentence += "."
	if f := unstatedMemoryFinding(c); f != nil {
		add(rankCaveat, "Memory", describeFinding(c, *f)+".")
		addCause(rankSummary, "Cause of the memory", *f)
	}
	add(rankSummary, "Native runs", nativeNote(c))
	add(rankCaveat, "Output", outputSentence(c))
	h.notes = append(h.notes, failureNotes(c)...)
	if c.Gate != nil {
		add(rankVerdict, "Gate", gateSentence(c))
		add(rankCaveat, "Settings", settingsSentence(*c.Gate))
	}
	return h
}

// statedFindings are those of the first sentence: the worst, and the best if that is an improvement.
func statedFindings(c *compare.Comparison) []compare.Finding {
	if i := slices.IndexFunc(c.Findings, func(f compare.Finding) bool { return !f.Worse }); i > 0 {
		return []compare.Finding{c.Findings[0], c.Findings[i]}
	}
	return firstOf(1, c.Findings)
}

// focusOf returns the index of the pipeline that the headline is about, or -1 if there is none.
func focusOf(c *compare.Comparison) int {
	most := mostChanged(c)
	if most == nil {
		return -1
	}
	named := func(name string) int {
		return slices.IndexFunc(c.Pipelines, func(p compare.Pipeline) bool { return p.Name == name })
	}
	// A finding of growth may be under a pipeline that the comparison lacks.
	if len(c.Findings) > 0 && named(c.Findings[0].Pipeline) >= 0 {
		return named(c.Findings[0].Pipeline)
	}
	return named(most.Name)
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
		if others := len(findingsLike(c, f)) - 1; others > 0 {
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
	verb, words := "takes", ofStuff
	switch metric.Unit {
	case measure.OutputBytes:
		verb = "yields"
	case measure.Events:
		words = ofThings
	}
	return prosef("%s %s %s %s", what, verb, words.by(*change.Judged().Percent), metricNoun(metricName))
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
	if most.Significant {
		return text + prosef("; real, and below the limit of %g%%", limit)
	}
	text += prosef(", which is within noise (%s)", noiseOf(most.Geomean()))
	if len(c.Pipelines) > 1 {
		text += ", as are the other pipelines"
	}
	if judged := most.Geomean().Judged(); judged.Test == nil && limit > 0 && math.Abs(*judged.Percent) > limit {
		text += prosef("; this corpus is too noisy to judge by the limit of %g%%", limit)
	}
	return text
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
		if n := significantBenchmarks(p); n > 0 && len(p.Benchmarks) > 1 {
			parts = append(parts, prose(Plural(n, "benchmark")))
		}
		if n := significantFiles(p); n > 0 && !(isOneFile(c) && p.Significant) {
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

func significantBenchmarks(p compare.Pipeline) int {
	return countOf(p.Benchmarks, func(b compare.Benchmark) bool { return b.Significant })
}

func significantFiles(p compare.Pipeline) int {
	return countOf(p.Moved, func(f compare.File) bool { return f.Significant })
}

// causeClause names a cause, with its share of the change, or else its impact as a percentage of whole.
func causeClause(cause compare.Cause, whole string) prose {
	var parts []prose
	if p := cause.Pass; p != nil {
		size := sizeClause(cause.PassShare, p.Impact, whole)
		if p.Partial {
			size += ", on the files traced"
		}
		parts = append(parts, prosef("the %s %s (%s)", passKind(*p), userText(p.Name), size))
	}
	if f := cause.Function; f != nil {
		kind := "function"
		if f.FromCalls == 0 && f.ToCalls == 0 {
			kind = "code"
		}
		size := sizeClause(cause.FunctionShare, f.Impact, whole)
		facts := joinProse([]prose{size, loaderClause(*f), functionChange(*f), callersClause(*f)}, "; ")
		parts = append(parts, prosef("the %s %s (%s)", kind, userText(f.Name), facts))
	}
	return joinProse([]prose{joinProse(parts, " and "), spreadClause(cause.Spread)}, "; ")
}

// loaderClause keeps a reader from looking for glibc's functions in LLVM's source.
func loaderClause(f compare.Function) prose {
	if strings.HasPrefix(f.Name, "_dl_") || f.Name == "do_lookup_x" {
		return "part of the dynamic loader, which starts the tool"
	}
	return ""
}

func sizeClause(share *compare.Share, impact float64, whole string) prose {
	switch {
	case share == nil:
		return prosef("%s of the %s", percent(&impact), whole)
	case share.NetOf != "":
		return prosef("%s, net of %s", ShareOf(share.Percent, "the change"), userText(share.NetOf))
	}
	return prose(ShareOf(share.Percent, "the change"))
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

// outputSentence qualifies the summary's count of changed outputs.
func outputSentence(c *compare.Comparison) prose {
	var changed, printed int
	for _, p := range c.Pipelines {
		changed += len(p.Changed)
		printed += p.Blamed(compare.ByPrinter)
	}
	if printed == 0 {
		return ""
	}
	return prosef("in %d of the %d that changed, the IR is the same and only printed differently.", printed, changed)
}
