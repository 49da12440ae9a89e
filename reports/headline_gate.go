package reports

import (
	"cmp"
	"slices"
	"strings"

	"tracker/analysis/compare"
)

func gateSentence(c *compare.Comparison) prose {
	accepted := countOf(distinctFindings(c), func(f compare.Finding) bool { return f.Accepted != "" })
	open := filter(distinctFindings(c), func(f compare.Finding) bool { return f.Worse && f.Accepted == "" })
	switch {
	case c.Gate.Result == compare.Undecided:
		return "undecided, because " + autoQuote(c.Gate.Reason) + "."
	case c.Gate.Result == compare.Passed && accepted > 0:
		return prosef("passed, with %s.", Plural(accepted, "accepted regression"))
	case c.Gate.Result == compare.Passed:
		return "passed."
	case slices.ContainsFunc(open, func(f compare.Finding) bool { return f.Percent == nil }):
		return prosef("failed, on %s.", Plural(len(open), "regression"))
	}
	var ofMemory prose
	if slices.ContainsFunc(open, compare.Finding.OfMemory) {
		ofMemory = prosef(" One for memory also needs %s.", userText(`stat = "peak-memory"`))
	}
	return prosef("failed, on %s. If the cost is intended, add an %s with a reason and a bound to %s.%s",
		Plural(len(open), "regression"), userText("[[accept]]"), userText("tracker.toml"), ofMemory)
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

// acceptedSection gives each acceptance reason once, with the findings that it covers.
func acceptedSection(c *compare.Comparison) section {
	s := section{title: "Accepted"}
	findings := distinctFindings(c)
	var reasons []string
	for _, f := range findings {
		if f.Accepted == "" || slices.Contains(reasons, f.Accepted) {
			continue
		}
		reasons = append(reasons, f.Accepted)
		size := cmp.Or(string(f.Status), "lost definitions")
		if f.Percent != nil {
			size = percent(f.Judged().Percent)
		}
		covered := prosef("%s under %s (%s)", findingName(f), userText(f.Pipeline), size)
		others := countOf(findings, func(other compare.Finding) bool { return other.Accepted == f.Accepted }) - 1
		if others > 0 {
			covered += prosef(" and %s", Plural(others, "other regression"))
		}
		s.addSentence("Accepted for %s: \"%s\"", covered, autoQuote(f.Accepted))
	}
	return s
}

func acceptedNotes(c *compare.Comparison) (notes []note) {
	for _, sentence := range acceptedSection(c).summary {
		notes = append(notes, note{Text: sentence + ".", rank: rankSummary})
	}
	return notes
}
