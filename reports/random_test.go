package reports

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/analysis/stackdiff"
	"tracker/measure"
)

// A maker makes comparisons of every shape. The more awkward it is, the more its lists and names are long.
type maker struct {
	*rand.Rand
	awkward float64
	named   int
}

func newMaker(seed uint64) *maker {
	return &maker{Rand: rand.New(rand.NewPCG(seed, 0)), awkward: float64(seed%4) * 0.3}
}

func (m *maker) chance(p float64) bool { return m.Float64() < p }

// count is at least 1, and at most usual unless it is awkward.
func (m *maker) count(usual, most int) int {
	if m.chance(m.awkward) {
		return 1 + m.IntN(most)
	}
	return 1 + m.IntN(usual)
}

func (m *maker) name() string {
	m.named++
	if !m.chance(m.awkward) {
		return fmt.Sprint("name", m.named)
	}
	piece := []string{"llvm::Map<llvm::Value*, int>::", "long/", "字", "two words ", "\t"}[m.IntN(5)]
	return fmt.Sprint(strings.Repeat(piece, 1+m.IntN(60)), m.named)
}

func (m *maker) names(n int) (names []string) {
	for range n {
		names = append(names, m.name())
	}
	return names
}

// changed leaves a figure alone, or moves it by anything from a trace to thousands of times.
func (m *maker) changed(figure int64, chance float64) int64 {
	if !m.chance(chance) {
		return figure
	}
	factor := 1 + math.Pow(10, -6+m.Float64()*(6+4*m.awkward))
	if m.chance(0.3) {
		factor = 1 / factor
	}
	return max(int64(float64(figure)*factor), 1)
}

func (m *maker) failure() measure.Measurement {
	return measure.Measurement{
		Status:    []measure.Status{measure.Error, measure.Crash, measure.Timeout}[m.IntN(3)],
		Message:   strings.Join(m.names(m.count(3, 40)), "\n"),
		Transient: m.chance(0.1),
	}
}

func (m *maker) addFile(e *experiment, benchmark string, moves, fails float64) {
	from, to := e.succeeded(5e9, 80), e.succeeded(m.changed(5e9, moves), m.changed(80, moves/2))
	*to.PeakMemory = m.changed(*from.PeakMemory, moves/2)
	if m.chance(fails) {
		from = m.failure()
	}
	if m.chance(fails) {
		to = m.failure()
	}
	hash := e.add(benchmark, m.name(), from, to)
	if from.Status != measure.OK || to.Status != measure.OK {
		return
	}
	e.checkOutput(hash, measure.Diff{Text: "@@ -1 +1 @@\n-" + strings.Join(m.names(m.count(4, 60)), "\n+") + "\n"})
	passes, profile := e.diagnostics.Passes[hash], e.diagnostics.Profiles[benchmark]
	for _, name := range m.names(3) {
		for side, cost := range []int64{1e9, m.changed(1e9, moves)} {
			passes[side] = append(passes[side], measure.PassCost{Name: name, Instructions: cost})
			profile[side] = append(profile[side], function(name, 1, cost, m.changed(1000, moves)))
		}
	}
	e.diagnostics.Passes[hash], e.diagnostics.Profiles[benchmark] = passes, profile
}

