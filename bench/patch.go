package bench

import (
	"context"
	"fmt"
	"path"
	"slices"

	"tracker/counter/symbols"
	"tracker/measure"
	"tracker/pipeline"
)

// findPatch stores how the sources of two revisions differ. A run does without a patch that git cannot give, as in a
// partial clone. Call it after findChangedFunctions, whose result linesWithCode needs.
func (p *planner) findPatch(ctx context.Context, pair *pair) error {
	old, next := pair.from.side, pair.to.side
	if old.source.Commit == "" || next.source.Commit == "" || p.profileDepth == ExplainNone {
		return nil
	}
	from, to := old.result(), next.result()
	if known, err := p.Data.Patch(&pair.Pair, from, to); known != nil || err != nil {
		return err
	}
	patch, err := p.Toolchains.Patch(ctx, old.source, next.source)
	if err == nil {
		if patch.LinesWithCode, err = p.linesWithCode(pair, patch); err != nil {
			return err
		}
		return p.Data.SavePatch(&pair.Pair, from, to, patch)
	}
	if warn := p.Toolchains.Warn; warn != nil && ctx.Err() == nil {
		warn(fmt.Sprintf("the report will lack the patch from %s to %s: %v", from.Name, to.Name, err))
	}
	return ctx.Err()
}

// linesWithCode tells a hunk that never ran from one that has no instructions. It is nil without the new side's tools.
func (p *planner) linesWithCode(pair *pair, patch *measure.Patch) ([]measure.SourceLine, error) {
	changed, err := p.Data.ChangedFunctions(&pair.Pair)
	if changed == nil || len(*changed) == 0 || !pair.to.side.runnable {
		return nil, err
	}
	files, err := pair.to.side.tools.Files(pipeline.Needs(pair.to.pipeline))
	if err != nil {
		return nil, err
	}
	patched := map[string]bool{}
	for _, hunk := range patch.Hunks {
		patched[path.Base(hunk.Files[1])] = true
	}
	lines, err := symbols.LinesOf(files, *changed)
	return slices.DeleteFunc(lines, func(line measure.SourceLine) bool { return !patched[path.Base(line.File)] }), err
}
