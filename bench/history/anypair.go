package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kballard/go-shellquote"

	"tracker/measure"
	"tracker/store"
)

// SeriesSums hold the sums that a comparison of any two points of a series has, for a reader without the database.
//
// A comparison leaves out the files that fail on either side, and those that lose definitions. So the points are
// sorted into classes that agree in both. Two classes give the files to leave out, and a table has the sums without them.
type SeriesSums struct {
	*measure.Series
	Flags   string         // with which a command finds the series, quoted for a shell
	Points  []ClassedPoint // the newest first
	Classes []Class        // likewise
	// Pairings has an entry for the old and the new side's class, unless the budget had no room for it.
	Pairings map[[2]int]Pairing
	Tables   []*SumsTable
}

// A ClassedPoint is a point with its place in the history's commits, and its class.
type ClassedPoint struct {
	measure.Point
	At, Class int
}

// A Class is the points at which the same files fail in the same way, and the others have the same definitions.
type Class struct {
	Failures []measure.FileFailure

	failed  measure.Positions
	outputs map[string]measure.Measurement // at one of its points
	points  int
}

// A Pairing says how the points of two classes are compared.
type Pairing struct {
	Table           int      // in Tables
	LostDefinitions []string // the paths of those files
}

// A SumsTable has the sums without some files. It lacks the points whose own sums are that already.
type SumsTable struct {
	Benchmarks []int                // those that the files belong to
	Sums       map[int]measure.Sums // by ClassedPoint.At

	leftOut exclusion
	classes map[int]bool // whose points need a row
}

const (
	// pairedClasses is how many of the newest classes are paired with each other.
	pairedClasses = 100
	// overhead is what a pairing or a table's row costs of the budget, besides its sums.
	overhead = 4
)