func (m *maker) comparison(t *testing.T, oneFile bool) *compare.Comparison {
	e := newExperiment(m.name())
	moves, fails := m.Float64(), []float64{0, 0, 0.1, 0.6}[m.IntN(4)]
	benchmarks, files := m.count(8, 20), m.count(2, 3)
	if oneFile {
		benchmarks, files = 1, 1
	}
	for _, benchmark := range m.names(benchmarks) {
		for range files {
			m.addFile(e, benchmark, moves, fails)
		}
	}
	if m.chance(0.2) {
		e.metric, _ = measure.MetricNamed([]string{"peak-memory", "allocations", "size-file"}[m.IntN(3)])
	}
	for range m.count(2, 8) - 1 {
		e.rules.Accept = append(e.rules.Accept, compare.Acceptance{Reason: m.name(), UpTo: new(m.Float64() * 5)})
	}
	c := e.compare(t, m.names(m.count(2, 14))...)
	c.Command = "tracker run --from " + strings.Join(m.names(m.count(4, 12)), " ")
	for range m.count(1, 60) - 1 {
		c.Commits = append(c.Commits, c.Commits[m.IntN(3)])
	}
	if m.chance(0.6) {
		c.Commits = nil
	}
	for range m.count(2, 30) - 1 {
		c.Warnings = append(c.Warnings, strings.Join(m.names(m.count(8, 30)), " "))
	}
	m.addCauses(c)
	if m.chance(0.5) {
		c.DecideGate(e.rules, compare.Addendum{Doubts: m.names(m.IntN(2))})
		for range m.count(1, 10) - 1 {
			edit := compare.SettingEdit{Key: "build", From: m.name(), To: m.name(), Use: compare.EachUsed}
			c.Gate.Edits = append(c.Gate.Edits, edit)
		}
	}
	return c
}

// addCauses adds what only call stacks give.
func (m *maker) addCauses(c *compare.Comparison) {
	line := compare.SourceLine{ShortFile: m.name(), Line: new(899)}
	cause := compare.StackCause{
		Kind: stackdiff.Calls, Function: m.name(), SourceLine: line, Callee: new(m.name()), MayBeDueTo: new(m.name()),
		FromCalls: new(int64(0)), ToCalls: new(int64(10717)), Instructions: 1e6, Impact: 1.24, Share: 97,
	}
	causes := compare.FunctionCauses{Causes: []compare.StackCause{cause, cause, cause}[:m.count(1, 3)], Share: 99}
	hunk := stackdiff.Hunk{Files: [2]string{m.name(), m.name()}, Known: true, HasCode: true}
	hunk.Runs[1] = 9
	for i, text := range m.names(m.count(4, 30)) {
		hunk.Lines = append(hunk.Lines, stackdiff.PatchLine{
			PatchLine: measure.PatchLine{Numbers: [2]int{0, i + 1}, Text: text},
			Cost:      stackdiff.Cost{Instructions: [2]int64{0, m.Int64N(1e9)}, Runs: hunk.Runs},
		})
	}
	heap := exampleHeap()
	heap.Causes[0].Function = m.name()
	for i := range c.Pipelines {
		if p := &c.Pipelines[i]; m.chance(0.7) {
			p.StackCauses, p.Patch, p.Heap = causes.Causes, []stackdiff.Hunk{hunk}, heap
			p.Lead = &compare.Lead{
				FunctionCauses: causes, Second: &causes, Files: m.names(m.count(1, 4)), PatchLines: []compare.SourceLine{line},
				Whole: &compare.WholeEffect{Files: 32, Impact: 0.58, AddedCalls: new(int64(90024))},
			}
		}
	}
	for i, f := range c.Findings {
		if f.OfMemory() {
			c.Findings[i].HeapCause = &compare.HeapLead{HeapCause: heap.Causes[0], Files: heap.Files}
		}
	}
}

func (m *maker) explanation(c *compare.Comparison) *compare.Explanation {
	e := compare.Explain(c, nil, verbatim)
	for i := range e.Pipelines {
		p := &e.Pipelines[i]
		p.FromCommand, p.ToCommand = &c.Command, &c.Command
		for _, name := range m.names(m.count(5, 30)) {
			change := compare.NewChange(new(int64(1e6)), new(m.changed(1e6, 1)))
			change.Significant = true
			passes := []compare.Pass{{Name: m.name(), Change: change}, {Name: m.name(), Change: change}}
			p.IRFunctions = append(p.IRFunctions, compare.IRFunction{Demangled: name, Change: change, Passes: passes})
			p.Headers = append(p.Headers, compare.SourceCost{Name: name, Change: change})
		}
	}
	return e
}

func (m *maker) suspects() (all []Suspect) {
	for range m.count(2, 40) {
		all = append(all, Suspect{m.name(), strings.Repeat("c", 40), m.name()})
	}
	return all
}
