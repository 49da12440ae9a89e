package bench

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"tracker/measure"
	"tracker/pipeline"
	"tracker/store"
)

// Evidence is what is known of one pipeline on the two ends, beyond the
// measurements. Any of it may be missing. Pairs are old, then new.
type Evidence struct {
	// Profiles are by benchmark, over its files that succeeded on both sides.
	Profiles map[string][2]store.Profile
	// The next three are by an input's hash, and cover some of the inputs.
	FileProfiles map[string][2]store.Profile
	Passes       map[string][2][]pipeline.PassCost
	Reviews      map[string]*Review
	// Problems say why a trace or a review is missing.
	Problems []string
	// Explains is false for a counter that gives neither profiles nor passes.
	Explains bool

	// Edits are the new side's functions whose code the old side lacks. Nil is unknown.
	Edits *[]measure.Symbol

	Trials []Trial
	Past   []PastStep
}

// A Trial is what moving the addresses once did to some inputs, on one side.
type Trial struct {
	Counts   []TrialCount
	Profiles [2]store.Profile // of all the inputs together: as measured, and moved
}

// A TrialCount is one input's instructions in the usual layout and in another.
type TrialCount struct {
	Input        pipeline.Input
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
		if e.Past, err = b.pastSteps(from, to, i); err != nil {
			return err
		}
		e.Explains = b.Counter.Profiles()
		results.Evidence = append(results.Evidence, e)
	}
	return nil
}

// LoadEvidence returns what is stored about two series. It leaves Explains and Past to the caller.
func LoadEvidence(data *store.Store, from, to *Series) (e Evidence, err error) {
	p := pair{from, to}
	e.Edits, err = p.loadEdits(data)
	err = errors.Join(err, e.loadProfiles(data, p), e.loadExtras(data, p), e.loadTrials(data, p))
	return e, err
}

func (e *Evidence) loadProfiles(data *store.Store, p pair) error {
	load := func(into map[string][2]store.Profile, key string, inputs ...string) error {
		from, fromErr := data.Profile(p[0].Setup, inputs, 0)
		to, toErr := data.Profile(p[1].Setup, inputs, 0)
		if from != nil && to != nil {
			into[key] = [2]store.Profile{from, to}
		}
		return errors.Join(fromErr, toErr)
	}
	e.Profiles, e.FileProfiles = map[string][2]store.Profile{}, map[string][2]store.Profile{}
	for benchmark, inputs := range byBenchmark(p[:]...) {
		if err := load(e.Profiles, benchmark, inputs...); err != nil {
			return err
		}
	}
	byPart := p.compared()
	distance := func(in pipeline.Input) float64 { return math.Abs(p[1].cost(in) - p[0].cost(in)) }
	byAmount := slices.SortedStableFunc(slices.Values(byPart), func(a, b pipeline.Input) int { return cmp.Compare(distance(b), distance(a)) })
	n := min(profiledFiles, len(byPart))
	for _, in := range distinct(slices.Concat(byPart[:n], byAmount[:n])) {
		if err := load(e.FileProfiles, in.Hash, in.Hash); err != nil {
			return err
		}
	}
	return nil
}

func (e *Evidence) loadExtras(data *store.Store, p pair) error {
	e.Passes, e.Reviews = map[string][2][]pipeline.PassCost{}, map[string]*Review{}
	note := func(in pipeline.Input, what, problem string) {
		if problem != "" {
			e.Problems = append(e.Problems, what+" of "+in.Path()+": "+problem)
		}
	}
	for _, in := range p.compared() {
		var passes [2][]pipeline.PassCost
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
				trace.Problem = pipeline.ErrNoTrace.Error()
			}
			note(in, "the passes", trace.Problem)
		}
		if passes[0] != nil && passes[1] != nil {
			e.Passes[in.Hash] = passes
		}
		if !p.outputChanged(in) {
			continue
		}
		if review, err := store.Detail[Extra[*Review]](data, p[1].Setup, p.reviewName(in)); err != nil {
			return err
		} else if review != nil && review.Result != nil {
			e.Reviews[in.Hash] = review.Result
		} else if review != nil {
			note(in, "the output", review.Problem)
		}
	}
	return nil
}

// loadTrials takes the old side's, or failing that the new side's.
func (e *Evidence) loadTrials(data *store.Store, p pair) error {
	for _, series := range p {
		stored, err := data.Trials(series.Setup)
		if err != nil {
			return err
		}
		counts, inputs := map[int][]TrialCount{}, map[int][]string{}
		wanted := map[string]pipeline.Input{}
		for _, in := range series.succeeded() {
			wanted[in.Hash] = in
		}
		var layouts []int
		for _, t := range stored {
			if in, ok := wanted[t.Input]; ok && t.Instructions != nil {
				counts[t.Layout] = append(counts[t.Layout], TrialCount{in, *series.ByInput[t.Input].Instructions, *t.Instructions})
				inputs[t.Layout], layouts = append(inputs[t.Layout], t.Input), append(layouts, t.Layout)
			}
		}
		for _, layout := range slices.Compact(layouts) {
			usual, usualErr := data.Profile(series.Setup, inputs[layout], 0)
			moved, movedErr := data.Profile(series.Setup, inputs[layout], layout)
			if err := errors.Join(usualErr, movedErr); err != nil {
				return err
			}
			e.Trials = append(e.Trials, Trial{counts[layout], [2]store.Profile{usual, moved}})
		}
		if len(e.Trials) > 0 {
			break
		}
	}
	return nil
}
