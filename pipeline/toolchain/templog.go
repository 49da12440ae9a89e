package toolchain

import (
	"context"

	"tracker/measure"
)

func TempLog(ctx context.Context, dir string, selection ...string) ([]measure.Commit, error) {
	return repository{dir}.log(ctx, selection...)
}
