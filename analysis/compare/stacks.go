package compare

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"sync"

	"tracker/analysis/layout"
	"tracker/analysis/stackdiff"
	"tracker/measure"
)

// A StackCause is a place in the compiler where a change starts, on the files whose call stacks were recorded.
type StackCause struct {
	Kind        stackdiff.Kind `json:"kind"`
	Function    string         `json:"function"`
	CodeChanged *bool          `json:"code_changed"` // nil for a function that ran on one side only
	// HostCompiler is set if the function's source is the same, and the linker took another object file's copy.
	HostCompiler bool `json:"host_compiler"`
	SourceLine
	Callee    *string `json:"callee"`
	FromCalls *int64  `json:"from_calls"`
	ToCalls   *int64  `json:"to_calls"`
	// MayBeDueTo names a changed function above this one, whose own change in calls may be the reason.
	MayBeDueTo *string `json:"may_be_due_to"`

	Instructions int64   `json:"instructions"`
	Impact       float64 `json:"impact_percent"` // of those files' cost
	// Share is of their change less its noise, or of the sum of the causes in its direction if that is more.
	Share float64 `json:"share_percent"`
}

// A SourceLine has nil for its File and Line if it is unknown.
type SourceLine struct {
	File      *string `json:"file"`
	ShortFile string  `json:"-"` // the name of File, with its folder if the patch has another of that name
	Line      *int    `json:"line"`
	OldLine   bool    `json:"old_line"` // File and Line are the old side's
	InPatch   bool    `json:"in_patch"`
}

// stackCauses holds each examined file's causes.
type stackCauses struct {
	codeChange
	files  []examinedFile
	copies map[string]bool // the changed functions whose change is the host compiler's doing
	steady map[string]bool // has each function that ran in layout runs, and says whether none moved it
}

// A codeChange is how the two sides' tools differ.
type codeChange struct {
	changed   map[string]bool // has each function that ran on both sides, or is known to have changed
	patch     *measure.Patch  // nil if unknown
	namesakes map[string]bool // the names that several files of the patch have
}

func (p pair) codeChange(functions *functionComparer) codeChange {
	c := codeChange{p.changedNames(functions), p.Patch, namesakes(p.Patch)}
	if p.From.Key.Toolchain == p.To.Key.Toolchain {
		c.patch = &measure.Patch{}
	}
	return c
}

// codeChanged returns nil if that is unknown.
func (c codeChange) codeChanged(function string) *bool {
	if changed, known := c.changed[function]; known {
		return &changed
	}
	return nil
}

type examinedFile struct {
	File
	trees        [2]*measure.CallTree
	cost, change int64
	noise        int64 // how far layout alone may move the cost
	causes       map[stackdiff.Place]stackdiff.Effect
}

// walking limits how many pairs of trees are compared at once, since each takes as much memory again as its trees.
var walking = make(chan struct{}, 2)

// addStackCauses compares the call stacks of the files that have them.
func (p pair) addStackCauses(result *Pipeline, functions *functionComparer) {
	if len(p.Stacks) == 0 {
		return
	}
	s := &result.stackCauses
	s.codeChange = p.codeChange(functions)
	result.Stacks = map[string][2]*measure.CallTree{}
	var all, examined fileSet
	for _, benchmark := range result.Benchmarks {
		for _, file := range benchmark.Files {
			if !file.diagnosed {
				continue
			}
			from, to := *p.From.ByInput[file.hash].Instructions, *p.To.ByInput[file.hash].Instructions
			all = all.with(tracedFile{cost: float64(from)})
			if trees, ok := p.Stacks[file.hash]; ok {
				examined = examined.with(tracedFile{cost: float64(from)})
				result.Stacks[file.Path()] = trees
				noise := p.noise.fileThreshold(measure.Instructions, file.hash, float64(from), 1).Exact() / 100
				s.files = append(s.files, examinedFile{
					File: file, trees: trees, cost: from, change: to - from, noise: int64(noise * float64(from)),
				})
			}
		}
	}
	var walks sync.WaitGroup
	for i, file := range s.files {
		walks.Go(func() {
			walking <- struct{}{}
			defer func() { <-walking }()
			s.files[i].causes = stackdiff.Causes(file.trees, s.changed, stackdiff.NewPatch(s.patch))
		})
	}
	if matcher := stackdiff.NewPatch(s.patch); matcher != nil && len(s.patch.Hunks) > 0 {
		result.Patch = matcher.Annotate(s.patch, slices.Collect(maps.Values(result.Stacks)))
	}
	walks.Wait()
	for i := range s.files {
		if file := &s.files[i]; file.IsNet() {
			file.leaveOut(layout.Explained(p.Sensitivity, file.trees))
		}
	}
	s.steady = steadyIn(s.files, p.Sensitivity)
	s.copies = s.hostCompilersWork()
	result.StackCoverage = examined.coverage(all)
	result.StackCauses = s.sum(s.files)
	result.Lead = result.overallLead()
	result.Unexamined = s.unexamined(result.ChangeCoverage)
	s.addCallers(result)
}

func steadyIn(files []examinedFile, sensitivity measure.Sensitivity) map[string]bool {
	steady := map[string]bool{}
	for _, file := range files {
		for _, f := range file.trees[0].Functions {
			if _, measured := sensitivity[f]; measured {
				overloads, seen := steady[f.Name]
				steady[f.Name] = sensitivity.Steady(f) && (overloads || !seen)
			}
		}
	}
	return steady
}

