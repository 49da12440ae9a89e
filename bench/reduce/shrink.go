package reduce

import (
	"context"
	"errors"
	"fmt"
)

const (
	// A pass has stalled once stallTries candidates have not removed minGain of the input.
	stallTries = 40
	minGain    = 0.02
)

var errStalled = errors.New("the pass has stalled")

// shrink takes the first llvm-reduce that can read the input, and whose
// printed form of the input still shows the regression.
func (r *reduction) shrink(ctx context.Context, reducers []string) error {
	var refusals []error
	for _, reducer := range reducers {
		r.result.LLVMReduce = reducer
		if err := r.cutCoarsely(ctx, reducer); err != nil {
			return err
		}
		for {
			before := r.result.After.IRInstructions
			err := runReducer(ctx, r.data, reducer, r.result.After.Text, r.judge)
			failure, failed := errors.AsType[*reducerFailure](err)
			if !failed {
				return err
			}
			if !failure.started {
				refusals = append(refusals, err)
				break
			}
			// llvm-reduce crashes on some modules, but seldom on the next smaller one.
			if r.result.After.IRInstructions == before {
				r.result.Stopped = GaveUp
				r.result.Warnings = append(r.result.Warnings, err.Error())
				return nil
			}
		}
	}
	return fmt.Errorf("no llvm-reduce here suits both the input and the toolchains; %s\n%w",
		remedy(r.sides.oldest().Version), errors.Join(refusals...))
}

// cutCoarsely takes the large gains first. Left to itself, llvm-reduce tries
// every single block before any instruction, which can use up the time limit.
func (r *reduction) cutCoarsely(ctx context.Context, reducer string) error {
	for before := int64(-1); before < 0 || r.shrankFrom(before); {
		before = r.result.After.IRInstructions
		for _, passes := range []string{"function-bodies,functions", "instructions", "basic-blocks"} {
			err := runReducer(ctx, r.data, reducer, r.result.After.Text, r.judgeUntilStalled(), "--delta-passes="+passes)
			// Ignore a failure, since this llvm-reduce may only lack the flag. The full run reports any other.
			if _, failed := errors.AsType[*reducerFailure](err); err != nil && !failed && !errors.Is(err, errStalled) {
				return err
			}
		}
	}
	return nil
}

func (r *reduction) shrankFrom(instructions int64) bool {
	return float64(r.result.After.IRInstructions) < (1-minGain)*float64(instructions)
}

func (r *reduction) judgeUntilStalled() judge {
	size, tries := r.result.After.IRInstructions, r.result.Tries
	return func(ctx context.Context, module string) (bool, error) {
		if r.shrankFrom(size) {
			size, tries = r.result.After.IRInstructions, r.result.Tries
		} else if r.result.Tries-tries >= stallTries {
			return false, errStalled
		}
		return r.judge(ctx, module)
	}
}
