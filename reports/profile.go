package reports

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/google/pprof/profile"

	"tracker/analysis/flame"
	"tracker/measure"
)

var errNoStacks = errors.New("the counter recorded no call stacks")

// profileSamples is about how many stacks a profile keeps. pprof takes seconds to load that many.
const profileSamples = 400_000

// A profileBuilder makes a pprof profile.
type profileBuilder struct {
	*profile.Profile
	named     map[string]*profile.Location
	functions map[[2]string]*profile.Function // by name and file
}

// newProfileBuilder takes the names of the sample types, the default one first.
func newProfileBuilder(program, comment string, types ...string) *profileBuilder {
	p := &profile.Profile{
		// Without HasFunctions, pprof looks for a binary to symbolize from.
		Mapping:           []*profile.Mapping{{ID: 1, File: program, HasFunctions: true}},
		DefaultSampleType: types[0],
		Comments:          []string{OneLine(comment)},
	}
	for _, name := range types {
		p.SampleType = append(p.SampleType, &profile.ValueType{Type: name, Unit: "count"})
	}
	return &profileBuilder{p, map[string]*profile.Location{}, map[[2]string]*profile.Function{}}
}

// add returns a new sample, whose frames are only names and whose values are zero.
func (b *profileBuilder) add(leafFirst ...string) *profile.Sample {
	sample := &profile.Sample{Value: make([]int64, len(b.SampleType))}
	for _, name := range leafFirst {
		if b.named[name] == nil {
			b.named[name] = b.newLocation(measure.SourceLine{Function: name})
		}
		sample.Location = append(sample.Location, b.named[name])
	}
	b.Sample = append(b.Sample, sample)
	return sample
}

// addStacks adds a sample for each stack, beneath the frames named outer. fill sets its values.
func (b *profileBuilder) addStacks(all flame.Samples, fill func(values []int64, figures [2]int64), outer ...string) {
	locations := make([]*profile.Location, len(all.Locations))
	for _, stack := range all.Stacks {
		sample := b.add(outer...)
		inner := make([]*profile.Location, len(stack.LeafFirst), len(stack.LeafFirst)+len(outer))
		for depth, i := range stack.LeafFirst {
			if locations[i] == nil {
				locations[i] = b.newLocation(all.Locations[i]...)
			}
			inner[depth] = locations[i]
		}
		sample.Location = append(inner, sample.Location...)
		fill(sample.Value, stack.Figures)
	}
}

func (b *profileBuilder) newLocation(innermostFirst ...measure.SourceLine) *profile.Location {
	location := &profile.Location{ID: uint64(len(b.Location) + 1), Mapping: b.Mapping[0]}
	for _, line := range innermostFirst {
		key := [2]string{line.Function, line.File}
		if b.functions[key] == nil {
			b.functions[key] = &profile.Function{
				ID: uint64(len(b.Function) + 1), Name: OneLine(line.Function), Filename: OneLine(line.File),
			}
			b.Function = append(b.Function, b.functions[key])
		}
		location.Line = append(location.Line, profile.Line{Function: b.functions[key], Line: int64(line.Line)})
	}
	b.Location = append(b.Location, location)
	return location
}

// A FunctionRow is the self cost of the functions of one name, in one command.
type FunctionRow struct {
	Name         string  `json:"name"`
	Instructions int64   `json:"instructions"`
	Percent      float64 `json:"percent"` // of the command's instructions
	Calls        *int64  `json:"calls"`   // nil for code outside any function
}

// FunctionRows sums a command's functions by name, the costliest first.
func FunctionRows(functions []measure.Function) []FunctionRow {
	var rows []FunctionRow
	var total float64
	index := map[string]int{}
	for _, f := range functions {
		if _, known := index[f.Name]; !known {
			index[f.Name] = len(rows)
			rows = append(rows, FunctionRow{Name: f.Name})
		}
		row := &rows[index[f.Name]]
		row.Instructions += int64(f.Instructions)
		total += float64(f.Instructions)
		if f.Code != 0 {
			row.Calls = cmp.Or(row.Calls, new(int64))
			*row.Calls += int64(f.Calls)
		}
	}
	for i := range rows {
		rows[i].Percent = 100 * float64(rows[i].Instructions) / total
	}
	slices.SortFunc(rows, func(a, b FunctionRow) int {
		return cmp.Or(cmp.Compare(b.Instructions, a.Instructions), cmp.Compare(a.Name, b.Name))
	})
	return rows
}

// FunctionTable shows the first n rows, and the sum of the others.
func FunctionTable(rows []FunctionRow, n int) string {
	shown := slices.Clone(firstOf(n, rows))
	if others := rows[len(shown):]; len(others) > 0 {
		rest := FunctionRow{Name: "(" + Plural(len(others), "other") + ")"}
		for _, row := range others {
			rest.Instructions += row.Instructions
			rest.Percent += row.Percent
		}
		shown = append(shown, rest)
	}
	shorten := shortenerOf(shown, sentenceWidth, func(row FunctionRow) string { return row.Name })
	table := [][]string{{"Self", "Share", "Calls", "Function"}}
	for _, row := range shown {
		table = append(table, []string{
			fmt.Sprint(row.Instructions), fmt.Sprintf("%.2f%%", row.Percent), whole(row.Calls),
			shorten(row.Name),
		})
	}
	return Table("rrr", table...)
}

// WriteCommandProfile writes the instructions and the calls of each stack of one command, for pprof.
func WriteCommandProfile(w io.Writer, program, commandLine string, stacks *measure.CallTree) error {
	if stacks == nil {
		return errNoStacks
	}
	p := newProfileBuilder(program, "Instructions of "+commandLine, "instructions", "calls")
	p.addStacks(flame.RunSamples(stacks, profileSamples), func(values []int64, figures [2]int64) {
		copy(values, figures[:])
	})
	return p.Write(w)
}
