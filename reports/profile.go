package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/google/pprof/profile"

	"tracker/measure"
)

// A profileBuilder makes a pprof profile whose frames are only names.
type profileBuilder struct {
	*profile.Profile
	locations map[string]*profile.Location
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
	return &profileBuilder{p, map[string]*profile.Location{}}
}

// add returns a new sample, whose values are zero.
func (b *profileBuilder) add(leafFirst ...string) *profile.Sample {
	sample := &profile.Sample{Value: make([]int64, len(b.SampleType))}
	for _, name := range leafFirst {
		if b.locations[name] == nil {
			id := uint64(len(b.locations) + 1)
			function := &profile.Function{ID: id, Name: OneLine(name)}
			b.locations[name] = &profile.Location{
				ID: id, Mapping: b.Mapping[0], Line: []profile.Line{{Function: function}},
			}
			b.Function = append(b.Function, function)
			b.Location = append(b.Location, b.locations[name])
		}
		sample.Location = append(sample.Location, b.locations[name])
	}
	b.Sample = append(b.Sample, sample)
	return sample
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

// WriteCommandProfile writes the self cost and the calls of each function of one command, for pprof.
func WriteCommandProfile(w io.Writer, program, commandLine string, functions []measure.Function) error {
	p := newProfileBuilder(program, "Instructions of "+commandLine, "instructions", "calls")
	for _, row := range FunctionRows(functions) {
		p.add(row.Name).Value = []int64{row.Instructions, *cmp.Or(row.Calls, new(int64))}
	}
	return p.Write(w)
}
