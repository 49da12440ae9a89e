package bench

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"tracker/measure"
	"tracker/store"
)

// Diagnostics is what is known of one pipeline on the two ends, beyond the
// measurements. Any of it may be missing. Pairs are old, then new.
type Diagnostics struct {
	// Profiles are by benchmark, over its files that succeeded on both sides.
	Profiles map[string][2]measure.Profile
	// The next three are by an input's hash, and cover some of the inputs.
	FileProfiles map[string][2]measure.Profile
	Passes       map[string][2][]measure.PassCost
	OutputChecks map[string]*measure.OutputCheck
	// Problems say why a trace or a review is missing.
	Problems []string
	// Profiled is false for a counter that gives neither profiles nor passes.
	Profiled bool

	// ChangedFunctions are the new side's functions whose code the old side lacks. Nil is unknown.
	ChangedFunctions *[]measure.Symbol

	LayoutRuns []LayoutRun
	History    []HistoryStep
}

// A LayoutRun is what moving the addresses once did to some inputs, on one side.
type LayoutRun struct {
	Counts   []LayoutCount
	Profiles [2]measure.Profile // of all the inputs together: as measured, and moved
}

// A LayoutCount is one input's instructions in the usual layout and in another.
type LayoutCount struct {
	Input        measure.Input
	Usual, Moved int64
}

// profiledFiles is how many of the files that moved most, by each of two orders, get their own cause.
const profiledFiles = 6

// loadEvidence gives results all that is stored about their two measured ends.
func (b *Bench) loadEvidence(results *Results) error {
	from, to := results.MeasuredEnds()
	if from == to {
		return nil
	}
	results.Evidence = nil
	for i := range from.Series {
		e, err := LoadEvidence(b.Data, from.Series[i], to.Series[i])
		if err != nil {
			return err
		}
		if e.History, err = b.pastSteps(from, to, i); err != nil {
			return err
		}
		e.Profiled = b.Counter.Profiles()
		results.Evidence = append(results.Evidence, e)
	}
	return nil
}

// LoadEvidence returns what is stored about two series. It leaves Explains and Past to the caller.
func LoadEvidence(data *store.Store, from, to *Series) (e Diagnostics, err error) {
	p := pair{from, to}
	e.ChangedFunctions, err = p.loadEdits(data)
	err = errors.Join(err, e.loadProfiles(data, p), e.loadExtras(data, p), e.loadTrials(data, p))
	return e, err
}

func (e *Diagnostics) loadProfiles(data *store.Store, p pair) error {
	load := func(into map[string][2]measure.Profile, key string, inputs ...string) error {
		from, fromErr := data.Profile(p[0].Key, inputs, 0)
		to, toErr := data.Profile(p[1].Key, inputs, 0)
		if from != nil && to != nil {
			into[key] = [2]measure.Profile{from, to}
		}
		return errors.Join(fromErr, toErr)
	}
	e.Profiles, e.FileProfiles = map[string][2]measure.Profile{}, map[string][2]measure.Profile{}
	for benchmark, inputs := range byBenchmark(p[:]...) {
		if err := load(e.Profiles, benchmark, inputs...); err != nil {
			return err
		}
	}
	byPart := p.compared()
	distance := func(in measure.Input) float64 { return math.Abs(p[1].cost(in) - p[0].cost(in)) }
	byAmount := slices.SortedStableFunc(slices.Values(byPart), func(a, b measure.Input) int { return cmp.Compare(distance(b), distance(a)) })
	n := min(profiledFiles, len(byPart))
	for _, in := range distinct(slices.Concat(byPart[:n], byAmount[:n])) {
		if err := load(e.FileProfiles, in.Hash, in.Hash); err != nil {
			return err
		}
	}
	return nil
}

func (e *Diagnostics) loadExtras(data *store.Store, p pair) error {
	e.Passes, e.OutputChecks = map[string][2][]measure.PassCost{}, map[string]*measure.OutputCheck{}
	note := func(in measure.Input, what, problem string) {
		if problem != "" {
			e.Problems = append(e.Problems, what+" of "+in.Path()+": "+problem)
		}
	}
	for _, in := range p.compared() {
		var passes [2][]measure.PassCost
		for side, series := range p {
			trace, err := loadTrace(data, series, in)
			if err != nil {
				return err
			}
			if trace == nil {
				break
			}
			passes[side] = trace.Result
			if silentlyAbsent(in, *trace) {
				trace.Problem = measure.ErrNoTrace.Error()
			}
			note(in, "the passes", trace.Problem)
		}
		if passes[0] != nil && passes[1] != nil {
			e.Passes[in.Hash] = passes
		}
		if !p.outputChanged(in) {
			continue
		}
		if review, err := store.Detail[Extra[*measure.OutputCheck]](data, p[1].Key, p.reviewName(in)); err != nil {
			return err
		} else if review != nil && review.Result != nil {
			e.OutputChecks[in.Hash] = review.Result
		} else if review != nil {
			note(in, "the output", review.Problem)
		}
	}
	return nil
}

// loadTrials takes the old side's, or failing that the new side's.
func (e *Diagnostics) loadTrials(data *store.Store, p pair) error {
	for _, series := range p {
		stored, err := data.LayoutCounts(series.Key)
		if err != nil {
			return err
		}
		counts, inputs := map[int][]LayoutCount{}, map[int][]string{}
		wanted := map[string]measure.Input{}
		for _, in := range series.succeeded() {
			wanted[in.Hash] = in
		}
		var layouts []int
		for _, t := range stored {
			if in, ok := wanted[t.Input]; ok && t.Instructions != nil {
				counts[t.Layout] = append(counts[t.Layout], LayoutCount{in, *series.ByInput[t.Input].Instructions, *t.Instructions})
				inputs[t.Layout], layouts = append(inputs[t.Layout], t.Input), append(layouts, t.Layout)
			}
		}
		for _, layout := range slices.Compact(layouts) {
			usual, usualErr := data.Profile(series.Key, inputs[layout], 0)
			moved, movedErr := data.Profile(series.Key, inputs[layout], layout)
			if err := errors.Join(usualErr, movedErr); err != nil {
				return err
			}
			e.LayoutRuns = append(e.LayoutRuns, LayoutRun{counts[layout], [2]measure.Profile{usual, moved}})
		}
		if len(e.LayoutRuns) > 0 {
			break
		}
	}
	return nil
}
