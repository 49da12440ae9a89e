package pipeline

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"tracker/measure"
	"tracker/pipeline/toolchain"
)

// A Rejection is the error for passes or arguments that a toolchain does not accept.
type Rejection struct {
	Tool             toolchain.Tool
	Pipeline, Reason string
}

func (r *Rejection) Error() string {
	advice := "fix its arguments"
	if r.Tool.Driver().TakesPasses {
		advice = "fix --passes or --arg (opt -print-passes lists the passes)"
	}
	return fmt.Sprintf("%s rejects the pipeline %s: %s; %s", r.Tool, r.Pipeline, r.Reason, advice)
}

// Check tries the pipeline on an empty input, and may return a *Rejection.
func (r *Runner) Check(ctx context.Context) error {
	if err := r.checkOldPassFlags(ctx); err != nil {
		return err
	}
	if err := r.adaptPasses(ctx); err != nil {
		return err
	}
	d := r.Tool.Driver()
	args := append(r.countedArgs(r.Tools), d.EmptyInputArgs...)
	if r.CompilesSources() && r.Corpus.Target != "" {
		args = append(args, d.TargetFlag+r.Corpus.Target)
	}
	output, err := r.RunUncounted(ctx, Command{tool: r.Tool, args: args})
	failure, failed := errors.AsType[*Failure](err)
	switch {
	case failed && failure.Status == measure.Error && failure.OutOfMemory == nil:
		return &Rejection{r.Tool, r.Name, failure.Message}
	case failed: // a crash, a hang or too much memory is a result, which the corpus's files will show
		return nil
	case err == nil && output.magic() == "":
		return &Rejection{r.Tool, r.Name,
			"with these arguments it writes nothing to stdout, so there is no output to compare"}
	}
	return err
}

var oldPassFlag = regexp.MustCompile(`^--?(O[0-3sz]|[a-z][\w-]*)$`)

// checkOldPassFlags finds flags such as -licm, which some releases silently
// ignore next to -passes. opt --help lists such flags, indented, under one heading.
func (r *Runner) checkOldPassFlags(ctx context.Context) error {
	var help strings.Builder
	for _, arg := range r.Args {
		flag := oldPassFlag.FindStringSubmatch(arg)
		if flag == nil || r.Passes == "" {
			continue
		}
		if help.Len() == 0 {
			if err := r.runUncounted(ctx, toolchain.Opt, []string{"--help"}, nil, &help); err != nil {
				return err
			}
		}
		listed := regexp.MustCompile(`(?m)^ +Optimizations available.*\n(    .*\n)*?    +--?` + flag[1] + ` `)
		if flag[1][0] == 'O' || listed.MatchString(help.String()) {
			return &Rejection{r.Tool, r.Name, fmt.Sprintf("%s chooses passes, and so does the pipeline; "+
				"to run the arguments alone, add --pipeline %s", arg, argumentsOnly)}
		}
	}
	return nil
}
