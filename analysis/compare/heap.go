package compare

import (
	"cmp"
	"math"
	"slices"

	"tracker/analysis/stackdiff"
	"tracker/measure"
)

// A Heap compares what the two sides hold at their peaks of memory, on a few files whose peak moved.
type Heap struct {
	Files []HeapFile `json:"files"`
	// Causes are of the Explained files, the largest first.
	Causes []HeapCause `json:"causes"`

	code  codeChange
	moved []File // all that might have been examined
}

// A HeapFile is one file whose heap was examined.
type HeapFile struct {
	File string `json:"file"`
	Peak Change `json:"peak"`
	Held Change `json:"held"`
	// AddsUp says that the change in what is held is near enough that of the peak to explain it.
	AddsUp bool `json:"adds_up"`
	// The passes that were running at the peaks.
	FromPass *string `json:"from_pass"`
	ToPass   *string `json:"to_pass"`

	Profiles [2]*measure.HeapProfile `json:"-"`

	compared     File
	movesGeomean bool
	holders      map[stackdiff.Holder]stackdiff.Held
}

// A HeapCause is a function that holds more or less memory at the peak. Its line, its allocator and its pass are nil
// unless one has half of that change.
type HeapCause struct {
	Function    string `json:"function"`
	CodeChanged *bool  `json:"code_changed"`
	SourceLine
	Allocator *string `json:"allocator"`
	Pass      *string `json:"pass"` // in which it allocates

	Bytes  int64 `json:"bytes"`
	Blocks int64 `json:"blocks"`
	// Share is of the change in peak memory, or of the sum of the causes in its direction if that is more. It is
	// negative for a cause that goes the other way.
	Share float64 `json:"share_percent"`
}

// A HeapLead is the cause that explains most of a change in peak memory.
type HeapLead struct {
	HeapCause
	Files []HeapFile `json:"files"` // that it comes from
}

// MovedPeaks returns the inputs whose heaps can explain a significant change in peak memory, in the order of
// ByPeakChange. The needed ones are the first, and one that moved the geomean. The others moved in one direction.
// There are none for a comparison in a metric that leaves memory unjudged.
func MovedPeaks(measured measure.Pair, metric measure.Metric) (needed, others []measure.Input) {
	if !judgesMemory(metric.Name) {
		return nil, nil
	}
	figures := newPair(measured).figures(measure.PeakMemory)
	moved := figures.movedPeaks()
	inputs := slices.DeleteFunc(measured.ByPeakChange(), func(in measure.Input) bool { return moved[in.Hash] == nil })
	if len(inputs) == 0 {
		return nil, nil
	}
	needed, rose := inputs[:1:1], *moved[inputs[0].Hash].Percent > 0
	if figures.Significant {
		rose = *figures.GeomeanPercent > 0
	}
	movers := slices.DeleteFunc(slices.Clone(inputs), func(in measure.Input) bool {
		return !figures.movesGeomean(*moved[in.Hash])
	})
	if len(movers) > 0 && movers[0] != needed[0] {
		needed = append(needed, slices.MinFunc(movers, func(a, b measure.Input) int {
			return cmp.Compare(measured.From.Cost(a), measured.From.Cost(b))
		}))
	}
	return needed, slices.DeleteFunc(inputs[1:], func(in measure.Input) bool {
		return *moved[in.Hash].Percent > 0 != rose || slices.Contains(needed, in)
	})
}

// keepsUp reports whether a figure moved at least half as far as a significant geomean.
func (p Pipeline) keepsUp(c Change) bool {
	return p.Significant && c.Percent != nil && *c.Percent / *p.GeomeanPercent >= 0.5
}

// movesGeomean reports whether a file has its benchmark's peak, which kept up with the geomean.
func (p Pipeline) movesGeomean(f File) bool {
	return slices.ContainsFunc(p.Benchmarks, func(b Benchmark) bool {
		return b.Name == f.Benchmark && p.keepsUp(b.Change) && max(*f.From, *f.To) == max(*b.From, *b.To)
	})
}

// movedPeaks returns, by hash, the files that moved significantly, or kept up with a geomean that did.
func (p Pipeline) movedPeaks() map[string]*File {
	moved := map[string]*File{}
	for _, benchmark := range p.Benchmarks {
		for _, file := range benchmark.Files {
			if !file.diagnosed || file.Percent == nil || file.magnitude() == 0 {
				continue
			}
			if file.Significant || p.keepsUp(file.Change) {
				moved[file.hash] = cmp.Or(moved[file.hash], &file)
			}
		}
	}
	return moved
}

// heap returns nil if no file whose peak moved has heap profiles.
func (p pair) heap(functions *functionComparer) *Heap {
	if len(p.Heaps) == 0 {
		return nil
	}
	h := &Heap{code: p.codeChange(functions)}
	figures := p.sharedFigures(measure.PeakMemory)
	moved, patch := figures.movedPeaks(), stackdiff.NewPatch(h.code.patch)
	for _, in := range p.ByPeakChange() {
		file, profiles := moved[in.Hash], p.Heaps[in.Hash]
		if file == nil {
			continue
		}
		h.moved = append(h.moved, *file)
		if profiles[0] == nil {
			continue
		}
		f := HeapFile{
			File: file.Path(), Peak: file.Change, Held: NewChange(new(profiles[0].Held.Total()), new(profiles[1].Held.Total())),
			FromPass: known(measure.RunningPass(profiles[0].Running)),
			ToPass:   known(measure.RunningPass(profiles[1].Running)),
			Profiles: profiles, compared: *file, movesGeomean: figures.movesGeomean(*file),
			holders: stackdiff.HeapChange([2]*measure.CallTree{profiles[0].Held, profiles[1].Held}, h.code.changed, patch),
		}
		// Blocks may fill gaps that the heap had anyway, and may leave new ones.
		const mostApart = 2.0
		ratio := float64(*f.Held.To-*f.Held.From) / float64(f.change())
		f.AddsUp = ratio >= 1/mostApart && ratio <= mostApart
		h.Files = append(h.Files, f)
	}
	if h.Files == nil {
		return nil
	}
	const leastListed = 1 // percent
	isSmall := func(c HeapCause) bool { return math.Abs(c.Share) < leastListed }
	h.Causes = slices.DeleteFunc(h.causesOn(h.Explained()), isSmall)
	return h
}

