package pipeline

import "context"

// Rerun runs a step again, uncounted. It returns the output and the number of
// optimization remarks by "pass.Name (kind)", or nil where the tool gives none.
func (r *Runner) Rerun(ctx context.Context, step Step) (output Buffer, remarks map[string]int64, err error) {
	output, err = r.filled(func(b Buffer) error {
		if step.IR.File == nil {
			return r.uncounted(ctx, step.tool, step.args, nil, b.File)
		}
		if err := step.IR.Rewind(); err != nil {
			return err
		}
		return r.uncounted(ctx, step.tool, step.args, step.IR.File, b.File)
	})
	return output, nil, err
}
