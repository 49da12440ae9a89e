package compare

import (
	"cmp"
	"math"
	"slices"

	"tracker/measure"
)

// A Cause names what gained or lost the most instructions in the direction of
// a change. Only a significant row is named, and only if it explains enough of the change.
type Cause struct {
	Pass     *Pass     `json:"pass"`
	Function *Function `json:"function"`
	// The shares are nil if the change itself is not significant. That of a Partial pass is of the files traced.
	PassShare     *Share  `json:"pass_share,omitempty"`
	FunctionShare *Share  `json:"function_share,omitempty"`
	Spread        *Spread `json:"spread,omitempty"` // in place of a function
}

// Coverage says how much of the compared files a table is about.
type Coverage struct {
	Files   int     `json:"files"`
	Percent float64 `json:"percent"` // of the old side's instructions
}

// A tracedFile is a compared file, with its passes on equal terms if it was traced.
type tracedFile struct {
	cost, change float64 // the old side's instructions, and how many more the new side has
	trace        [2][]measure.PassCost
}

// A fileSet is some compared files, weighted by the old side's instructions.
type fileSet struct {
	files              []tracedFile
	cost, squaredCosts float64
	shift              shift
	effects            map[string]measure.LayoutEffect // of layout on its passes, if it has all the traced files
}

// with is like append: only the result may be added to.
func (s fileSet) with(file tracedFile) fileSet {
	s.files = append(s.files, file)
	s.cost += file.cost
	s.squaredCosts += square(file.cost)
	s.shift.add(file.change)
	return s
}

// squaredWeights is Σw², which is 1 for one file and 1/n for n files of equal cost.
func (s fileSet) squaredWeights() float64 { return s.squaredCosts / max(square(s.cost), 1) }

func (s fileSet) coverage(whole fileSet) Coverage {
	return Coverage{len(s.files), 100 * s.cost / max(whole.cost, 1)}
}

// addCauses fills in the tables of passes and functions, and the cause of each significant change.
func (p pair) addCauses(result *Pipeline, metric measure.Metric) {
	// Instructions cannot explain a change of size or memory.
	isCost := metric.Unit == measure.Events && !metric.Is(measure.Allocations) || metric.Unit == measure.Nanoseconds
	functions := newFunctionComparer(p.Diagnostics)
	var all, traced, profiled fileSet
	var profiles [][2]measure.Profile
	for b := range result.Benchmarks {
		benchmark := &result.Benchmarks[b]
		profile, hasProfile := p.Profiles[benchmark.Name]
		var own, ownTraced fileSet
		for f := range benchmark.Files {
			file := &benchmark.Files[f]
			p.blameOutput(file)
			if !file.diagnosed {
				continue
			}
			from, to := *p.From.ByInput[file.hash].Instructions, *p.To.ByInput[file.hash].Instructions
			counted := tracedFile{cost: float64(from), change: float64(to - from)}
			if file.Net != nil {
				counted.change = file.netAmount()
			}
			all, own = all.with(counted), own.with(counted)
			if hasProfile {
				profiled = profiled.with(counted)
			}
			var alone fileSet
			if trace, ok := p.Passes[file.hash]; ok {
				trace[0], trace[1], _ = measure.Comparable(trace[0], trace[1])
				result.AnalysesApart = result.AnalysesApart || measure.HasAnalyses(trace[0])
				var netted []string
				counted.trace, netted = measure.NetPhases(trace)
				result.NettedPhases = append(result.NettedPhases, netted...)
				traced, ownTraced, alone = traced.with(counted), ownTraced.with(counted), alone.with(counted)
			}
			if file.Significant && isCost {
				cause := alone.passCause(file.Change, alone)
				functions.explain(&cause, file.Change, fileSet{}.with(counted), 0, p.FileProfiles[file.hash])
				if cause != (Cause{}) {
					file.Cause = &cause
				}
			}
		}
		if p.Effects != nil && benchmark.Net != nil {
			own.shift.correction = benchmark.netAmount() - own.shift.rises - own.shift.falls
			all.shift.correction += own.shift.correction
			profiled.shift.correction += own.shift.correction
		}
		if hasProfile {
			profiles = append(profiles, profile)
		}
		if benchmark.Significant && isCost {
			benchmark.Cause = ownTraced.passCause(benchmark.Change, own)
			functions.explain(&benchmark.Cause, benchmark.Change, own, 0, profile)
		}
	}
	traced.effects = p.PassEffects
	result.Passes = traced.passes(all)
	slices.Sort(result.NettedPhases)
	result.NettedPhases = slices.Compact(result.NettedPhases)
	result.PassCoverage, result.FunctionCoverage = traced.coverage(all), profiled.coverage(all)
	var direction Change
	if result.Significant {
		direction = result.Geomean()
	}
	cause := traced.passCause(direction, all)
	if profiles != nil {
		result.Functions = functions.explain(&cause, direction, profiled, functionsListed, profiles...)
		if p.ChangedFunctions != nil && len(profiled.files) == len(all.files) {
			result.ChangeCoverage = changeCoverage(*p.ChangedFunctions, profiles)
		}
	}
	if isCost {
		result.Cause = cause
	}
	if metric.Is(measure.Instructions) {
		p.addStackCauses(result, functions)
	}
	result.Heap = p.heap(functions)
}