func (f HeapFile) change() int64 { return *f.Peak.To - *f.Peak.From }

// Explained returns the files that add up, and moved the way that the first of those did.
func (h *Heap) Explained() []HeapFile {
	files := addingUp(h.Files)
	goesAgainst := func(f HeapFile) bool { return f.change() > 0 != (files[0].change() > 0) }
	return slices.DeleteFunc(slices.Clone(files), goesAgainst)
}

func addingUp(files []HeapFile) []HeapFile {
	return slices.DeleteFunc(slices.Clone(files), func(f HeapFile) bool { return !f.AddsUp })
}

// causesOn sums files that moved in one direction by function, the largest change first.
func (h *Heap) causesOn(files []HeapFile) []HeapCause {
	var change int64
	byFunction := map[string]holdings{}
	for _, file := range files {
		change += file.change()
		for holder, held := range file.holders {
			if byFunction[holder.Function] == nil {
				byFunction[holder.Function] = holdings{}
			}
			byFunction[holder.Function][holder] = byFunction[holder.Function][holder].Plus(held)
		}
	}
	causes := []HeapCause{}
	var along int64
	for function, holders := range byFunction {
		if cause := h.newCause(function, holders); cause.Bytes != 0 {
			causes = append(causes, cause)
			if cause.Bytes > 0 == (change > 0) {
				along += cause.Bytes
			}
		}
	}
	whole := math.Copysign(max(math.Abs(float64(along)), math.Abs(float64(change))), float64(change))
	for i, cause := range causes {
		causes[i].Share = 100 * float64(cause.Bytes) / whole
	}
	slices.SortFunc(causes, func(a, b HeapCause) int {
		return cmp.Or(cmp.Compare(max(b.Bytes, -b.Bytes), max(a.Bytes, -a.Bytes)), cmp.Compare(a.Function, b.Function))
	})
	return causes
}

// holdings are the changes within one function.
type holdings map[stackdiff.Holder]stackdiff.Held

func (h *Heap) newCause(function string, holders holdings) HeapCause {
	var sum stackdiff.Held
	for _, held := range holders {
		sum = sum.Plus(held)
	}
	line := dominant(holders, sum.Bytes, func(h stackdiff.Holder) stackdiff.Line { return h.Line })
	return HeapCause{
		Function: function, CodeChanged: h.code.codeChanged(function), Bytes: sum.Bytes, Blocks: sum.Blocks,
		SourceLine: h.code.sourceLine(line),
		Allocator:  known(dominant(holders, sum.Bytes, func(h stackdiff.Holder) string { return h.Allocator })),
		Pass:       known(dominant(holders, sum.Bytes, func(h stackdiff.Holder) string { return h.Pass })),
	}
}

// dominant returns the value that has over half of a change, even if all that went the other way has only moved to it.
// Without one, it returns the zero value.
func dominant[Value comparable](holders holdings, change int64, of func(stackdiff.Holder) Value) (value Value) {
	shares, against := map[Value]float64{}, 0.0
	for holder, held := range holders {
		shares[of(holder)] += float64(held.Bytes) / float64(change)
	}
	for _, share := range shares {
		against += min(share, 0)
	}
	for candidate, share := range shares {
		if share+against > 0.5 {
			return candidate
		}
	}
	return value
}

// leadOf looks for one function behind a finding about peak memory.
func (h *Heap) leadOf(f Finding) *HeapLead {
	if h == nil {
		return nil
	}
	concerns := func(file File) bool {
		return (f.Benchmark == "" || file.Benchmark == f.Benchmark) && (f.File == "" || file.Path() == f.File) &&
			*file.Percent > 0 == f.Worse
	}
	files := slices.DeleteFunc(slices.Clone(h.Files), func(examined HeapFile) bool { return !concerns(examined.compared) })
	lead := h.leadOn(addingUp(files))
	if lead == nil {
		return nil
	}
	var agreeing int
	shown := f.Subject != OfGeomean
	var theirChange, wholeChange int64
	for _, file := range h.moved {
		if concerns(file) {
			wholeChange += file.magnitude()
		}
	}
	for _, file := range lead.Files {
		if own := h.leadOn([]HeapFile{file}); own != nil && own.Function == lead.Function {
			agreeing++
			shown = shown || file.movesGeomean
			theirChange += file.Peak.magnitude()
		}
	}
	if !shown || !speakForAll(agreeing, len(files), theirChange, wholeChange) {
		return nil
	}
	return lead
}

func (h *Heap) leadOn(files []HeapFile) *HeapLead {
	var change, against int64
	for _, file := range files {
		change += file.change()
	}
	var lead *HeapLead
	for _, cause := range h.causesOn(files) {
		if cause.Share < 0 {
			against += cause.Bytes
		} else if lead == nil {
			lead = &HeapLead{cause, files}
		}
	}
	// Where the sides peak at different moments, what only one of them holds may be held by the other at another time.
	// That is at most what went the other way.
	if lead == nil || min(lead.Share, 100*float64(lead.Bytes+against)/float64(change)) < leastShare ||
		lead.Function == stackdiff.Start {
		return nil
	}
	return lead
}
