package compare

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"sync"

	"tracker/analysis/stackdiff"
	"tracker/measure"
)

// A StackCause is a place in the compiler where a change starts, on the files whose call stacks were recorded.
type StackCause struct {
	Kind        stackdiff.Kind `json:"kind"`
	Function    string         `json:"function"`
	CodeChanged *bool          `json:"code_changed"` // nil for a function that ran on one side only
	File        *string        `json:"file"`
	ShortFile   string         `json:"-"` // the name of File, with its folder if the patch has another of that name
	Line        *int           `json:"line"`
	OldLine     bool           `json:"old_line"` // File and Line are the old side's
	Callee      *string        `json:"callee"`
	FromCalls   *int64         `json:"from_calls"`
	ToCalls     *int64         `json:"to_calls"`

	Instructions int64   `json:"instructions"`
	Impact       float64 `json:"impact_percent"` // of those files' cost
	// Share is of their change less its noise, or of the sum of the causes in its direction if that is more.
	Share float64 `json:"share_percent"`
}

// A Lead is the causes in the one function that explains most of a change.
type Lead struct {
	Causes []StackCause
	Share  float64
	// Offset is the impact of all the causes in the other direction.
	Offset float64
	Files  []string // whose stacks it comes from
}

// stackCauses holds each examined file's causes.
type stackCauses struct {
	files     []examinedFile
	changed   map[string]bool // has each function that ran on both sides, or is known to have changed
	namesakes map[string]bool // the names that several files of the patch have
}

type examinedFile struct {
	File
	cost, change int64
	noise        int64 // how far layout alone may move the cost
	causes       map[stackdiff.Place]stackdiff.Effect
}

// addStackCauses compares the call stacks of the files that have them.
func (p pair) addStackCauses(result *Pipeline) {
	if len(p.Stacks) == 0 {
		return
	}
	patch := p.Patch
	if p.From.Key.Toolchain == p.To.Key.Toolchain {
		patch = &measure.Patch{}
	}
	s := &result.stackCauses
	s.changed, s.namesakes = p.changedNames(), namesakes(p.Patch)
	result.Stacks = map[string][2]*measure.CallTree{}
	var all, examined fileSet
	var runs [][2]*measure.CallTree
	for _, benchmark := range result.Benchmarks {
		for _, file := range benchmark.Files {
			if !file.Compared() {
				continue
			}
			from, to := *p.From.ByInput[file.hash].Instructions, *p.To.ByInput[file.hash].Instructions
			all = all.with(tracedFile{cost: float64(from)})
			if trees, ok := p.Stacks[file.hash]; ok {
				examined = examined.with(tracedFile{cost: float64(from)})
				result.Stacks[file.Path()], runs = trees, append(runs, trees)
				noise := p.noise.fileThreshold(measure.Instructions, file.hash, float64(from), 1).Exact() / 100
				s.files = append(s.files, examinedFile{
					File: file, cost: from, change: to - from, noise: int64(noise * float64(from)),
				})
			}
		}
	}
	var walks sync.WaitGroup
	for i, trees := range runs {
		walks.Go(func() { s.files[i].causes = stackdiff.Causes(trees, s.changed, stackdiff.NewPatch(patch)) })
	}
	walks.Wait()
	result.StackCoverage = examined.coverage(all)
	result.StackCauses = s.sum(s.files)
	if matcher := stackdiff.NewPatch(patch); matcher != nil && len(patch.Hunks) > 0 {
		result.Patch = matcher.Annotate(patch, runs)
	}
}

// changedNames says for each function that ran whether its code differs, where that is known.
func (p pair) changedNames() map[string]bool {
	functions := newFunctionComparer(p.Diagnostics)
	if len(p.Profiles) > 0 {
		for _, t := range functions.totals.of(slices.Collect(maps.Values(p.Profiles))...) {
			if changed := t.codeChanged(); changed != nil {
				functions.changed[t.name] = functions.changed[t.name] || *changed
			}
		}
	}
	return functions.changed
}

func namesakes(patch *measure.Patch) map[string]bool {
	shared, paths := map[string]bool{}, map[string]string{}
	for _, hunk := range orZero(patch).Hunks {
		file := cmp.Or(hunk.Files[1], hunk.Files[0])
		name := path.Base(file)
		shared[name] = shared[name] || paths[name] != "" && paths[name] != file
		paths[name] = file
	}
	return shared
}