// CauseOf finds the cause of a change in one file's instructions. If c has no percentage, either direction will do.
func CauseOf(c Change, passes []Pass, functions []Function) (cause Cause) {
	var file shift
	if c.From != nil && c.To != nil {
		file.add(float64(*c.To - *c.From))
	}
	cause.setPass(passes, c, file.toward(c))
	cause.setFunction(functions, c, file.toward(c))
	return cause
}

// explain compares the profiles of some files, and gives the cause its function or else its spread.
func (fc *functionComparer) explain(cause *Cause, c Change, files fileSet, extra int,
	profiles ...[2]measure.Profile) []Function {
	functions := fc.compare(extra, files.squaredWeights(), profiles...)
	whole := files.shift.toward(c)
	cause.setFunction(functions, c, whole)
	if cause.Function == nil && whole != 0 && !unprofiled(profiles) {
		cause.Spread = spreadOf(fc.totals.all, whole)
	}
	return functions
}

// passCause finds the pass behind c, which is the change of whole. The set has those files of whole that were traced.
func (s fileSet) passCause(c Change, whole fileSet) Cause {
	cause := s.leadingPass(c, whole)
	if cause.Pass == nil || c.Percent == nil || !cause.Pass.Partial || s.speaksFor(whole, c, cause) {
		return cause
	}
	return Cause{}
}

func (s fileSet) leadingPass(c Change, whole fileSet) (cause Cause) {
	cause.setPass(s.passes(whole), c, s.shift.toward(c))
	return cause
}

// speaksFor reports whether the pass that explains the set can be taken to explain whole. The files
// that are traced are those that moved most, so one of them may have a cause of its own.
func (s fileSet) speaksFor(whole fileSet, c Change, cause Cause) bool {
	const maxRatio = 2 // of the set's relative change to the whole's, for the set to be typical
	own, all := s.shift.toward(c), whole.shift.toward(c)
	if cause.PassShare == nil {
		return false
	}
	if cause.PassShare.Percent*own/all >= minShare || own/s.cost/(all/whole.cost) <= maxRatio {
		return true
	}
	// Otherwise it must still be the cause without the file that moved most.
	var others fileSet
	byChange := func(a, b tracedFile) int { return cmp.Compare(math.Abs(b.change), math.Abs(a.change)) }
	for _, file := range slices.SortedStableFunc(slices.Values(s.files), byChange)[1:] {
		others = others.with(file)
	}
	second := others.leadingPass(c, whole)
	return second.PassShare != nil && second.Pass.Name == cause.Pass.Name
}