// LoadSeriesSums returns every series of a history's commits, in the order in which LoadResults prefers them.
// Their tables hold about budget values at most.
func LoadSeriesSums(data *store.Store, h *measure.History, query Query, budget int) (all []*SeriesSums, err error) {
	bySeries, preferred, err := pointsBySeries(data, h)
	if err != nil {
		return nil, err
	}
	points := 0
	for _, id := range preferred {
		series, err := loadSeries(data, id)
		if err != nil {
			return nil, err
		}
		if query.selects(&series.Series) {
			flags := shellquote.Join(runFlags([]sharedSeries{{storedSeries: series}}, h.Metric)...)
			all = append(all, &SeriesSums{Series: &series.Series, Flags: flags, Points: bySeries[id]})
			points += len(bySeries[id])
		}
	}
	for _, s := range all {
		hashes, err := data.InputsOfVaryingDefinitions(s.ID)
		if err != nil {
			return nil, err
		}
		varying := slices.DeleteFunc(slices.Clone(s.Inputs), func(in measure.Input) bool {
			return !slices.Contains(hashes, in.Hash)
		})
		if err := s.classify(data, varying); err != nil {
			return nil, err
		}
		s.pairClasses(budget * len(s.Points) / points)
		if err := s.fillTables(data, h.Metric); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// pointsBySeries returns the points of a history's commits, and their series with the longest first.
func pointsBySeries(data *store.Store, h *measure.History) (map[int64][]ClassedPoint, []int64, error) {
	counted, err := data.Points(measure.Instructions.Name)
	if err != nil {
		return nil, nil, err
	}
	measured, err := data.Points(h.Metric.Name)
	if err != nil {
		return nil, nil, err
	}
	sums, positions := map[measure.PointKey]measure.Sums{}, map[int64]int{}
	for _, p := range measured {
		sums[p.PointKey] = p.Sums
	}
	for at, commit := range h.Commits {
		positions[commit.ID] = at
	}
	bySeries, lengths := map[int64][]ClassedPoint{}, map[int64]int{}
	for _, p := range counted {
		lengths[p.SeriesID]++
		at, listed := positions[p.Commit]
		if !listed {
			continue
		}
		benchmarks := len(p.Sums)
		if p.Sums = sums[p.PointKey]; p.Sums == nil {
			p.Sums = slices.Repeat(measure.Sums{measure.NoSum}, benchmarks)
		}
		bySeries[p.SeriesID] = append(bySeries[p.SeriesID], ClassedPoint{Point: p, At: at})
	}
	longestFirst := func(a, b int64) int { return cmp.Or(lengths[b]-lengths[a], cmp.Compare(b, a)) }
	return bySeries, slices.SortedFunc(maps.Keys(bySeries), longestFirst), nil
}

// classify needs the inputs whose definitions are not the same at every point.
func (s *SeriesSums) classify(data *store.Store, varying []measure.Input) error {
	slices.SortFunc(s.Points, func(a, b ClassedPoint) int { return b.At - a.At })
	classes := map[string]int{}
	for i := range s.Points {
		p := &s.Points[i]
		reader := newPointReader(data, s.Series, &p.Point)
		if err := reader.read(varying); err != nil {
			return err
		}
		failures, err := reader.failures()
		if err != nil {
			return err
		}
		key := []byte(p.Failed)
		for _, f := range failures {
			key = fmt.Append(key, " ", f.Status)
		}
		for _, in := range varying {
			key = fmt.Append(key, " ", definitionsOf(reader.known[in.Hash]))
		}
		class, known := classes[string(key)]
		if !known {
			class = len(s.Classes)
			classes[string(key)] = class
			s.Classes = append(s.Classes, Class{Failures: failures, failed: p.Failed, outputs: reader.known})
		}
		p.Class = class
		s.Classes[class].points++
	}
	return nil
}

// definitionsOf returns all that measure.LostDefinitions asks of a measurement, with -1 for what is absent.
func definitionsOf(m measure.Measurement) [2]int64 {
	absent := new(int64(-1))
	return [2]int64{*cmp.Or(m.Definitions, absent), min(*cmp.Or(m.IRAfter, absent), 1)}
}

// pairClasses spends the budget on the newest classes first. A class with itself needs none of it.
func (s *SeriesSums) pairClasses(budget int) {
	s.Pairings = map[[2]int]Pairing{}
	tables := map[string]int{}
	pair := func(from, to int) {
		leftOut, lost := leftOutOfSums(s.Inputs, s.Classes[from], s.Classes[to])
		index, known := tables[fmt.Sprint(leftOut)]
		table := newSumsTable(s.Inputs, leftOut)
		if known {
			table = s.Tables[index]
		}
		var added []int
		cost := overhead + len(lost)
		for _, class := range []int{from, to} {
			if !table.classes[class] && !slices.Equal(s.Classes[class].failed.List(), leftOut) {
				added = append(added, class)
				cost += s.Classes[class].points * (overhead + len(table.Benchmarks))
			}
		}
		if from != to && cost > budget {
			return
		}
		budget -= cost
		for _, class := range added {
			table.classes[class] = true
		}
		if !known {
			index = len(s.Tables)
			tables[fmt.Sprint(leftOut)], s.Tables = index, append(s.Tables, table)
		}
		s.Pairings[[2]int{from, to}] = Pairing{index, lost}
	}
	for older := range s.Classes {
		pair(older, older)
		for newer := 0; newer < older && older < pairedClasses; newer++ {
			pair(older, newer)
			pair(newer, older)
		}
	}
}

// leftOutOfSums returns the positions of the inputs that a comparison does not sum, and the paths of those that lose definitions.
func leftOutOfSums(inputs []measure.Input, from, to Class) (positions []int, lost []string) {
	positions = slices.Concat(from.failed.List(), to.failed.List())
	for position, in := range inputs {
		if old, read := from.outputs[in.Hash]; read && measure.LostDefinitions(old, to.outputs[in.Hash]) {
			positions, lost = append(positions, position), append(lost, in.Path())
		}
	}
	slices.Sort(positions)
	return slices.Compact(positions), lost
}

func newSumsTable(inputs []measure.Input, leftOut []int) *SumsTable {
	table := &SumsTable{Sums: map[int]measure.Sums{}, leftOut: newExclusion(inputs, leftOut), classes: map[int]bool{}}
	for _, part := range table.leftOut {
		table.Benchmarks = append(table.Benchmarks, part.benchmark)
	}
	return table
}

func (s *SeriesSums) fillTables(data *store.Store, metric measure.Metric) error {
	tables, wanted := make([][]*SumsTable, len(s.Classes)), make([][]measure.Input, len(s.Classes))
	for _, table := range s.Tables {
		for class := range table.classes {
			tables[class] = append(tables[class], table)
			for _, part := range table.leftOut {
				wanted[class] = measure.Distinct(append(wanted[class], part.leftOut...))
			}
		}
	}
	for _, p := range s.Points {
		reader := newPointReader(data, s.Series, &p.Point)
		// One query for all the tables.
		err := reader.read(wanted[p.Class])
		if err != nil {
			return err
		}
		for _, table := range tables[p.Class] {
			if table.Sums[p.At], err = reader.sumsWithout(table.leftOut, metric); err != nil {
				return err
			}
		}
	}
	return nil
}