// leaveOut takes what layout explains out of the functions that only loop more or less, as the net change does.
func (f *examinedFile) leaveOut(explained map[string]int64) {
	for place, effect := range f.causes {
		if place.Kind != stackdiff.Loops {
			continue
		}
		part := max(min(explained[place.Function], max(effect.Instructions, 0)), min(effect.Instructions, 0))
		explained[place.Function] -= part
		effect.Instructions -= part
		f.causes[place] = effect
		f.change -= part
	}
}

// changedNames says for each function that ran whether its code differs, where that is known.
func (p pair) changedNames(functions *functionComparer) map[string]bool {
	changed := maps.Clone(functions.changed)
	if len(p.Profiles) > 0 {
		for _, t := range functions.totals.of(slices.Collect(maps.Values(p.Profiles))...) {
			if differs := t.codeChanged(); differs != nil {
				changed[t.name] = changed[t.name] || *differs
			}
		}
	}
	return changed
}

// involved is stackdiff.Involved over both sides of some files.
func involved(files []examinedFile, function string, follow func(callee string) bool) map[string]bool {
	names := map[string]bool{}
	for _, file := range files {
		for _, t := range file.trees {
			maps.Copy(names, stackdiff.Involved(t, function, follow))
		}
	}
	return names
}

// hostCompilersWork returns the patch's OtherCopies below which no other changed code ran. One copy may have inlined
// such code, which the other calls.
func (s stackCauses) hostCompilersWork() map[string]bool {
	copies, work := OrZero(s.patch).OtherCopies, map[string]bool{}
	for _, name := range copies {
		below := involved(s.files, name, func(string) bool { return true })
		maps.DeleteFunc(below, func(name string, _ bool) bool { return !s.changed[name] || slices.Contains(copies, name) })
		work[name] = len(below) == 0
	}
	return work
}

// unexamined returns the changed functions that ran, but on none of the examined files.
func (s stackCauses) unexamined(coverage *ChangeCoverage) (names []string) {
	ran := map[string]bool{}
	for _, file := range s.files {
		for _, f := range file.trees[1].Functions {
			ran[f.Name] = true
		}
	}
	for _, f := range OrZero(coverage).Ran {
		if !ran[f.Name] {
			names = append(names, f.Name)
		}
	}
	return names
}

func namesakes(patch *measure.Patch) map[string]bool {
	shared, paths := map[string]bool{}, map[string]string{}
	for _, hunk := range OrZero(patch).Hunks {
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
	var change, noise, unlisted int64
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
			if s.steady[place.Function] {
				floor = steadyFloor
			}
		}
		cause := s.newCause(place, effect)
		cause.Impact = 100 * float64(effect.Instructions) / set.cost
		// Now and then a layout makes such a function call another once more, as free does to merge its chunks.
		steady, measured := s.steady[place.Function]
		mayBeLayout := measured && !steady && !s.changed[place.Function] &&
			math.Abs(float64(effect.Instructions)) < zScore(1)*fixedFloor*math.Sqrt(float64(len(files)))
		if !mayBeLayout && math.Abs(cause.Impact) > floor*inflation(set.squaredWeights()) {
			causes = append(causes, cause)
			sums[cause.Instructions > 0] += cause.Instructions
		} else if mayBeLayout || place.Kind == stackdiff.Loops {
			unlisted += cause.Instructions
		}
	}
	change -= max(-noise, min(unlisted, noise))
	sums[true], sums[false] = max(sums[true], change), min(sums[false], change)
	for i, cause := range causes {
		causes[i].Share = 100 * float64(cause.Instructions) / float64(sums[cause.Instructions > 0])
	}
	slices.SortFunc(causes, func(a, b StackCause) int {
		return cmp.Or(cmp.Compare(max(b.Instructions, -b.Instructions), max(a.Instructions, -a.Instructions)),
			cmp.Compare(a.Function, b.Function), cmp.Compare(OrZero(a.Callee), OrZero(b.Callee)),
			cmp.Compare(OrZero(a.Line), OrZero(b.Line)), cmp.Compare(a.Kind, b.Kind))
	})
	return causes
}

func (s stackCauses) newCause(place stackdiff.Place, effect stackdiff.Effect) StackCause {
	cause := StackCause{
		Kind: place.Kind, Function: place.Function, SourceLine: s.sourceLine(place.Line),
		HostCompiler: s.copies[place.Function] && effect.Doubt == "", MayBeDueTo: known(effect.Doubt),
		CodeChanged: s.codeChanged(place.Function), Instructions: effect.Instructions,
	}
	if place.Callee != "" {
		cause.Callee, cause.FromCalls, cause.ToCalls = &place.Callee, &effect.Calls[0], &effect.Calls[1]
	}
	return cause
}

func (c codeChange) sourceLine(line stackdiff.Line) SourceLine {
	if line.Number == 0 {
		return SourceLine{}
	}
	short := path.Base(line.File)
	if c.namesakes[short] {
		short = path.Join(path.Base(path.Dir(line.File)), short)
	}
	return SourceLine{File: &line.File, ShortFile: short, Line: &line.Number, OldLine: line.Old, InPatch: line.Patched}
}
