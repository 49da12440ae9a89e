package layout

import "tracker/measure"

// Explained returns, by a function's name, the instructions that are put down to layout between two runs of one file.
func Explained(sensitivity measure.Sensitivity, runs [2]*measure.CallTree) map[string]int64 {
	total := float64(runs[1].Total())
	w := weigh(sensitivity, Sum{[2]measure.Profile{profileOf(runs[0]), profileOf(runs[1])}, []float64{total}})
	explained := map[string]int64{}
	for _, f := range w.functions {
		explained[f.Name] += int64(w.judge(f).explained * total)
	}
	return explained
}

func profileOf(tree *measure.CallTree) measure.Profile {
	profile := make(measure.Profile, len(tree.Functions))
	for i, symbol := range tree.Functions {
		profile[i].Symbol, profile[i].Files = symbol, 1
	}
	for _, node := range tree.Nodes {
		profile[node.Function].Instructions += node.Self
		profile[node.Function].Calls += node.Calls
	}
	return profile
}
