package bench

import (
	"fmt"
	"slices"

	"tracker/bench/queue"
	"tracker/pipeline"
)

// Lanes splits the work of a batch, one for each task, by the translated code that it uses.
// The linker has its own, as has each shifted layout.
func Lanes(batch Batch, all []*queue.Work) (lanes []*queue.Lane) {
	for _, links := range []bool{false, true} {
		template := queue.Lane{Tool: fmt.Sprint(batch.Plan.Tools.Key(pipeline.Needs(batch.Plan.Pipeline)), links)}
		if batch.Alone {
			template.Placement = queue.Alone
		}
		byShift := map[int]*queue.Lane{}
		for i, task := range batch.Tasks {
			if task.Input.IsLink != links {
				continue
			}
			shift := 0
			if task.ShiftCode {
				shift = task.Layout
			}
			if byShift[shift] == nil {
				byShift[shift] = new(template)
				lanes = append(lanes, byShift[shift])
			}
			byShift[shift].Work = append(byShift[shift].Work, all[i])
		}
	}
	return lanes
}

// awaitObjects has each link of a batch wait for the tasks that make its objects. Only a count keeps its object.
func awaitObjects(batch Batch, all []*queue.Work) error {
	if batch.Kind != Counting || !slices.ContainsFunc(batch.Tasks, func(t Task) bool { return t.Input.IsLink }) {
		return nil
	}
	byHash := map[string]*queue.Work{}
	for i, task := range batch.Tasks {
		byHash[task.Input.Hash] = all[i]
	}
	// One task serves all the files that have its hash.
	inputs, err := batch.Plan.Inputs(batch.Plan.Corpus)
	compiles := map[int]*queue.Work{}
	for _, in := range inputs {
		if !in.IsLink {
			compiles[in.Index] = byHash[in.Hash]
		}
	}
	for i, task := range batch.Tasks {
		if !task.Input.IsLink {
			continue
		}
		for _, file := range batch.Plan.Corpus.Links[task.Input.Index].Objects {
			if compile := compiles[file]; compile != nil {
				compile.MustPrecede(all[i])
			}
		}
	}
	return err
}
