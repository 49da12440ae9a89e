package measure

import (
	"strconv"
	"strings"
)

// A Commit is one that was measured, or that lies between two that were.
type Commit struct {
	ID      int64  `db:"id"`
	Hash    string `db:"hash"`
	Parent  string `db:"parent"` // the first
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

// GoesBy reports whether a name is the commit's own, and not one that may move.
func (c Commit) GoesBy(name string) bool { return name == c.Tag || strings.HasPrefix(c.Hash, name) }

// A FailedCommit did not build for a pipeline, or its tools refused the pipeline.
type FailedCommit struct {
	Commit   int64  `db:"commit_id"`
	Pipeline string `db:"pipeline"`
	Reason   string `db:"reason"`
	Log      string `db:"log"` // its end
}

// A LineCommit is a commit that was measured or failed, on a line of first parents.
type LineCommit struct {
	Commit
	Depth int `db:"depth"` // how many commits it is behind the line's tip
}

// A Point is a commit of which every input was measured, with the sums of one stat.
type Point struct {
	PointKey
	KeyID      int64 // equal for identical toolchains
	Failed     Positions
	PassDetail PassDetail
	Sums       Sums
}

// A PointKey is one commit in one configuration.
type PointKey struct {
	SeriesID int64 `db:"configuration"`
	Commit   int64 `db:"commit_id"`
}

// Positions are those of some inputs in a listing. Equal sets are equal strings.
type Positions string

// With adds a position that is after all the others.
func (p Positions) With(position int) Positions {
	return Positions(strings.TrimSpace(string(p) + " " + strconv.Itoa(position)))
}

// List gives them in order.
func (p Positions) List() (positions []int) {
	for word := range strings.FieldsSeq(string(p)) {
		if position, err := strconv.Atoi(word); err == nil {
			positions = append(positions, position)
		}
	}
	return positions
}

// PassDetail says what a point has of the costs of passes.
type PassDetail int

// Where analyses have no rows of their own, passes include them.
const (
	NoPasses PassDetail = iota
	PassesOnly
	PassesAndAnalyses
)
