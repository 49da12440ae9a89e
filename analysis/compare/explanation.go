package compare

import (
	"cmp"
	"maps"
	"slices"

	"tracker/measure"
)

// An Explanation is the comparison of one file, with what only one file can show.
type Explanation struct {
	*Comparison
	File      string              `json:"file"`
	Pipelines []ExplainedPipeline `json:"pipelines"`
}

// An ExplainedPipeline is a pipeline of an Explanation. Arrays hold the old side, then the new.
type ExplainedPipeline struct {
	Pipeline
	// IRFunctions is nil without traces. Significant rows come first, then large changes.
	IRFunctions []IRFunction `json:"ir_functions"`
	// These two are in the same order, and nil unless clang's front end ran. Preprocessed input has no headers.
	Declarations []SourceCost `json:"declarations"`
	Headers      []SourceCost `json:"headers"`
	// The commands are nil for a side that could not prepare the input.
	FromCommand *string `json:"from_command"`
	ToCommand   *string `json:"to_command"`

	Traces   [2]*measure.Trace  `json:"-"`
	Profiles [2]measure.Profile `json:"-"`
}

// OnlyFile returns the pipeline's only file.
func (p ExplainedPipeline) OnlyFile() File { return p.Benchmarks[0].Files[0] }

// An IRFunction is what the passes spent on one function of the input, or on
// some that call each other. It is zero on a side that did not work on it, and
// significant if its sum or one of its passes is.
type IRFunction struct {
	Name      string `json:"name"` // as the IR has it, or WholeModule
	Demangled string `json:"demangled"`
	Change
	// Impact is the change in percent of the file's whole cost.
	Impact        float64 `json:"impact_percent"`
	OutputChanged *bool   `json:"output_changed"`
	Passes        []Pass  `json:"passes"` // the first of AllPasses
	AllPasses     []Pass  `json:"-"`
}

// passesPerFunction keeps the JSON of a file with thousands of functions to a few megabytes.
const passesPerFunction = 8

// WholeModule names the work that belongs to no single function.
const WholeModule = "(whole module)"

// Explain adds to the comparison of one file its traces, which are by pipeline.
func Explain(c *Comparison, traces map[string][2]measure.FileTrace, demangle func(string) string) *Explanation {
	e := &Explanation{Comparison: c}
	for _, compared := range c.Pipelines {
		from, to := traces[compared.Name][0], traces[compared.Name][1]
		p := ExplainedPipeline{Pipeline: compared, Traces: [2]*measure.Trace{from.Trace, to.Trace}}
		file := p.OnlyFile()
		e.File = file.Path()
		p.Profiles = p.measured.FileProfiles[file.hash]
		if from.Command != "" {
			p.FromCommand = &from.Command
		}
		if to.Command != "" {
			p.ToCommand = &to.Command
		}
		if from.Trace != nil && to.Trace != nil {
			total := *p.measured.From.ByInput[file.hash].Instructions
			p.IRFunctions = irFunctions(p.costsByFunction(), total, file)
			p.Declarations = declarationCosts(p.Traces, total)
			p.Headers = sourceCosts(from.Trace.Headers, to.Trace.Headers, total)
		}
		for i, f := range p.IRFunctions {
			p.IRFunctions[i].Demangled = demangle(f.Name)
		}
		e.Pipelines = append(e.Pipelines, p)
	}
	return e
}

// costsByFunction returns both sides' passes for each IR function, on the same terms as Passes.
func (p ExplainedPipeline) costsByFunction() map[string][2][]measure.PassCost {
	costs := map[string][2][]measure.PassCost{}
	for side, trace := range p.Traces {
		for name, passes := range trace.PassesByFunction() {
			if !p.AnalysesApart {
				passes = measure.FoldAnalyses(passes)
			}
			name = cmp.Or(name, WholeModule)
			both := costs[name]
			both[side] = passes
			costs[name] = both
		}
	}
	return costs
}

func irFunctions(costs map[string][2][]measure.PassCost, total int64, file File) (functions []IRFunction) {
	changed := map[string]bool{}
	known := file.Unchecked == ""
	if file.Output != nil {
		known = file.Output.Diff != "" && file.IRAfter.To != nil || file.Output.Blame == ByPrinter
		for _, name := range file.Output.Functions {
			changed[name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(costs)) {
		// A function is compared as if it were a single pass.
		var sums [2][]measure.PassCost
		for side, passes := range costs[name] {
			sums[side] = make([]measure.PassCost, 1)
			for _, pass := range passes {
				sums[side][0].Instructions += pass.Instructions
			}
		}
		sum := PassesOfFile(total, sums[0], sums[1])[0]
		f := IRFunction{Name: name, Change: sum.Change, Impact: sum.Impact}
		f.AllPasses = PassesOfFile(total, costs[name][0], costs[name][1])
		f.Passes = f.AllPasses[:min(len(f.AllPasses), passesPerFunction)]
		f.Significant = f.Significant || len(f.Passes) > 0 && f.Passes[0].Significant
		if known && name[0] != '(' {
			f.OutputChanged = new(changed[name])
		}
		functions = append(functions, f)
	}
	slices.SortStableFunc(functions, func(a, b IRFunction) int { return byImportance(a.Change, b.Change) })
	return functions
}
