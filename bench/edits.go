package bench

import (
	"context"
	"errors"

	"tracker/counter/symbols"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/store"
)

func (p pair) editsName() string { return "edits and references since " + p[0].Key.Toolchain }

// loadEdits falls back on a list that was made by the hashes of the code alone, until a run replaces that.
func (p pair) loadEdits(data *store.Store) (*[]measure.Symbol, error) {
	edits, err := store.Detail[[]measure.Symbol](data, p[1].Key, p.editsName())
	if edits != nil || err != nil {
		return edits, err
	}
	return store.Detail[[]measure.Symbol](data, p[1].Key, "edits since "+p[0].Key.Toolchain)
}

// findEdits lists the functions whose code differs between two revisions,
// whether or not they ran.
func (r *run) findEdits(ctx context.Context, from, to *Side, p pair) error {
	if from.Source.Commit == "" || to.Source.Commit == "" || !r.Counter.Profiles() || r.request.Explain == ExplainNone {
		return nil
	}
	if known, err := store.Detail[[]measure.Symbol](r.Data, p[1].Key, p.editsName()); known != nil || err != nil {
		return err
	}
	for _, side := range []*Side{from, to} {
		if ready, err := r.ready(ctx, side); !ready {
			return err
		}
	}
	oldFiles, oldErr := p[0].Tools.Files(pipeline.Needs(p[0].Pipeline))
	newFiles, newErr := p[1].Tools.Files(pipeline.Needs(p[1].Pipeline))
	if err := errors.Join(oldErr, newErr); err != nil {
		return err
	}
	edits, err := symbols.Changed(oldFiles, newFiles)
	if err != nil {
		return err
	}
	return store.SaveDetail(r.Data, p[1].Key, p.editsName(), edits)
}
