package stacks

import (
	"fmt"
	"sync"

	"tracker/measure"
)

type (
	functionID int32
	siteID     int32
	placeID    int32
)

// A Table numbers the functions and the sites of any number of runs. It is safe for concurrent use.
type Table struct {
	mu          sync.Mutex
	functions   []measure.Symbol
	functionIDs map[measure.Symbol]functionID
	sites       []measure.Site
	siteIDs     map[siteKey]siteID
	placeIDs    map[place]placeID
	placeSites  []siteID
}

type siteKey struct {
	function functionID
	frames   string
}

// A place is one instruction of a site. A site ran as often as its most frequent place.
type place struct {
	site    siteID
	address uint32
}

func NewTable() *Table {
	return &Table{
		functionIDs: map[measure.Symbol]functionID{}, siteIDs: map[siteKey]siteID{},
		placeIDs: map[place]placeID{}, placeSites: []siteID{measure.NoSite},
	}
}

// A Transfer is how control leaves a step, if that can change the stack by itself.
type Transfer uint8

const (
	None Transfer = iota
	Call
	Return
	IndirectJump
	signal
)

// A Step is some instructions that run one after the other, at one site.
type Step struct {
	Instructions uint32
	Entry        bool // the function starts here
	Exit         Transfer

	stub     bool
	function functionID
	site     siteID
	place    placeID // zero without line tables
}

// Step returns a step of no instructions. last is the address at which it ends.
func (t *Table) Step(function measure.Symbol, frames []measure.SourceLine, last uint32) Step {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := Step{function: measure.Intern(t.functionIDs, &t.functions, function, function), stub: function.Stubs()}
	key := siteKey{function: s.function}
	if frames != nil {
		key.frames = fmt.Sprint(frames)
	}
	s.site = measure.Intern(t.siteIDs, &t.sites, key, measure.Site{Function: int32(s.function), Frames: frames})
	if frames != nil {
		s.place = measure.Intern(t.placeIDs, &t.placeSites, place{s.site, last}, s.site)
	}
	return s
}

// Join appends next to s, and reports false if the two must stay apart.
func (s *Step) Join(next Step) bool {
	if s.Exit != None || next.Entry || next.site != s.site || s.place != 0 {
		return false
	}
	s.Instructions += next.Instructions
	s.Exit = next.Exit
	return true
}
