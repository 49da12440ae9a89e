package compare

import (
	"slices"

	"tracker/measure"
)

// A share is a set of compared files, weighed by the old side's instructions.
type share struct {
	files          int
	total, squares float64
	traces         [][2][]measure.PassCost
}

func (s *share) add(weight float64) {
	s.files, s.total, s.squares = s.files+1, s.total+weight, s.squares+square(weight)
}

// squaredWeights is 1 for one file, and nears 0 for many of like size.
func (s share) squaredWeights() float64 { return s.squares / max(square(s.total), 1) }

func (s share) coverage(whole share) Coverage {
	return Coverage{s.files, 100 * s.total / max(whole.total, 1)}
}

func (s share) passes(whole share) []Pass {
	if s.files == 0 {
		return nil
	}
	passes := comparePasses(s.total, s.squaredWeights(), s.traces...)
	for i := range passes {
		passes[i].Partial = s.files < whole.files
	}
	return passes
}

// explain adds what the evidence says to a pipeline's figures.
func (p pair) explain(result *Pipeline, stat measure.Metric) {
	// Instructions are no cause of a size.
	isCost := stat.Unit == measure.Events || stat.Unit == measure.Nanoseconds
	var (
		e                       = p.Diagnostics
		judge                   = newFunctionJudge(broadTrials(e.LayoutRuns))
		whole, traced, profiled share
		profiles                [][2]measure.Profile
	)
	judge.noteEdits(e)
	for b := range result.Benchmarks {
		benchmark := &result.Benchmarks[b]
		profile, hasProfile := e.Profiles[benchmark.Name]
		var own, ownTraced share
		for f := range benchmark.Files {
			file := &benchmark.Files[f]
			if !file.Compared() {
				continue
			}
			weight := float64(*p.From.ByInput[file.hash].Instructions)
			whole.add(weight)
			if own.add(weight); hasProfile {
				profiled.add(weight)
			}
			var alone share
			if trace, ok := e.Passes[file.hash]; ok {
				trace[0], trace[1], _ = measure.Comparable(trace[0], trace[1])
				result.AnalysesApart = result.AnalysesApart || measure.HasAnalyses(trace[0])
				for _, s := range []*share{&traced, &ownTraced, &alone} {
					s.add(weight)
					s.traces = append(s.traces, trace)
				}
			}
			if file.Significant && isCost {
				var functions []Function
				if profile, ok := e.FileProfiles[file.hash]; ok {
					functions = judge.significantAnd(0, 1, profile)
				}
				if cause := CauseOf(file.Change, alone.passes(alone), functions); cause != (Cause{}) {
					file.Cause = &cause
				}
			}
			p.reviewOutput(file)
		}
		if hasProfile {
			profiles = append(profiles, profile)
		}
		if benchmark.Significant && isCost {
			var functions []Function
			if hasProfile {
				functions = judge.significantAnd(0, own.squaredWeights(), profile)
			}
			benchmark.Cause = CauseOf(benchmark.Change, ownTraced.passes(own), functions)
		}
	}
	result.Passes, result.PassCoverage, result.FunctionCoverage = traced.passes(whole), traced.coverage(whole), profiled.coverage(whole)
	if profiles != nil {
		result.Functions = judge.functions(profiled.squaredWeights(), profiles...)
		if e.ChangedFunctions != nil && profiled.files == whole.files {
			result.ChangeCoverage = reach(*e.ChangedFunctions, profiles)
		}
	}
	direction := result.Geomean()
	if !direction.Significant {
		direction = Change{}
	}
	if isCost {
		result.Cause = CauseOf(direction, result.Passes, result.Functions)
	}
}

// CauseOf takes the first significant rows that went the way of a change, or
// either way if there is none.
func CauseOf(c Change, passes []Pass, functions []Function) (cause Cause) {
	agrees := func(row Change) bool {
		return row.Significant && (c.Percent == nil || (*row.To > *row.From) == (*c.Percent > 0))
	}
	if i := slices.IndexFunc(passes, func(p Pass) bool { return agrees(p.Change) && !tookOver(p, passes) }); i >= 0 {
		cause.Pass = new(passes[i])
	}
	if i := slices.IndexFunc(functions, func(f Function) bool { return agrees(f.Change) && !onlyMoved(f, functions) }); i >= 0 {
		cause.Function = new(functions[i])
	}
	return cause
}

// onlyMoved reports a function that ran on one side only, while another went as
// far the other way. Most likely its work was split off from that one, or inlined into it.
func onlyMoved(f Function, all []Function) bool {
	return (*f.From == 0 || *f.To == 0) && slices.ContainsFunc(all, func(other Function) bool {
		return other.offsets(f.Change)
	})
}

// tookOver reports a pass of both sides, while one that only one side has went as far
// the other way. Most likely work has moved between them, as it does in lld's trace.
func tookOver(p Pass, all []Pass) bool {
	oneSided := func(p Pass) bool { return *p.From == 0 || *p.To == 0 }
	return !oneSided(p) && slices.ContainsFunc(all, func(other Pass) bool {
		return other.Significant && oneSided(other) && other.offsets(p.Change)
	})
}

// offsets reports whether a change goes the other way from another, and about as far or further.
func (c Change) offsets(other Change) bool {
	return (*c.To > *c.From) != (*other.To > *other.From) && 5*c.distance() >= 4*other.distance()
}

// reviewOutput says who is to blame for a changed output.
func (p pair) reviewOutput(file *File) {
	if file.OutputChanged == nil || !*file.OutputChanged {
		return
	}
	review := p.OutputChecks[file.hash]
	switch file.Output = new(Output); {
	case review == nil:
		file.Output.Blame = Unchecked
	case review.OutputHashes != [2]string{*p.From.ByInput[file.hash].OutputHash, *p.To.ByInput[file.hash].OutputHash}:
		file.Output.Blame = Unstable
	case review.Diff == nil && p.mayDifferByProducer(file.hash):
		file.Output.Blame = Unchecked
	case review.Diff == nil:
		file.Output.Blame = ByPasses
	case review.Diff.Same:
		file.Output.Blame = ByPrinter
	default:
		file.Output = &Output{ByPasses, review.Diff.Functions, review.Diff.Text, review.Diff.Truncated}
	}
}

// mayDifferByProducer reports machine code with debug info from two versions, whose
// names may move offsets, unless its code or data changed size too.
func (p pair) mayDifferByProducer(input string) bool {
	from, to := p.From.ByInput[input], p.To.ByInput[input]
	if from.SizeText == nil || to.SizeText == nil || *from.SizeText != *to.SizeText || *from.SizeData != *to.SizeData {
		return false
	}
	return p.To.Pipeline.AddsDebugInfo && p.From.Toolchain.Version != p.To.Toolchain.Version
}
