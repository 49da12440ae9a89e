package measure

import (
	"strconv"
	"strings"
)

// A Commit is one that was measured, or that lies between two that were.
type Commit struct {
	ID      int64  `db:"id"`
	Hash    string `db:"hash"`
	Parent  string `db:"parent"` // the first parent
	Date    int64  `db:"date_s"` // when it was committed, in Unix time
	Author  string `db:"author"`
	Subject string `db:"subject"`
	Tag     string `db:"tag"`
}

// Name is a commit's tag, or else its short hash.
func (c Commit) Name() string {
	if c.Tag != "" {
		return c.Tag
	}
	return c.Hash[:12]
}

// HasStableName reports whether name is the commit's tag or a prefix of its hash, rather than a name that may move.
func (c Commit) HasStableName(name string) bool {
	return name == c.Tag || strings.HasPrefix(c.Hash, name)
}

// A FailedCommit did not build for a pipeline, or its tools refused the pipeline.
type FailedCommit struct {
	Commit   int64  `db:"commit_id"`
	Pipeline string `db:"pipeline"`
	Reason   string `db:"reason"`
	Log      string `db:"log"` // the end of the build log
}

// A LineCommit is a commit that was measured or failed, in a first-parent history.
type LineCommit struct {
	Commit
	Depth int `db:"depth"` // how many commits it is behind the tip
}

// A Point is a commit of which every input was measured, with the sums of one metric.
type Point struct {
	PointKey
	KeyID      int64 // equal for identical toolchains
	Failed     Positions
	PassDetail PassDetail
	Sums       Sums
}

// A PointKey is one commit in one series.
type PointKey struct {
	SeriesID int64 `db:"configuration"`
	Commit   int64 `db:"commit_id"`
}

// Positions are a set of indexes into a series' Inputs. Equal sets are equal strings.
type Positions string

// With adds a position that is after all the others.
func (p Positions) With(position int) Positions {
	return Positions(strings.TrimSpace(string(p) + " " + strconv.Itoa(position)))
}

func (p Positions) List() (positions []int) {
	for word := range strings.FieldsSeq(string(p)) {
		if position, err := strconv.Atoi(word); err == nil {
			positions = append(positions, position)
		}
	}
	return positions
}

// PassDetail says which pass costs are stored for a point.
type PassDetail int

const (
	NoPasses   PassDetail = iota
	PassesOnly            // each pass includes the analyses that it requested
	PassesAndAnalyses
)

// A History is what is stored of a branch's first-parent history.
type History struct {
	Branch   string
	Branches []string // all that are stored
	Corpus   string   // if only one was asked for
	Corpora  []string // all that the branch was measured on
	Metric   Metric
	Metrics  []string        // those that have a history
	Commits  []HistoryCommit // those that were measured or failed, the oldest first
	Tracks   []Track
}

// A HistoryCommit was measured under some pipeline, or failed under some, or both.
type HistoryCommit struct {
	LineCommit
	Failure *FailedCommit
}

// A Track is the history of one pipeline name. It has a break wherever its series changes.
type Track struct {
	Name   string
	Points []TrackPoint // the oldest first
	// Wholes lead from the first to the last point between two breaks.
	Wholes []Range
	// Returns lead from the last point at which some input ran to the one at which it runs again.
	Returns []Range
}

// A Range compares two points of a track directly. From and To are their sums over the same inputs.
type Range struct {
	First, Last int // in the track's points
	From, To    Sums
}

// Steps returns the LogRatios from the first point to the last.
func (r Range) Steps() []float64 { return LogRatios(len(r.From), r.From, r.To) }

// A TrackPoint is a point in its place on a track.
type TrackPoint struct {
	Point
	At     int // in the history's commits
	Series *Series
	// Bridge marks a commit's second point, which is in the series after a break.
	// Without that point, the break would hide the next commit's change.
	Bridge bool
	// From and To are the sums of the point before and of this one, over the
	// inputs that succeeded on both. They are nil where the two cannot be compared.
	From, To Sums
	Effects  LayoutEffects // of that step
	Failures []FileFailure // one for each of Failed
}

// A FileFailure is an input that did not succeed at a point.
type FileFailure struct {
	Path    string
	Status  Status
	Message string
}

// Steps returns the LogRatios from the point before.
func (p TrackPoint) Steps() []float64 { return LogRatios(len(p.Sums), p.From, p.To) }

// A SeriesKey is everything that must stay the same for two commits to be compared.
type SeriesKey struct {
	Pipeline   string `db:"pipeline"`
	Counter    string `db:"counter"` // its identity
	Invocation string `db:"invocation"`
	Recipe     string `db:"recipe"`
	Listing    string `db:"listing"` // the hash of the list of inputs
}

// A Series is the commits that were measured alike, and so can be compared.
type Series struct {
	ID int64
	SeriesKey
	Corpus, CounterName string
	Limits              Limits // the corpus's defaults
	Inputs              []Input
	Benchmarks          []string
	// Passes can be traced only if the counter gives profiles, and the tracker knows the tool.
	Profiled, KnownTool bool
	// Counts are the instructions of each benchmark's files at one point. With LayoutRuns, they give the noise.
	Counts     [][]int64
	LayoutRuns []LayoutRun
}

// Differences names what keeps two series of a pipeline from being compared.
func (s *Series) Differences(other *Series) (all []string) {
	note := func(what, own, others string) {
		if own != others {
			all = append(all, what)
		}
	}
	note("counter", s.Counter, other.Counter)
	note("corpus", s.Listing, other.Listing)
	own, others := Key{Invocation: s.Invocation}.WithoutFiles(), Key{Invocation: other.Invocation}.WithoutFiles()
	note("arguments", own.Invocation, others.Invocation)
	if own == others {
		note("external files", s.Invocation, other.Invocation)
	}
	note("build settings", s.Recipe, other.Recipe)
	return all
}
