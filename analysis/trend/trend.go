// Package trend finds what happened in a history: change points, slow drift,
// breaks and failures. It reads and runs nothing, and every view renders its result.
package trend

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"tracker/analysis/compare"
	"tracker/measure"
)

// A Trend is a branch's history. Its lists have the oldest first, and whatever was not measured is nil.
type Trend struct {
	Branch    string       `json:"branch"`
	Metric    string       `json:"stat"`
	Unit      measure.Unit `json:"-"`
	Pipelines []Pipeline   `json:"pipelines"`
	Corpora   []string     `json:"corpora"` // all that the branch was measured on, shown or not

	OneCorpus bool `json:"-"` // the others were left out on request

	ChangePoints []*Shift `json:"change_points"`
	Drifts       []*Shift `json:"drifts"`
	Breaks       []*Break `json:"breaks"`

	// MemoryChangePoints are those of peak memory, in a trend of instructions.
	MemoryChangePoints []*Shift `json:"memory_change_points,omitempty"`

	FileFailures []*FileFailure `json:"file_failures"`

	Commits []*CommitResult `json:"commits"`
}

// A Pipeline sums up one track.
type Pipeline struct {
	Name    string `json:"name"`
	Corpus  string `json:"corpus"`  // of its newest commit
	Counter string `json:"counter"` // likewise
	// Percent is the geomean's change from the first commit to the last, counting none at a break.
	Percent     *float64     `json:"percent"`
	Net         *compare.Net `json:"net,omitempty"`
	Significant bool         `json:"significant"`

	StepsLeftOut int                   `json:"-"` // of Percent, by breaks
	Failing      []measure.FileFailure `json:"-"` // at its newest commit
}

// Change is that of the geomean over all the commits.
func (p Pipeline) Change() compare.Change {
	return compare.Change{Percent: p.Percent, Net: p.Net, Significant: p.Significant}
}

// A CommitResult was measured, or failed.
type CommitResult struct {
	Name    string    `json:"name"`
	Commit  string    `json:"commit"`
	Subject string    `json:"subject"`
	Author  string    `json:"author"`
	Date    time.Time `json:"date"`
	// Status is compare.BuildFailed if that is so for any pipeline.
	Status  string `json:"status"`
	Message string `json:"message,omitempty"`
	Log     string `json:"log,omitempty"` // the end of a failed build's
	// UnmeasuredBefore counts the commits between this one and the one listed before it.
	UnmeasuredBefore  int  `json:"unmeasured_before"`
	ChangePoint       bool `json:"change_point"`
	MemoryChangePoint bool `json:"-"`
	// Interesting is set for a change point, the end of a drift, a break,
	// a failed build, and a change in the files that fail.
	Interesting bool   `json:"interesting"`
	Pipelines   []Step `json:"pipelines"` // one for each of the trend's
}

// A Step is a commit's change from the last one that was measured under the same pipeline.
type Step struct {
	Name string `json:"name"`
	// From is that commit, unless a break keeps the two from being compared.
	From           *string      `json:"from"`
	Geomean        *int64       `json:"geomean"` // nil if a file failed
	GeomeanPercent *float64     `json:"geomean_percent"`
	Noise          *float64     `json:"noise_percent"`
	GeomeanNet     *compare.Net `json:"geomean_net,omitempty"`
	Significant    bool         `json:"significant"`
	ChangePoint    bool         `json:"change_point"`
	Break          []string     `json:"break,omitempty"`
	FilesFailed    *int         `json:"files_failed"`
	// FailuresChanged says that other files failed than at From. The change is over those that failed at neither.
	FailuresChanged bool `json:"failures_changed,omitempty"`

	// Moved has, at a change point, the change of each benchmark that moved beyond noise. It is net where that is known.
	Moved map[string]float64 `json:"-"`
}

// Change is that of the geomean.
func (s Step) Change() compare.Change {
	return compare.Change{Percent: s.GeomeanPercent, Noise: s.Noise, Net: s.GeomeanNet, Significant: s.Significant}
}

// Threshold is the one on which the step's significance rests.
func (s Step) Threshold() *float64 { return s.Change().Judged().Noise }

// An Event is about the commits after From, up to Commit.
type Event struct {
	Pipeline string `json:"pipeline"`
	Corpus   string `json:"corpus"`
	Name     string `json:"name"`
	Commit   string `json:"commit"`
	Subject  string `json:"subject"`
	From     string `json:"from"`
	FromName string `json:"from_name"`
	Commits  int    `json:"commits"` // how many they are, measured or not

	At int `json:"-"` // Commit's position in the trend
}

// A Move is a change of the geomean or of one benchmark, between two commits.
type Move struct {
	Event
	Benchmark string       `json:"benchmark,omitempty"` // the one that moved most, unless the geomean moved
	Percent   float64      `json:"percent"`
	Net       *compare.Net `json:"net,omitempty"`
}

// Size is the percentage by which a move was found.
func (m Move) Size() float64 { return *m.Net.Or(&m.Percent) }

