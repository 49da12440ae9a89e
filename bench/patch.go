package bench

import (
	"context"
	"fmt"
)

// findPatch stores how the sources of two revisions differ. A run does without a patch that git cannot give, as in a
// partial clone.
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
		return p.Data.SavePatch(&pair.Pair, from, to, patch)
	}
	if warn := p.Toolchains.Warn; warn != nil && ctx.Err() == nil {
		warn(fmt.Sprintf("the report will lack the patch from %s to %s: %v", from.Name, to.Name, err))
	}
	return ctx.Err()
}
