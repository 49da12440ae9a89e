package compare

import (
	"slices"

	"tracker/measure"
)

// addCallers gives the rows and the causes that have no symbol the callers that the stacks of their own files show.
// A description comes from the machine code, and may name a caller that never ran.
func (s stackCauses) addCallers(result *Pipeline) {
	unnamed := func(f Function) bool { return f.Significant && measure.Symbol{Name: f.Name}.Unnamed() }
	if !slices.ContainsFunc(result.Functions, unnamed) {
		return
	}
	costs := map[string][2]map[string]measure.CostByCaller{} // by an examined file's hash
	for _, file := range s.files {
		costs[file.hash] = [2]map[string]measure.CostByCaller{file.trees[0].UnnamedCosts(), file.trees[1].UnnamedCosts()}
	}
	add := func(f *Function, files ...File) {
		if f == nil || !unnamed(*f) {
			return
		}
		grown := 0 // the side on which it costs more
		if *f.To > *f.From {
			grown = 1
		}
		excess := measure.CostByCaller{}
		for _, file := range files {
			for caller, cost := range costs[file.hash][grown][f.Name] {
				excess[caller] += cost - costs[file.hash][1-grown][f.Name][caller]
			}
		}
		f.RanUnder = excess.Main()
	}
	var examined []File
	for _, file := range s.files {
		examined = append(examined, file.File)
	}
	add(result.Cause.Function, examined...)
	for i := range result.Functions {
		add(&result.Functions[i], examined...)
	}
	for _, benchmark := range result.Benchmarks {
		add(benchmark.Cause.Function, benchmark.Files...)
		for _, file := range benchmark.Files {
			add(OrZero(file.Cause).Function, file)
		}
	}
}