// A Shift is a change point or a drift. A drift's percentages leave out the change points within it.
type Shift struct {
	Move
	// Steps are those of a drift that are significant by themselves.
	Steps []Move `json:"steps,omitempty"`
	// Cause is nil where it was not looked for.
	Cause *compare.Cause `json:"cause"`
	// FilesLosing counts the files whose outputs lose definitions. It is looked for along with the cause.
	FilesLosing int `json:"files_losing_definitions,omitempty"`
}

// A Break is where counts stop being comparable.
type Break struct {
	Event
	Changed []string `json:"changed"`
}

// New analyzes a history, with the same noise model and limits as a comparison.
func New(h *measure.History, limits compare.Overrides) *Trend {
	t := &Trend{
		Branch: h.Branch, Metric: h.Metric.Name, Unit: h.Metric.Unit, Corpora: h.Corpora, OneCorpus: h.Corpus != "",
		Pipelines: []Pipeline{}, ChangePoints: []*Shift{}, Drifts: []*Shift{}, Breaks: []*Break{},
		FileFailures: []*FileFailure{},
	}
	for i := range h.Commits {
		t.Commits = append(t.Commits, newCommit(h, i))
	}
	analyzers := make([]analyzer, len(h.Tracks))
	var analyzing sync.WaitGroup
	for i := range analyzers {
		analyzers[i] = analyzer{history: h, limits: limits, index: i, commits: t.Commits}
		analyzing.Go(analyzers[i].analyze)
	}
	analyzing.Wait()
	for _, a := range analyzers {
		t.Pipelines = append(t.Pipelines, a.summary)
		t.ChangePoints = append(t.ChangePoints, a.changePoints...)
		t.Drifts = append(t.Drifts, a.drifts...)
		t.Breaks = append(t.Breaks, a.breaks...)
		t.FileFailures = append(t.FileFailures, a.fileFailures...)
	}
	inOrder := func(a, b *Shift) int { return cmp.Compare(a.At, b.At) }
	slices.SortStableFunc(t.ChangePoints, inOrder)
	slices.SortStableFunc(t.Drifts, inOrder)
	slices.SortStableFunc(t.Breaks, func(a, b *Break) int { return cmp.Compare(a.At, b.At) })
	slices.SortStableFunc(t.FileFailures, func(a, b *FileFailure) int { return cmp.Compare(a.At, b.At) })

	for _, failure := range t.FileFailures {
		t.Commits[failure.At].Interesting = true
	}
	for _, drift := range t.Drifts {
		t.Commits[drift.At].Interesting = true
	}
	for _, c := range t.Commits {
		for _, step := range c.Pipelines {
			c.ChangePoint = c.ChangePoint || step.ChangePoint
			c.Interesting = c.Interesting || step.ChangePoint || step.Break != nil
		}
	}
	return t
}

func newCommit(h *measure.History, i int) *CommitResult {
	stored := h.Commits[i]
	c := &CommitResult{
		Name: stored.Name(), Commit: stored.Hash, Subject: stored.Subject, Author: stored.Author,
		Date: time.Unix(stored.Date, 0).UTC(), Status: compare.Measured, Pipelines: make([]Step, len(h.Tracks)),
	}
	for p, track := range h.Tracks {
		c.Pipelines[p].Name = track.Name
	}
	if i > 0 {
		c.UnmeasuredBefore = h.Commits[i-1].Depth - stored.Depth - 1
	}
	if f := stored.Failure; f != nil {
		c.Status, c.Message, c.Log, c.Interesting = compare.BuildFailed, f.Reason, f.Log, true
	}
	return c
}

// AddMemory takes the change points from the trend of peak memory on the same branch.
func (t *Trend) AddMemory(memory *Trend) {
	for _, shift := range memory.ChangePoints {
		shift.At = slices.IndexFunc(t.Commits, func(c *CommitResult) bool { return c.Commit == shift.Commit })
		if shift.At >= 0 {
			t.MemoryChangePoints = append(t.MemoryChangePoints, shift)
			t.Commits[shift.At].MemoryChangePoint, t.Commits[shift.At].Interesting = true, true
		}
	}
}

// OnlyInteresting returns the trend with just those of its commits.
func (t Trend) OnlyInteresting() *Trend {
	t.Commits = slices.DeleteFunc(slices.Clone(t.Commits), func(c *CommitResult) bool { return !c.Interesting })
	return &t
}

// IsNet reports that layout explains some of a step, so that the net and the exact changes differ.
func (t *Trend) IsNet() bool {
	return slices.ContainsFunc(t.Commits, func(c *CommitResult) bool {
		return slices.ContainsFunc(c.Pipelines, func(s Step) bool { return s.Change().IsNet() })
	})
}

// Failed returns the commits that did not build.
func (t *Trend) Failed() (failed []*CommitResult) {
	for _, c := range t.Commits {
		if c.Status == compare.BuildFailed {
			failed = append(failed, c)
		}
	}
	return failed
}
