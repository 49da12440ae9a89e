package measure

// A History is what is stored of one line of first parents.
type History struct {
	Branch   string
	Branches []string // all that are stored
	Corpus   string   // if only one was asked for
	Corpora  []string // all that the line was measured on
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
}

// A TrackPoint is a point in its place on a track.
type TrackPoint struct {
	Point
	At     int // in the history's commits
	Series *Series
	// Bridge marks a commit's second point, in the series that the track goes on
	// with. It keeps a break from hiding the next commit's change.
	Bridge bool
	// From and To are the sums of the point before and of this one, over the
	// inputs that succeeded on both. They are nil where the two cannot be compared.
	From, To Sums
}

// Steps returns the LogRatios from the point before.
func (p TrackPoint) Steps() []float64 { return LogRatios(len(p.Sums), p.From, p.To) }

// A Series is the commits that were measured alike, and so can be compared.
type Series struct {
	ID int64
	SeriesKey
	Corpus, CounterName string
	Limits              Limits // the corpus's defaults
	Inputs              []Input
	Benchmarks          []string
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
	note("arguments", s.Invocation, other.Invocation)
	note("build settings", s.Recipe, other.Recipe)
	return all
}
