// Package bisect finds the commit at which a regression appears.
package bisect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"tracker/analysis/compare"
	"tracker/bench"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
)

// A Result names the culprit.
type Result struct {
	Commit  string `json:"commit"`
	Name    string `json:"name"`
	Subject string `json:"subject"`
	// Suspects come just before Commit and could not be measured, so any of them may be the culprit.
	Suspects []Probe `json:"suspects"`

	Sought compare.Finding `json:"regression"`
	Files  []string        `json:"files"` // that were measured on each commit
	Probes []Probe         `json:"steps"`

	// Results compare the last good commit with the culprit, on those files, or on all if those show no regression.
	Results  *measure.Results `json:"-"`
	AllFiles bool             `json:"-"`
}

// A State is what a commit turned out to be.
type State string

const (
	Good    State = "good"
	Bad     State = "bad"
	Skipped State = "skipped"
)

// A Probe is one commit that was tested.
type Probe struct {
	Commit  string `json:"commit"`
	Name    string `json:"name"`
	Subject string `json:"subject"`
	State   State  `json:"state"`
	// Present is how much of the regression it has, in percent. A failure has no such figure.
	Present *float64 `json:"present_percent"`
	Reason  string   `json:"reason,omitempty"` // why it was skipped
}

// Run compares the ends of a request, and searches between them for the worst
// regression. It calls probed for each commit that it tests.
func Run(ctx context.Context, b *bench.Bench, request bench.Request, rules compare.Rules,
	probed func(Probe)) (*Result, error) {
	commits, err := commitRange(ctx, b.Toolchains, request)
	if err != nil {
		return nil, err
	}
	ends := request
	ends.Explain = bench.ExplainNone
	results, err := b.Run(ctx, ends)
	if err != nil {
		return nil, err
	}
	comparison, err := compare.New(results, rules)
	if err != nil {
		return nil, err
	}
	criterion, err := newCriterion(comparison, results.Sides[0])
	if err != nil {
		return nil, err
	}
	request.Only = criterion.paths()
	request.Pipelines = slices.DeleteFunc(slices.Clone(request.Pipelines),
		func(p pipeline.Pipeline) bool { return p.Name != criterion.sought.Pipeline })

	result := &Result{Sought: criterion.sought, Files: request.Only, Suspects: []Probe{}, Probes: []Probe{}}
	probes := map[int]Probe{}
	known := make([]bool, len(commits))
	for i, commit := range commits {
		known[i] = b.IsStored(ctx, request, commit)
	}
	good, bad, err := search(known, func(i int) (State, error) {
		side, err := b.Measure(ctx, request, commits[i])
		if err != nil {
			return "", err
		}
		files, err := criterion.filesSinceGood(b.Data, side, request.Metric)
		if err != nil {
			return "", err
		}
		probes[i] = criterion.judge(side, files)
		result.Probes = append(result.Probes, probes[i])
		probed(probes[i])
		return probes[i].State, nil
	})
	if err != nil {
		return nil, err
	}
	for i := good + 1; i < bad; i++ {
		result.Suspects = append(result.Suspects, probes[i])
	}
	result.Commit, result.Name, result.Subject = commits[bad].Commit, commits[bad].Name, commits[bad].Subject
	request.From, request.To = commits[good].StableName(), commits[bad].StableName()
	if result.Results, err = b.Run(ctx, request); err != nil {
		return nil, err
	}
	result.Results.Corpus = fmt.Sprintf("%d of the files of %s", len(result.Files), result.Results.Corpus)
	if comparison, err = compare.New(result.Results, rules); err != nil {
		return nil, err
	}
	// A small step can be within the noise of a few files, though they tell good from bad.
	if _, err := worst(comparison); err != nil {
		request.Only, result.AllFiles = nil, true
		if result.Results, err = b.Run(ctx, request); err != nil {
			return nil, err
		}
	}
	from, to := result.Results.Ends()
	from.Name, to.Name = commits[good].Name, commits[bad].Name
	return result, nil
}

// commitRange returns the commits of a request, both ends included.
func commitRange(ctx context.Context, toolchains *toolchain.Provider,
	request bench.Request) ([]toolchain.Source, error) {
	if request.SidesHaveOwnArgs() {
		return nil, errors.New("bisect gives every commit the same arguments; " +
			"use --arg in place of --from-arg and --to-arg")
	}
	if request.Metric.Of == nil || request.Samples > 0 {
		return nil, errors.New("bisect goes by a count or a size, since timings are too noisy to halve a range by; " +
			"leave out --stat and --samples")
	}
	from, fromErr := toolchains.Resolve(ctx, request.From)
	to, toErr := toolchains.Resolve(ctx, request.To)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, err
	}
	if from.Commit == "" || to.Commit == "" {
		return nil, fmt.Errorf("bisect walks through commits, so %s and %s must both be git revisions",
			request.From, request.To)
	}
	if to.StableName() == toolchain.Worktree {
		return nil, errors.New("bisect names a commit, and the worktree has changes that are in none; " +
			"commit them, or give --to HEAD")
	}
	between, err := toolchains.Between(ctx, from, to)
	if err != nil {
		return nil, fmt.Errorf("%s is not an ancestor of %s; --from is the good commit, and --to the bad one after it",
			request.From, request.To)
	}
	commits := slices.Concat([]toolchain.Source{from}, between, []toolchain.Source{to})
	// Else the first commit would be blamed for all that the other branch had done.
	parent, err := toolchains.Resolve(ctx, commits[1].Commit+"^")
	if from.Commit != to.Commit && (err != nil || parent.Commit != from.Commit) {
		return nil, fmt.Errorf("%s is on a branch that was merged into %s, and bisect follows first parents; "+
			"start from the merge, or from a commit before it on that line", request.From, request.To)
	}
	return commits, nil
}

// search narrows a range that starts good and ends bad, until only skipped
// commits are inside it. It prefers commits that are already measured.
func search(known []bool, try func(int) (State, error)) (good, bad int, err error) {
	var skipped []int
	backoff := 0 // the distance to keep from skipped commits, since a build stays broken for a while
	good, bad = 0, len(known)-1
	for {
		var open []int
		for i := good + 1; i < bad; i++ {
			if !slices.Contains(skipped, i) {
				open = append(open, i)
			}
		}
		if len(open) == 0 {
			return good, bad, nil
		}
		open = preferring(open, func(i int) bool { return known[i] })
		open = preferring(open, func(i int) bool {
			return !slices.ContainsFunc(skipped, func(broken int) bool { return max(i-broken, broken-i) < backoff })
		})
		next := open[len(open)/2]
		state, err := try(next)
		switch {
		case err != nil:
			return 0, 0, err
		case state == Good:
			good = next
			backoff = 0
		case state == Bad:
			bad = next
			backoff = 0
		default:
			skipped = append(skipped, next)
			backoff = min(2*backoff+1, len(known))
		}
	}
}

// preferring returns the commits that match, or all of them if none does.
func preferring(commits []int, matches func(int) bool) []int {
	if some := slices.DeleteFunc(slices.Clone(commits), func(i int) bool { return !matches(i) }); len(some) > 0 {
		return some
	}
	return commits
}
