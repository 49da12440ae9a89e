package store

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"tracker/measure"
)

// A RoundsQuery says which native runs to load.
type RoundsQuery struct {
	Machines []string // the first that has timed every pair is used, or else the last
	Limit    int      // of rounds for each input; 0 loads none
}

// LoadResults completes results whose sides have their keys and inputs. It loads the
// measurements of each set that has none yet, and pairs the two measured ends. Once a pair has its profiles,
// addEffects gives it the effects of layout, which decide what files moved most.
func (s *Store) LoadResults(results *measure.Results, rounds RoundsQuery, addEffects func(*measure.Pair) error) error {
	from, to := results.MeasuredEnds()
	if from == to {
		return nil
	}
	var loading errgroup.Group
	results.Pairs = nil
	for _, set := range from.Sets {
		p := &measure.Pair{From: set, To: to.Set(set.Pipeline.Name)}
		results.Pairs = append(results.Pairs, p)
		loading.Go(func() error { return s.loadPair(p, to.Commit, addEffects) })
		loading.Go(func() error { return s.loadPatch(p, from, to) })
	}
	if err := loading.Wait(); err != nil {
		return err
	}
	for _, machine := range rounds.Machines {
		if complete, err := s.loadRounds(results.Pairs, machine, rounds.Limit); complete || err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) loadPair(p *measure.Pair, newCommit string, addEffects func(*measure.Pair) error) (err error) {
	if err := s.LoadProfiles(p); err != nil {
		return err
	}
	if err := addEffects(p); err != nil {
		return err
	}
	if p.From.SeriesID != 0 && newCommit != "" {
		if p.History, err = s.stepsNear(p.From, newCommit); err != nil {
			return err
		}
	}
	keys := p.ProfileKeys
	return errors.Join(s.loadChangedFunctions(p), s.loadFileProfiles(p, keys), s.loadPassesAndChecks(p),
		s.loadStacks(p, keys), s.loadHeaps(p, keys), s.loadLayoutRuns(p, keys))
}

// LoadProfiles gives a pair its measurements, if it has none yet, and the profiles of its benchmarks.
func (s *Store) LoadProfiles(p *measure.Pair) (err error) {
	for _, set := range p.Sets() {
		if set.ByInput != nil {
			continue
		}
		if set.ByInput, err = s.Measurements(set.Key); err != nil {
			return err
		}
	}
	p.ProfileKeys, err = s.loadComparableProfiles(p)
	return err
}

func (s *Store) loadRounds(pairs []*measure.Pair, machine string, limit int) (complete bool, err error) {
	complete = true
	for _, p := range pairs {
		if p.Rounds, err = s.Rounds(p, machine, limit); err != nil {
			return false, err
		}
		complete = complete && len(p.Rounds) > 0
	}
	return complete, nil
}

// loadChangedFunctions falls back on the first release's list, which ignores the symbols that a function refers to.
func (s *Store) loadChangedFunctions(p *measure.Pair) (err error) {
	if p.ChangedFunctions, err = s.ChangedFunctions(p); p.ChangedFunctions != nil || err != nil {
		return err
	}
	p.ChangedFunctions, err = loadDetail[[]measure.Symbol](s, p.To.Key, "edits since "+p.From.Key.Toolchain)
	return err
}

// profiledFiles is how many files get a cause of their own, by relative and again by absolute change.
const profiledFiles = 6

func (s *Store) loadFileProfiles(p *measure.Pair, keys [2]measure.ProfileKey) (err error) {
	if p.NamingConflict != "" {
		return nil
	}
	byRatio := p.Compared()
	byAmount := slices.Clone(byRatio)
	amount := func(in measure.Input) float64 { return math.Abs(p.NetRatio(in)-1) * p.From.Cost(in) }
	measure.SortDescending(byAmount, amount)
	n := min(profiledFiles, len(byRatio))
	files := map[string][]string{}
	for _, in := range slices.Concat(byRatio[:n], byAmount[:n]) {
		files[in.Hash] = []string{in.Hash}
	}
	p.FileProfiles, err = s.profilesOf(keys, files)
	return err
}

func (s *Store) loadPassesAndChecks(p *measure.Pair) error {
	p.Passes = map[string][2][]measure.PassCost{}
	p.OutputChecks = map[string]*measure.OutputCheck{}
	for _, in := range p.Compared() {
		if err := s.loadPasses(p, in); err != nil {
			return err
		}
		if !p.OutputDiffers(in) {
			continue
		}
		check, err := s.OutputCheck(p, in.Hash)
		switch {
		case err != nil:
			return err
		case check != nil && check.Result != nil:
			p.OutputChecks[in.Hash] = check.Result
		case check != nil:
			p.AddProblem("the output", in, check.Problem)
		}
	}
	return nil
}

func (s *Store) loadPasses(p *measure.Pair, in measure.Input) error {
	var passes [2][]measure.PassCost
	for side, set := range p.Sets() {
		costs, err := s.PassCosts(set.Key, in.Hash)
		if costs == nil || err != nil {
			return err
		}
		if costs.Result == nil {
			noTrace := measure.ErrNoTrace.Error()
			p.AddProblem("the passes", in, cmp.Or(costs.Problem, noTrace))
		}
		passes[side] = costs.Result
	}
	if passes[0] != nil && passes[1] != nil {
		p.Passes[in.Hash] = passes
	}
	return nil
}

// loadLayoutRuns uses the old side's layout runs, or else the new side's.
func (s *Store) loadLayoutRuns(p *measure.Pair, keys [2]measure.ProfileKey) (err error) {
	if p.LayoutRuns, err = s.layoutRuns(p.From, keys[0]); len(p.LayoutRuns) > 0 || err != nil {
		return err
	}
	p.LayoutRuns, err = s.layoutRuns(p.To, keys[1])
	return err
}

func (s *Store) layoutRuns(set *measure.ResultSet, key measure.ProfileKey) (runs []measure.LayoutRun, err error) {
	stored, err := s.LayoutCounts(set.Key)
	if err != nil {
		return nil, err
	}
	succeeded := map[string]measure.Input{}
	for _, in := range set.Succeeded() {
		succeeded[in.Hash] = in
	}
	byLayout, shifted := map[int][]measure.LayoutCount{}, map[int]bool{}
	for _, count := range stored {
		if in, ok := succeeded[count.Input]; ok && count.Instructions != nil {
			both := measure.LayoutCount{
				Input: in, Usual: *set.ByInput[in.Hash].Instructions, Moved: *count.Instructions,
				Measured: [2]measure.Measurement{set.ByInput[in.Hash], count.Measurement()},
			}
			shifted[count.Layout] = count.Shifted
			byLayout[count.Layout] = append(byLayout[count.Layout], both)
		}
	}
	for _, layout := range slices.Sorted(maps.Keys(byLayout)) {
		run := measure.LayoutRun{Counts: byLayout[layout], Shifted: shifted[layout]}
		var inputs []string
		for _, count := range run.Counts {
			inputs = append(inputs, count.Input.Hash)
		}
		for i, layout := range []int{0, layout} {
			if run.Profiles[i], err = s.Profile(key, inputs, layout); err != nil {
				return nil, err
			}
		}
		runs = append(runs, run)
	}
	return runs, nil
}

// stepsNear returns the steps of a set's series that are nearest in time to a commit, without that commit's step.
func (s *Store) stepsNear(set *measure.ResultSet, hash string) (steps []measure.HistoryStep, err error) {
	commit, err := s.Commit(hash)
	if err != nil {
		return nil, err
	}
	date := int64(math.MaxInt64 / 2) // a commit that is not stored is later than all
	if commit != nil {
		date = commit.Date
	}
	stored, err := s.stepsAround(set.SeriesID, date, hash)
	distance := func(step sumsStep) int64 { return max(step.Date-date, date-step.Date) }
	slices.SortStableFunc(stored, func(a, b sumsStep) int { return cmp.Compare(distance(a), distance(b)) })
	names := measure.BenchmarkNames(set.Inputs)
	for _, sums := range stored[:min(len(stored), measure.NoiseSteps)] {
		ratios := measure.LogRatios(len(names), sums.From, sums.To)
		step := measure.HistoryStep{Geomean: 100 * math.Expm1(ratios[len(names)]), Benchmarks: map[string]float64{}}
		for i, name := range names {
			if !math.IsNaN(ratios[i]) {
				step.Benchmarks[name] = 100 * math.Expm1(ratios[i])
			}
		}
		if len(step.Benchmarks) > 0 {
			steps = append(steps, step)
		}
	}
	return steps, err
}