// sum returns the significant causes over some files, the largest first.
func (s stackCauses) sum(files []examinedFile) []StackCause {
	var set fileSet
	var change, noise, layout int64
	effects := map[stackdiff.Place]stackdiff.Effect{}
	for _, file := range files {
		set = set.with(tracedFile{cost: float64(file.cost)})
		change += file.change
		noise += file.noise
		for place, effect := range file.causes {
			effect.Add(effects[place])
			effects[place] = effect
		}
	}
	causes := []StackCause{}
	sums := map[bool]int64{} // by whether they rose
	for place, effect := range effects {
		floor := workFloor
		if place.Kind == stackdiff.Loops {
			floor = loopFloor
		}
		cause := s.newCause(place, effect)
		cause.Impact = 100 * float64(effect.Instructions) / set.cost
		if max(cause.Impact, -cause.Impact) > floor*inflation(set.squaredWeights()) {
			causes = append(causes, cause)
			sums[cause.Instructions > 0] += cause.Instructions
		} else if place.Kind == stackdiff.Loops {
			layout += cause.Instructions
		}
	}
	change -= max(-noise, min(layout, noise))
	sums[true], sums[false] = max(sums[true], change), min(sums[false], change)
	for i, cause := range causes {
		causes[i].Share = 100 * float64(cause.Instructions) / float64(sums[cause.Instructions > 0])
	}
	slices.SortFunc(causes, func(a, b StackCause) int {
		return cmp.Or(cmp.Compare(max(b.Instructions, -b.Instructions), max(a.Instructions, -a.Instructions)),
			cmp.Compare(a.Function, b.Function), cmp.Compare(orZero(a.Callee), orZero(b.Callee)),
			cmp.Compare(orZero(a.Line), orZero(b.Line)), cmp.Compare(a.Kind, b.Kind))
	})
	return causes
}

func orZero[Value any](value *Value) Value { return *cmp.Or(value, new(Value)) }

func (s stackCauses) newCause(place stackdiff.Place, effect stackdiff.Effect) StackCause {
	cause := StackCause{Kind: place.Kind, Function: place.Function, Instructions: effect.Instructions}
	if line := place.Line; line.Number != 0 {
		cause.File, cause.Line, cause.OldLine = &line.File, &line.Number, line.Old
		cause.ShortFile = path.Base(line.File)
		if s.namesakes[cause.ShortFile] {
			cause.ShortFile = path.Join(path.Base(path.Dir(line.File)), cause.ShortFile)
		}
	}
	if changed, known := s.changed[place.Function]; known {
		cause.CodeChanged = &changed
	}
	if place.Callee != "" {
		cause.Callee, cause.FromCalls, cause.ToCalls = &place.Callee, &effect.Calls[0], &effect.Calls[1]
	}
	return cause
}

// leastShare is how much of a change a function must explain, in percent, to be named as its cause.
const leastShare = 40

// LeadOf returns the lead of a finding, or nil if the call stacks show none.
func (c *Comparison) LeadOf(f Finding) *Lead {
	i := slices.IndexFunc(c.Pipelines, func(p Pipeline) bool { return p.Name == f.Pipeline })
	if i < 0 || f.Percent == nil {
		return nil
	}
	return c.Pipelines[i].lead(f.Worse, func(file File) bool {
		return (f.Benchmark == "" || file.Benchmark == f.Benchmark) && (f.File == "" || file.Path() == f.File)
	})
}

// Lead returns the lead of the largest cause, for a pipeline that has no finding. It may be nil.
func (p Pipeline) Lead() *Lead {
	if len(p.StackCauses) == 0 {
		return nil
	}
	rose := p.StackCauses[0].Instructions > 0
	if p.Significant {
		rose = *p.GeomeanPercent > 0
	}
	return p.lead(rose, func(File) bool { return true })
}

// lead looks for one function behind the rise or the fall of some files.
func (p Pipeline) lead(rose bool, concerns func(File) bool) *Lead {
	files := slices.DeleteFunc(slices.Clone(p.stackCauses.files), func(f examinedFile) bool { return !concerns(f.File) })
	lead := p.stackCauses.leadOn(files, rose)
	if lead == nil {
		return nil
	}
	// The examined files speak for the others only if several of them agree, or if they have most of the change.
	var agreeing int
	var theirChange, wholeChange int64
	for _, file := range files {
		own := p.stackCauses.leadOn([]examinedFile{file}, rose)
		function := lead.Causes[0].Function
		if own != nil && own.Causes[0].Function == function || file.impactOf(function)/lead.Causes[0].Impact >= 0.25 {
			agreeing++
			theirChange += file.magnitude()
		}
	}
	for _, file := range p.Moved {
		if concerns(file) && (*file.To > *file.From) == rose {
			wholeChange += file.magnitude()
		}
	}
	if agreeing >= 2 && 2*agreeing >= len(files) || agreeing > 0 && 2*theirChange >= wholeChange {
		return lead
	}
	return nil
}

// impactOf sums a function's causes on one file, significant or not, in percent.
func (f examinedFile) impactOf(function string) float64 {
	var sum int64
	for place, effect := range f.causes {
		if place.Function == function {
			sum += effect.Instructions
		}
	}
	return 100 * float64(sum) / float64(f.cost)
}

func (s stackCauses) leadOn(files []examinedFile, rose bool) *Lead {
	byFunction := map[string]*Lead{}
	var best *Lead
	var offset float64
	for _, cause := range s.sum(files) {
		if cause.Instructions > 0 != rose {
			offset += cause.Impact
			continue
		}
		lead := cmp.Or(byFunction[cause.Function], &Lead{})
		byFunction[cause.Function] = lead
		lead.Causes, lead.Share = append(lead.Causes, cause), lead.Share+cause.Share
		if best == nil || lead.Share > best.Share {
			best = lead
		}
	}
	if best == nil || best.Share < leastShare || best.Causes[0].Function == stackdiff.Start {
		return nil
	}
	best.Offset = offset
	for _, file := range files {
		best.Files = append(best.Files, file.Path())
	}
	return best
}
