package bench

import (
	"context"

	"tracker/counter/symbols"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
)

// loadNaming gives a set the naming that a count would use now, or without tools that of its latest profiles.
func (p *planner) loadNaming(set *resultSet) error {
	if set.side.runnable {
		return p.nameBy(set, set.side.tools)
	}
	stored, err := p.Data.Namings(set.Key)
	set.Naming = stored[0]
	return err
}

// updateNaming notices a debug file that came or went since a set was profiled, if its tools are at hand.
func (p *planner) updateNaming(ctx context.Context, set *resultSet) error {
	if set.side.runnable || !set.Profiled {
		return nil
	}
	tools, err := p.Toolchains.GetIfBuilt(ctx, set.side.source, p.request.Needs())
	if tools == nil || tools.Fingerprint != set.side.tools.Fingerprint {
		return err
	}
	return p.nameBy(set, tools)
}

func (p *planner) nameBy(set *resultSet, tools *toolchain.Toolchain) error {
	if !set.Profiled {
		return nil
	}
	needs := pipeline.Needs(set.pipeline)
	files, err := tools.Files(needs)
	set.Naming = symbols.Naming(p.Executor.DebugFolder(), append(files, tools.Loaders(needs)...))
	return err
}

// alignNamings brings a pair's namings up to date. If they conflict, it builds what the request allows.
func (p *planner) alignNamings(ctx context.Context, pair *pair) error {
	if p.profileDepth == ExplainNone {
		return nil
	}
	sets := []*resultSet{pair.from, pair.to}
	for _, set := range sets {
		if err := p.updateNaming(ctx, set); err != nil {
			return err
		}
	}
	for _, set := range sets {
		if pair.From.Naming.Conflict(pair.To.Naming) == "" {
			break
		}
		if _, err := p.fetchTools(ctx, set.side); err != nil {
			return err
		}
	}
	return nil
}
