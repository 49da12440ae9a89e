package reports

import (
	"errors"
	"io"

	"github.com/google/pprof/profile"

	"tracker/analysis/compare"
)

// The two views of the same instructions, which pprof's -sample_index picks between.
const (
	functionsView = iota
	passesView
)

// WriteProfile writes the new side less the old one, as pprof's -diff_base would make it.
func WriteProfile(w io.Writer, e *compare.Explanation) error {
	diff := &profile.Profile{
		SampleType:        []*profile.ValueType{functionsView: {Type: "functions", Unit: "count"}, passesView: {Type: "passes", Unit: "count"}},
		Mapping:           []*profile.Mapping{{ID: 1, File: "llvm", HasFunctions: true}}, // or pprof looks for a program to name them from
		DefaultSampleType: "functions",
		Comments:          []string{oneLine("Instructions of " + e.To.Name + " less those of " + e.From.Name + ", on " + e.File)},
	}
	locations := map[string]*profile.Location{}
	add := func(view, side int, instructions int64, leafFirst ...string) {
		sample := &profile.Sample{Value: make([]int64, len(diff.SampleType))}
		if sample.Value[view] = instructions; side == 0 {
			sample.Value[view], sample.Label = -instructions, map[string][]string{"pprof::base": {"true"}}
		}
		for _, name := range leafFirst {
			if locations[name] == nil {
				id := uint64(len(locations) + 1)
				function := &profile.Function{ID: id, Name: oneLine(name)}
				locations[name] = &profile.Location{ID: id, Mapping: diff.Mapping[0], Line: []profile.Line{{Function: function}}}
				diff.Function, diff.Location = append(diff.Function, function), append(diff.Location, locations[name])
			}
			sample.Location = append(sample.Location, locations[name])
		}
		diff.Sample = append(diff.Sample, sample)
	}
	for _, p := range e.Pipelines {
		for side, functions := range p.Profiles {
			for _, f := range functions {
				add(functionsView, side, int64(f.Instructions), f.Name, p.Name)
			}
		}
		for _, f := range p.IRFunctions {
			for _, pass := range f.AllPasses {
				add(passesView, 0, *pass.From, pass.Name, f.Demangled, p.Name)
				add(passesView, 1, *pass.To, pass.Name, f.Demangled, p.Name)
			}
		}
	}
	if len(diff.Sample) == 0 {
		return errors.New("nothing was profiled: " + needsBothSides)
	}
	return diff.Write(w)
}
