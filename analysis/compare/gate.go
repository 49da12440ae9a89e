package compare

import (
	"fmt"
	"slices"

	"tracker/measure"
)

// A Gate is what CI makes of a comparison.
type Gate struct {
	Result GateResult `json:"result"`
	Reason string     `json:"reason,omitempty"` // why it is undecided

	Edits []SettingEdit `json:"edits,omitempty"`
	// ResultIfEdited is the result under the change's own limits, if it edits no other setting of the gate.
	ResultIfEdited GateResult `json:"result_if_edited,omitempty"`
}

// A SettingEdit is a key of tracker.toml that the change edits.
type SettingEdit struct {
	Key  string     `json:"key"`
	From string     `json:"from"`
	To   string     `json:"to"`
	Use  SettingUse `json:"used"`
}

// A SettingUse says whose value of an edited setting the gate used.
type SettingUse string

const (
	BaselineUsed SettingUse = "baseline"
	ChangeUsed   SettingUse = "change"
	EachUsed     SettingUse = "each" // each side was built with its own
)

// A GateResult is one of the gate's three exit statuses.
type GateResult string

const (
	Passed    GateResult = "passed"
	Failed    GateResult = "failed"
	Undecided GateResult = "undecided"
)

// An Addendum is what other checks found, such as that of growth. The gate takes it into account.
type Addendum struct {
	Findings []Finding
	Warnings []string
	Doubts   []string // why the lack of a finding means little
}

// DecideGate adds the addendum to the comparison, and sets c.Gate.
func (c *Comparison) DecideGate(rules Rules, more Addendum) {
	c.addFindings(more.Findings...)
	for _, warning := range more.Warnings {
		if !slices.Contains(c.Warnings, warning) {
			c.Warnings = append(c.Warnings, warning)
		}
	}
	c.Warnings = append(c.Warnings, c.unjudgedMemory()...)
	doubts := slices.Clone(more.Doubts)
	for _, p := range c.Pipelines {
		doubts = append(doubts, p.doubts()...)
	}
	switch {
	case slices.ContainsFunc(c.Findings, func(f Finding) bool { return f.Worse && f.Accepted == "" }):
		c.Gate = &Gate{Result: Failed}
	case len(doubts) > 0:
		c.Gate = &Gate{Result: Undecided, Reason: doubts[0]}
	default:
		c.Gate = &Gate{Result: Passed}
	}
	for _, a := range rules.Accept {
		if !slices.ContainsFunc(c.Findings, func(f Finding) bool { return f.Accepted == a.Reason }) {
			c.Warnings = append(c.Warnings,
				fmt.Sprintf("The acceptance %q covers nothing here; remove it, or correct its names or its bound.", a.Reason))
		}
	}
}

// doubts say why the lack of a finding means little.
func (p Pipeline) doubts() (all []string) {
	stillFailing := 0
	for _, f := range p.Failed {
		if f.Transient {
			all = append(all, fmt.Sprintf("%s failed under %s for a reason outside the compiler; "+
				"run the gate again", f.Path(), p.Name))
		}
		if f.ToStatus != measure.OK {
			stillFailing++
		}
	}
	files := len(p.Failed) + p.FilesCompared
	if p.GeomeanPercent == nil {
		all = append(all, "no file has a figure on both sides under "+p.Name)
	} else if 2*stillFailing > files {
		all = append(all, fmt.Sprintf("%d of %d files fail on both sides under %s; "+
			"fix them, or take them out of the corpus", stillFailing, files, p.Name))
	}
	return all
}
