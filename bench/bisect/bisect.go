// Package bisect finds the commit at which a regression appears.
package bisect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"tracker/bench"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/reports/compare"
)

// A Result names the culprit.
type Result struct {
	Commit  string `json:"commit"`
	Name    string `json:"name"`
	Subject string `json:"subject"`
	// Suspects come just before Commit and could not be measured, so any of them may be the culprit.
	Suspects []Step `json:"suspects"`

	Sought compare.Finding `json:"regression"`
	Files  []string        `json:"files"` // that were measured on each commit
	Steps  []Step          `json:"steps"`

	// Results compare the last good commit with the culprit, on those files.
	Results *bench.Results `json:"-"`
}

// A State is what a commit turned out to be.
type State string

// The states.
const (
	Good    State = "good"
	Bad     State = "bad"
	Skipped State = "skipped"
)

// A Step is one commit that was looked at.
type Step struct {
	Commit  string `json:"commit"`
	Name    string `json:"name"`
	Subject string `json:"subject"`
	State   State  `json:"state"`
	// Present is how much of the regression it has, in percent. A failure has no such figure.
	Present *float64 `json:"present_percent"`
	Reason  string   `json:"reason,omitempty"` // why it was skipped
}

// Run compares the ends of a request, and searches between them for the worst
// of what it finds. It tells stepped of each commit as it goes.
func Run(ctx context.Context, b *bench.Bench, request bench.Request, rules compare.Rules, stepped func(Step)) (*Result, error) {
	commits, err := span(ctx, b.Toolchains, request)
	if err != nil {
		return nil, err
	}
	ends := request
	ends.Each, ends.Explain = false, bench.ExplainNone
	results, err := b.Run(ctx, ends)
	if err != nil {
		return nil, err
	}
	comparison, err := compare.New(results, rules)
	if err != nil {
		return nil, err
	}
	w, err := newWitnesses(comparison)
	if err != nil {
		return nil, err
	}
	request.Each, request.Only = false, w.paths()
	request.Pipelines = slices.DeleteFunc(slices.Clone(request.Pipelines), func(p pipeline.Pipeline) bool { return p.Name != w.sought.Pipeline })

	result := &Result{Sought: w.sought, Files: request.Only, Suspects: []Step{}, Steps: []Step{}}
	steps := map[int]Step{}
	known := make([]bool, len(commits))
	for i, commit := range commits {
		known[i] = b.Knows(ctx, request, commit)
	}
	good, bad, err := search(known, func(i int) (State, error) {
		side, err := b.Measure(ctx, request, commits[i])
		if err != nil {
			return "", err
		}
		steps[i] = w.judge(side, request.Stat)
		result.Steps = append(result.Steps, steps[i])
		stepped(steps[i])
		return steps[i].State, nil
	})
	if err != nil {
		return nil, err
	}
	for i := good + 1; i < bad; i++ {
		result.Suspects = append(result.Suspects, steps[i])
	}
	result.Commit, result.Name, result.Subject = commits[bad].Commit, commits[bad].Name, commits[bad].Subject
	request.From, request.To = commits[good].Lasting(), commits[bad].Lasting()
	if result.Results, err = b.Run(ctx, request); err != nil {
		return nil, err
	}
	from, to := result.Results.Ends()
	from.Source.Name, to.Source.Name = commits[good].Name, commits[bad].Name
	return result, nil
}

// span returns the commits of a request, both ends included.
func span(ctx context.Context, toolchains *toolchain.Provider, request bench.Request) ([]toolchain.Source, error) {
	if len(request.FromArgs)+len(request.ToArgs) > 0 {
		return nil, errors.New("bisect gives every commit the same arguments; use --arg in place of --from-arg and --to-arg")
	}
	if request.Stat.Of == nil || request.Samples > 0 {
		return nil, errors.New("bisect goes by a count or a size, since timings are too noisy to halve a range by; leave out --stat and --samples")
	}
	from, fromErr := toolchains.Resolve(ctx, request.From)
	to, toErr := toolchains.Resolve(ctx, request.To)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, err
	}
	if from.Commit == "" || to.Commit == "" {
		return nil, fmt.Errorf("bisect walks through commits, so %s and %s must both be git revisions", request.From, request.To)
	}
	between, err := toolchains.Between(ctx, from, to)
	return slices.Concat([]toolchain.Source{from}, between, []toolchain.Source{to}), err
}

// search narrows a range that starts good and ends bad, until only skipped
// commits are inside it. It tries those that are known, and so free, first.
func search(known []bool, try func(int) (State, error)) (good, bad int, err error) {
	skipped := make([]bool, len(known))
	for good, bad = 0, len(known)-1; ; {
		next, best := -1, 0
		for i := good + 1; i < bad; i++ {
			if score := worth(i, good, bad, known, skipped); !skipped[i] && (next < 0 || score > best) {
				next, best = i, score
			}
		}
		if next < 0 {
			return good, bad, nil
		}
		switch state, err := try(next); {
		case err != nil:
			return 0, 0, err
		case state == Good:
			good = next
		case state == Bad:
			bad = next
		default:
			skipped[next] = true
		}
	}
}

// worth is a commit's distance from the nearest one that has been tried. So the
// middle comes first, and after a broken build not its neighbour, which is
// likely to be broken too.
func worth(i, good, bad int, known, skipped []bool) int {
	distance := 1
	for i-distance > good && i+distance < bad && !skipped[i-distance] && !skipped[i+distance] {
		distance++
	}
	if known[i] {
		return distance + len(known)
	}
	return distance
}
