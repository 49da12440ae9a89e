package reduce

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"tracker/internal/releases"
	"tracker/measure"
	"tracker/pipeline/toolchain"
)

const (
	program       = "llvm-reduce"
	oldestRelease = 12
)

// findReducers lists the llvm-reduce programs to try, the likeliest first.
// version is that of the older side.
func findReducers(named string, sources [2]toolchain.Source, version string) (found []string, err error) {
	names := []string{named}
	if named == "" {
		names = likelyReducers(sources, measure.Major(version))
	}
	var seen []string
	for _, name := range names {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		if real, _ := filepath.EvalSymlinks(path); !slices.Contains(seen, real) {
			found = append(found, path)
			seen = append(seen, real)
		}
	}
	switch {
	case len(found) > 0:
		return found, nil
	case named != "":
		return nil, fmt.Errorf("there is no program %s; --llvm-reduce takes a name such as llvm-reduce-19, or a path", named)
	}
	return nil, errors.New("there is no llvm-reduce beside the toolchains or on the PATH; " + remedy(version))
}

func likelyReducers(sources [2]toolchain.Source, major int) (names []string) {
	for _, source := range sources {
		if path, err := filepath.EvalSymlinks(source.Name); err == nil && source.Commit == "" {
			path, _ = filepath.Abs(path)
			names = append(names, filepath.Join(path, program), filepath.Join(path, "bin", program),
				filepath.Join(filepath.Dir(path), program))
		}
	}
	// An earlier release may not read the input, but what it prints can be read.
	for release := major; release >= oldestRelease; release-- {
		names = append(names, fmt.Sprint(program, "-", release))
	}
	for _, release := range releases.From(major+1, program) {
		names = append(names, fmt.Sprint(program, "-", release))
	}
	return append(names, program)
}

func remedy(version string) string {
	return fmt.Sprintf("install that of the older side's release (apt-get install llvm-%d), "+
		"or build it (ninja llvm-reduce) and name it with --llvm-reduce", measure.Major(version))
}

// llvmReduce runs some of a program's passes, or else all.
func llvmReduce(program, passes string) reducer {
	return reducer{program: program, input: "input.ll", args: func(dir string) (args []string) {
		if passes != "" {
			args = append(args, "--delta-passes="+passes)
		}
		return append(args, "--test="+filepath.Join(dir, testScript))
	}}
}

// shrinkIR takes the first llvm-reduce that can read the input, and whose
// printed form of the input still shows the regression.
func (r *reduction) shrinkIR(ctx context.Context, programs []string) error {
	var refusals []error
	for _, program := range programs {
		r.result.LLVMReduce = program
		// Left to itself, llvm-reduce tries every single block before any instruction.
		err := r.cutCoarsely(ctx, steady, llvmReduce(program, "function-bodies,functions"),
			llvmReduce(program, "instructions"), llvmReduce(program, "basic-blocks"))
		if err == nil {
			err = r.cutFinely(ctx, llvmReduce(program, ""), GaveUp)
		}
		if !errors.As(err, new(*reducerFailure)) {
			return err
		}
		refusals = append(refusals, err)
	}
	return fmt.Errorf("no llvm-reduce here suits both the input and the toolchains; %s\n%w",
		remedy(r.sides.oldest().Version), errors.Join(refusals...))
}
