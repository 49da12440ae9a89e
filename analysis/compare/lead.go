package compare

import (
	"cmp"
	"slices"

	"tracker/analysis/stackdiff"
	"tracker/measure"
)

// A Lead is the causes in the one function that explains most of a change. Its figures are of Files, but for Whole.
type Lead struct {
	FunctionCauses
	Files []string `json:"files"` // whose stacks it comes from
	// Second is the function that explains the next most, if that is much too.
	Second *FunctionCauses `json:"second"`
	// Offset is the impact of all the causes in the other direction.
	Offset float64 `json:"offset_percent"`
	// PatchLines are those that ran in the function, if its first cause is at another line, as after an early exit.
	PatchLines []SourceLine `json:"patch_lines"`
	// Whole is nil if all the files were examined, or if their profiles cannot tell the lead from other changes.
	Whole *WholeEffect `json:"whole"`
}

// FunctionCauses are those of one function that go one way, the largest first.
type FunctionCauses struct {
	Causes []StackCause `json:"causes"`
	Share  float64      `json:"share_percent"`
}

func (f FunctionCauses) function() string { return f.Causes[0].Function }

// How much of a change a function must explain, in percent, to be named as its cause, or beside that.
const (
	leastShare       = 40
	leastSecondShare = 20
)

// LeadOf returns the lead of a finding, or nil if the call stacks show none.
func (c *Comparison) LeadOf(f Finding) *Lead {
	i := slices.IndexFunc(c.Pipelines, func(p Pipeline) bool { return p.Name == f.Pipeline })
	if i < 0 || f.Percent == nil || f.OfMemory() {
		return nil
	}
	p := c.Pipelines[i]
	if f.Subject == OfGeomean {
		return p.Lead
	}
	var concerned scope
	for _, benchmark := range p.Benchmarks {
		if f.File == "" && benchmark.Name == f.Benchmark {
			concerned = scopeOf(benchmark.Change, benchmark)
		}
		for _, file := range benchmark.Files {
			if file.Path() == f.File {
				concerned = scope{Change: file.Change, files: []File{file}}
			}
		}
	}
	files := concerned.examined(p.stackCauses.files)
	return p.lead(concerned, files, p.stackCauses.sum(files), f.Worse)
}

// overallLead is of the geomean if that is significant, or else of the largest cause.
func (p Pipeline) overallLead() *Lead {
	if len(p.StackCauses) == 0 {
		return nil
	}
	rose := p.StackCauses[0].Instructions > 0
	if p.Significant {
		rose = *p.Geomean().Judged().Percent > 0
	}
	lead := p.lead(scopeOf(p.Geomean(), p.Benchmarks...), p.stackCauses.files, p.StackCauses, rose)
	if lead != nil && !p.Significant && !p.confirms(lead.Causes[0]) {
		return nil
	}
	return lead
}

// confirms reports whether anything but the stacks speaks for a cause. Layout alone changes some calls in code that
// is the same, such as an allocator's.
func (p Pipeline) confirms(cause StackCause) bool {
	return cause.CodeChanged == nil || *cause.CodeChanged || slices.ContainsFunc(p.Functions, func(f Function) bool {
		return f.Significant && (f.Name == cause.Function || f.Name == OrZero(cause.Callee))
	})
}

// A scope is a figure that needs a cause, with the compared files behind it.
type scope struct {
	Change
	files      []File
	benchmarks []string // none for the figure of one file
}

func scopeOf(c Change, benchmarks ...Benchmark) scope {
	s := scope{Change: c}
	for _, benchmark := range benchmarks {
		files := slices.DeleteFunc(slices.Clone(benchmark.Files), func(f File) bool { return !f.diagnosed })
		if len(files) > 0 {
			s.files, s.benchmarks = append(s.files, files...), append(s.benchmarks, benchmark.Name)
		}
	}
	return s
}

func (s scope) examined(all []examinedFile) []examinedFile {
	return slices.DeleteFunc(slices.Clone(all), func(examined examinedFile) bool {
		return !slices.ContainsFunc(s.files, func(f File) bool { return f.Path() == examined.Path() })
	})
}

// lead looks for one function behind the rise or the fall of a scope, given its examined files and their causes.
func (p Pipeline) lead(concerned scope, files []examinedFile, causes []StackCause, rose bool) *Lead {
	s := p.stackCauses
	lead := leadAmong(causes, rose)
	if lead == nil || !s.speakFor(concerned, files, lead) {
		return nil
	}
	if len(files) < len(concerned.files) {
		var contradicted bool
		lead.Whole, contradicted = followLead(lead, files, concerned, &p.measured.Diagnostics)
		if contradicted {
			return nil
		}
	}
	var runs [][2]*measure.CallTree
	for _, file := range files {
		lead.Files, runs = append(lead.Files, file.Path()), append(runs, file.trees)
	}
	if !lead.Causes[0].InPatch {
		for _, line := range stackdiff.NewPatch(s.patch).LinesIn(lead.function(), runs) {
			lead.PatchLines = append(lead.PatchLines, s.sourceLine(line))
		}
	}
	return lead
}

// speakFor reports whether the examined files speak for the others: several agree, or they have most of the change.
func (s stackCauses) speakFor(concerned scope, files []examinedFile, lead *Lead) bool {
	first := lead.Causes[0]
	rose := first.Instructions > 0
	leads := func(file examinedFile) bool {
		own := leadAmong(s.sum([]examinedFile{file}), rose)
		return own != nil && own.function() == first.Function
	}
	var agreeing int
	var theirChange, wholeChange int64
	for _, file := range files {
		if file.impactOf(first.Function)/first.Impact >= 0.25 || leads(file) {
			agreeing++
			theirChange += file.magnitude()
		}
	}
	for _, file := range concerned.files {
		if file.summed && (*file.To > *file.From) == rose {
			wholeChange += file.magnitude()
		}
	}
	return speakForAll(agreeing, len(files), theirChange, wholeChange)
}

func speakForAll(agreeing, examined int, theirChange, wholeChange int64) bool {
	return agreeing >= 2 && 2*agreeing >= examined || agreeing > 0 && 2*theirChange >= wholeChange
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

// leadAmong groups by function the causes that go one way.
func leadAmong(causes []StackCause, rose bool) *Lead {
	var functions []FunctionCauses
	var offset float64
	for _, cause := range causes {
		if cause.Instructions > 0 != rose {
			offset += cause.Impact
			continue
		}
		i := slices.IndexFunc(functions, func(f FunctionCauses) bool { return f.function() == cause.Function })
		if i < 0 {
			i, functions = len(functions), append(functions, FunctionCauses{})
		}
		functions[i] = FunctionCauses{append(functions[i].Causes, cause), functions[i].Share + cause.Share}
	}
	slices.SortStableFunc(functions, func(a, b FunctionCauses) int { return cmp.Compare(b.Share, a.Share) })
	explains := func(i int, share float64) bool {
		return i < len(functions) && functions[i].Share >= share && functions[i].function() != stackdiff.Start
	}
	if !explains(0, leastShare) {
		return nil
	}
	lead := &Lead{FunctionCauses: functions[0], Offset: offset}
	if explains(1, leastSecondShare) {
		lead.Second = &functions[1]
	}
	return lead
}
