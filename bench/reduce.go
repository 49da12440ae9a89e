package bench

import (
	"context"

	"tracker/pipeline"
)

// Check returns a *pipeline.Rejection if a plan's toolchain does not take its pipeline.
func Check(ctx context.Context, plan pipeline.Plan) error { return check(ctx, plan) }
