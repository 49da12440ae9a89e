package reduce

import (
	"context"
	"errors"
)

const (
	// A pass has stalled once this many tries have not removed this part of the input.
	patience   = 40
	worthwhile = 0.02
)

var errStalled = errors.New("the pass has stalled")

// cutCoarsely takes the large gains first. Left to itself, llvm-reduce tries
// every single block before any instruction, which can use up the time limit.
func (r *reduction) cutCoarsely(ctx context.Context, reducer string) error {
	for before := int64(-1); before < 0 || r.shrankFrom(before); {
		before = r.result.After.IRInstructions
		for _, passes := range []string{"function-bodies,functions", "instructions", "basic-blocks"} {
			err := drive(ctx, r.data, reducer, r.result.After.Text, r.judgeUntilStalled(), "--delta-passes="+passes)
			// The full run reports an llvm-reduce that does not suit; one without this flag may.
			if _, failed := errors.AsType[*reducerFailure](err); err != nil && !failed && !errors.Is(err, errStalled) {
				return err
			}
		}
	}
	return nil
}

func (r *reduction) shrankFrom(instructions int64) bool {
	return float64(r.result.After.IRInstructions) < (1-worthwhile)*float64(instructions)
}

func (r *reduction) judgeUntilStalled() judge {
	size, tries := r.result.After.IRInstructions, r.result.Tries
	return func(ctx context.Context, module string) (bool, error) {
		if r.shrankFrom(size) {
			size, tries = r.result.After.IRInstructions, r.result.Tries
		} else if r.result.Tries-tries >= patience {
			return false, errStalled
		}
		return r.judge(ctx, module)
	}
}
